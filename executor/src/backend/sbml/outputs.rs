//! Result files that exist already, named as users name them.

use super::{Sampling, add_result, simulation};
use crate::backend::{Backend, Job, RunError};
use crate::outcome::{Blob, Ending, IoContext, IoError, Produced};
use foldhash::{HashMap, HashSet};
use plan::spec::Spec;
use plan::{Action, Digest, Recipe, Simulation};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// The CSV files of a folder, by the five digits in their names.
pub(super) struct Listing {
    folder: PathBuf,
    by_case: HashMap<String, Vec<String>>,
}

impl Listing {
    pub fn of(folder: &Path) -> io::Result<Self> {
        let entries = std::fs::read_dir(folder)?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        let names = entries.collect::<io::Result<HashSet<_>>>()?;
        let mut by_case: HashMap<String, Vec<String>> = HashMap::default();
        for name in names
            .iter()
            .filter(|name| name.to_lowercase().ends_with(".csv") && !name.starts_with('.'))
        {
            let Some(case) = name
                .rsplit(|c: char| !c.is_ascii_digit())
                .find(|digits| Simulation::is_case_name(digits))
            else {
                continue;
            };
            // In a case's own folder this is the expected result, which would pass against itself.
            if *name != format!("{case}-results.csv")
                || !names.contains(&format!("{case}-settings.txt"))
            {
                by_case.entry(case.into()).or_default().push(name.clone());
            }
        }
        Ok(Listing { folder: folder.into(), by_case })
    }

    pub fn open(&self, case: &str) -> Result<Blob, OutputError> {
        let exact = format!("{case}.csv");
        let name = match self.by_case.get(case).map_or(&[][..], Vec::as_slice) {
            [] => return Err(OutputError::Missing(exact)),
            [only] => only,
            several if several.contains(&exact) => &exact,
            several => {
                let mut names = several.to_vec();
                names.sort();
                return Err(OutputError::Several(names));
            }
        };
        Ok(Blob::open(&self.folder.join(name)).cannot("read", name)?)
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum OutputError {
    #[error("there is no output file {0}")]
    Missing(String),
    #[error("several files could be its output: {}; keep one", .0.join(", "))]
    Several(Vec<String>),
    #[error(transparent)]
    Unreadable(#[from] IoError),
    #[error("its output file changed during the run")]
    Changed,
}

pub(super) struct Existing {
    listing: Listing,
    /// Each file's content when it was first read, which is what its cache key holds.
    digests: HashMap<String, OnceLock<Option<Digest>>>,
    sampling: Sampling,
}

impl Existing {
    pub fn list(folder: &Path, sampling: Sampling) -> io::Result<Self> {
        let listing = Listing::of(folder)?;
        Ok(Existing {
            digests: listing.by_case.keys().map(|case| (case.clone(), OnceLock::new())).collect(),
            listing,
            sampling,
        })
    }
}

impl Backend for Existing {
    fn interface(&self) -> Option<&Spec> {
        None
    }

    fn run(&self, job: &Job) -> Result<Produced, RunError> {
        let case = simulation(job.action)?.case;
        let blob = self.listing.open(case).map_err(RunError::other)?;
        job.start();
        let read = Some(blob.content().digest);
        if *self.digests[case].get_or_init(|| read) != read {
            return Err(RunError::other(OutputError::Changed));
        }
        let mut produced = Produced::new(Ending::Succeeded);
        add_result(&mut produced, case, blob);
        Ok(produced)
    }

    fn settings(&self) -> Vec<(String, String)> {
        self.sampling.settings(format!("the files in {}", self.listing.folder.display()))
    }

    fn extend_recipe(&self, action: &Action, recipe: &mut Recipe) {
        self.sampling.extend_recipe(action, recipe);
        let Some(Simulation { case, .. }) = Simulation::of(action) else { return };
        let read = || self.listing.open(case).ok().map(|blob| blob.content().digest);
        if let Some(digest) = self.digests.get(case).and_then(|known| *known.get_or_init(read)) {
            recipe.add_input("--outputs", digest);
        }
    }

    fn extends_recipes(&self) -> bool {
        true
    }

    fn is_pure(&self) -> bool {
        true
    }
}
