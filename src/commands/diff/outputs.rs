//! Finds the outputs that reports name.

use super::DiffArgs;
use crate::config::Config;
use anyhow::{Context, Result};
use executor::outcome::OutputReport;
use executor::report::Report;
use plan::Digest;
use plan::saved::SavedFolder;
use std::path::PathBuf;

pub const GONE: &str = "it is no longer in the cache; `--save-outputs` keeps the outputs of a run";

pub struct Store {
    cache: PathBuf,
    saved: std::collections::HashMap<String, Vec<PathBuf>>,
}

impl Store {
    pub fn open(args: &DiffArgs, reports: [&Report; 2]) -> Result<Store> {
        let open = |folder: &PathBuf| {
            SavedFolder::open(folder)
                .with_context(|| format!("cannot read {} as saved outputs", folder.display()))
        };
        let mut folders = args.saved_outputs.iter().map(open).collect::<Result<Vec<_>>>()?;
        for (report, path) in reports.into_iter().zip([&args.old, &args.new]) {
            // A report and its outputs may have been fetched from another machine together.
            let places = report
                .run
                .saved_outputs
                .iter()
                .flat_map(|folder| [folder.into(), plan::disk::folder_of(path).join(folder)]);
            folders.extend(places.flat_map(|folder| open(&folder)));
        }
        let mut saved = std::collections::HashMap::<_, Vec<_>>::new();
        for (path, digest) in folders.iter().flat_map(SavedFolder::files) {
            saved.entry(digest.to_owned()).or_default().push(path);
        }
        Ok(Store {
            cache: Config::load(&args.config)?.cache_folder(args.cache_dir.as_deref()),
            saved,
        })
    }

    /// `None` if it is gone, or has been edited.
    pub fn read(&self, output: &OutputReport) -> Option<Vec<u8>> {
        let digest = Digest::from_hex(&output.digest)?;
        let mut copies = self
            .saved
            .get(&output.digest)
            .into_iter()
            .flatten()
            .flat_map(|path| plan::disk::read(path));
        copies
            .find(|bytes| Digest::of(bytes) == digest)
            .or_else(|| executor::reuse::cache::read_output(&self.cache, &digest))
    }
}
