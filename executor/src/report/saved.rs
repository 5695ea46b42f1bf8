//! `--save-outputs`: every case's files under readable names.
//!
//! An index in the folder lists what we wrote. Only a file that is still as listed is ever
//! replaced or removed.

use super::{KeptFiles, Report};
use crate::outcome::CaseReport;
use foldhash::HashSet;
use plan::Digest;
use plan::disk::plain_name;
use plan::saved::{INDEX, SavedCase, SavedFolder};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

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
            .or_insert_with(|| new_case(case, &mut taken));
        let files = kept
            .of_case(position)
            .and_then(|kept| kept.outcome.as_ref())
            .map(|outcome| outcome.files());
        replace(saved, root, files.unwrap_or_default(), kept, &mut in_the_way)
    });
    plan::disk::write_output(&root.join(INDEX), |file| {
        io::Write::write_all(file, &serde_json::to_vec_pretty(&folder)?)
    })?;
    written.map(|()| in_the_way)
}

/// `taken` is in lower case, as some file systems see names.
fn new_case(case: &CaseReport, taken: &mut HashSet<String>) -> SavedCase {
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

fn replace(
    saved: &mut SavedCase,
    root: &Path,
    mut files: Vec<(String, Digest)>,
    kept: &dyn KeptFiles,
    in_the_way: &mut Vec<PathBuf>,
) -> io::Result<()> {
    let folder = saved.folder(root);
    let holds = |name: &str, digest: &str| {
        let path = folder.join(name);
        !path.is_symlink()
            && plan::disk::read(&path).is_ok_and(|bytes| *Digest::of(&bytes).to_hex() == *digest)
    };
    for (name, digest) in
        std::mem::take(&mut saved.files).into_iter().filter(|(name, digest)| holds(name, digest))
    {
        if files.iter().any(|(own, content)| *own == name && *content.to_hex() == *digest) {
            saved.files.insert(name, digest);
        } else {
            fs::remove_file(folder.join(name))?;
        }
    }
    files.retain(|(name, _)| !saved.files.contains_key(name));
    for (name, digest) in files {
        let path = folder.join(&name);
        if path.symlink_metadata().is_ok() {
            in_the_way.extend((!holds(&name, &digest.to_hex())).then_some(path));
        } else if let Some(bytes) = kept.read(&digest) {
            fs::create_dir_all(&folder)?;
            fs::write(path, bytes)?;
            saved.files.insert(name, digest.to_string());
        }
    }
    Ok(())
}
