//! `--save-outputs`: every case's files under readable names.
//!
//! An index in the folder lists what we wrote. Only a file that is still as listed is ever
//! replaced or removed.

use super::{KeptFiles, Report};
use crate::outcome::CaseReport;
use foldhash::HashSet;
use plan::Digest;
use plan::disk::{SAVED_OUTPUTS_INDEX, is_plain_name, plain_name};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedFolder {
    #[serde(skip)]
    root: PathBuf,
    /// By `FILE::NAME`.
    cases: BTreeMap<String, SavedCase>,
}

#[derive(Serialize, Deserialize)]
struct SavedCase {
    /// That of its suite, and its own within that.
    folders: [String; 2],
    /// The digest of each, by its name.
    files: BTreeMap<String, String>,
}

/// Returns the files that were in the way, and have been left alone.
pub fn save_outputs(
    root: &Path,
    report: &Report,
    kept: &dyn KeptFiles,
) -> io::Result<Vec<PathBuf>> {
    let mut folder = match SavedFolder::open(root) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            SavedFolder { root: root.into(), ..SavedFolder::default() }
        }
        opened => opened?,
    };
    let mut taken: HashSet<_> =
        folder.cases.values().map(|case| case.folders.join("/").to_lowercase()).collect();
    let mut in_the_way = Vec::new();
    let mut cases = report.cases.iter().enumerate().filter(|(_, case)| !case.details().cancelled);
    let written = cases.try_for_each(|(position, case)| {
        let saved = folder
            .cases
            .entry(format!("{}::{}", case.suite, case.name))
            .or_insert_with(|| SavedCase::new(case, &mut taken));
        let files = kept
            .of_case(position)
            .and_then(|kept| kept.outcome.as_ref())
            .map(|outcome| outcome.files());
        saved.replace(root, files.unwrap_or_default(), kept, &mut in_the_way)
    });
    plan::disk::write_output(&root.join(SAVED_OUTPUTS_INDEX), |file| {
        io::Write::write_all(file, &serde_json::to_vec_pretty(&folder)?)
    })?;
    written.map(|()| in_the_way)
}

impl SavedFolder {
    pub fn open(root: &Path) -> io::Result<Self> {
        let damaged = || {
            io::Error::other(format!("its {SAVED_OUTPUTS_INDEX} is damaged; name another folder"))
        };
        let index: SavedFolder =
            serde_json::from_slice(&plan::disk::read(&root.join(SAVED_OUTPUTS_INDEX))?)
                .map_err(|_| damaged())?;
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
    /// `taken` is in lower case, as some file systems see names.
    fn new(case: &CaseReport, taken: &mut HashSet<String>) -> Self {
        let suite =
            plain_name(&Path::new(&*case.suite).file_stem().unwrap_or_default().to_string_lossy());
        let words: Vec<_> = case
            .name
            .split(|c: char| c.is_whitespace() || "[],".contains(c))
            .filter(|word| !word.is_empty())
            .collect();
        let plain = plain_name(&words.join("_"));
        let mut names = [plain.clone()]
            .into_iter()
            .chain((case.index + 1..).map(|number| format!("{plain}-{number}")));
        let own = names
            .find(|own| taken.insert(format!("{suite}/{own}").to_lowercase()))
            .expect("there is no end to them");
        SavedCase { folders: [suite, own], files: BTreeMap::new() }
    }

    fn folder(&self, root: &Path) -> PathBuf {
        root.join(&self.folders[0]).join(&self.folders[1])
    }

    fn replace(
        &mut self,
        root: &Path,
        mut files: Vec<(String, Digest)>,
        kept: &dyn KeptFiles,
        in_the_way: &mut Vec<PathBuf>,
    ) -> io::Result<()> {
        let folder = self.folder(root);
        let holds = |name: &str, digest: &str| {
            let path = folder.join(name);
            !path.is_symlink()
                && plan::disk::read(&path)
                    .is_ok_and(|bytes| *Digest::of(&bytes).to_hex() == *digest)
        };
        for (name, digest) in
            std::mem::take(&mut self.files).into_iter().filter(|(name, digest)| holds(name, digest))
        {
            if files.iter().any(|(own, content)| *own == name && *content.to_hex() == *digest) {
                self.files.insert(name, digest);
            } else {
                fs::remove_file(folder.join(name))?;
            }
        }
        files.retain(|(name, _)| !self.files.contains_key(name));
        for (name, digest) in files {
            let path = folder.join(&name);
            if path.symlink_metadata().is_ok() {
                in_the_way.extend((!holds(&name, &digest.to_hex())).then_some(path));
            } else if let Some(bytes) = kept.read(&digest) {
                fs::create_dir_all(&folder)?;
                fs::write(path, bytes)?;
                self.files.insert(name, digest.to_string());
            }
        }
        Ok(())
    }
}
