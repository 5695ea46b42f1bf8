//! The index of a folder of `--save-outputs`, which lists what we wrote there.

use crate::disk::{self, is_plain_name};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

pub const INDEX: &str = "qcrbox-suite-outputs.json";

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedFolder {
    #[serde(skip)]
    pub root: PathBuf,
    /// By `FILE::NAME`.
    pub cases: BTreeMap<String, SavedCase>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedCase {
    /// That of its suite, and its own within that.
    pub folders: [String; 2],
    /// The digest of each, by its name.
    pub files: BTreeMap<String, String>,
}

impl SavedFolder {
    pub fn open(root: &Path) -> io::Result<Self> {
        let damaged = || io::Error::other(format!("its {INDEX} is damaged; name another folder"));
        let index: SavedFolder =
            serde_json::from_slice(&disk::read(&root.join(INDEX))?).map_err(|_| damaged())?;
        let mut names =
            index.cases.values().flat_map(|case| case.folders.iter().chain(case.files.keys()));
        if !names.all(|name| is_plain_name(name)) {
            return Err(damaged());
        }
        drop(names);
        Ok(SavedFolder { root: root.into(), ..index })
    }

    /// Each with the digest that it had.
    pub fn files(&self) -> impl Iterator<Item = (PathBuf, &str)> {
        self.cases.values().flat_map(|case| {
            case.files.iter().map(|(name, digest)| (case.folder(&self.root).join(name), &**digest))
        })
    }
}

impl SavedCase {
    pub fn folder(&self, root: &Path) -> PathBuf {
        root.join(&self.folders[0]).join(&self.folders[1])
    }
}
