//! Finds the YAML files and SBML folders under the given paths.

use crate::{sbml, usage};
use plan::disk::{folder_of, portable};
use plan::glob::{FileGlob, is_hidden};
use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

const USUAL_FOLDERS: [&str; 3] = ["qcrbox_tests", "services/applications", "suites"];

pub const CONFIGURATION_NAMES: [&str; 2] = ["qcrbox-suite.yaml", "qcrbox-suite.yml"];

pub struct Source {
    /// A path that opens it from the current folder. Findings show this.
    pub path: PathBuf,
    pub real: PathBuf,
    /// Its name in the plan, which says nothing of where the checkout is.
    pub name: String,
    /// Given on the command line itself, not found in a folder.
    pub named: bool,
}

#[derive(Default)]
pub struct Found {
    pub yaml: Vec<Source>,
    pub sbml: Vec<Source>,
    pub configurations: BTreeSet<PathBuf>,
    pub watched: Vec<FileGlob>,
    /// The paths, for a message.
    pub searched: String,
}

pub fn discover(given: &[PathBuf]) -> io::Result<Found> {
    let usual = USUAL_FOLDERS.iter().map(PathBuf::from).find(|folder| folder.is_dir());
    let given = if given.is_empty() { usual.as_slice() } else { given };
    if given.is_empty() {
        let folders = plan::text::one_of(USUAL_FOLDERS);
        return Err(usage(format!(
            "no path was given, and there is no folder {folders} here; name a suite or a folder"
        )));
    }
    let here = Path::new(".").canonicalize()?;
    let roots = given.iter().map(|path| located(path)).collect::<io::Result<Vec<_>>>()?;
    let outside = roots.iter().filter(|root| !root.starts_with(&here)).map(|root| folder_of(root));
    let common = outside.reduce(|common, next| {
        common.ancestors().find(|up| next.starts_with(up)).unwrap_or(common)
    });

    let searched: Vec<_> = given.iter().map(|path| path.display().to_string()).collect();
    let mut found = Found { searched: searched.join(", "), ..Found::default() };
    let (mut seen, mut names) = (BTreeSet::new(), BTreeSet::new());
    let mut source = |absolute: &Path, named| {
        let real = absolute.canonicalize().unwrap_or_else(|_| absolute.into());
        let path = match absolute.strip_prefix(&here) {
            Ok(empty) if empty.as_os_str().is_empty() => Path::new("."),
            inside => inside.unwrap_or(absolute),
        };
        let mut name =
            portable(common.and_then(|common| path.strip_prefix(common).ok()).unwrap_or(path));
        // A file that is linked into two folders is two suites, each with that folder's inputs.
        seen.insert((real.clone(), folder_of(absolute).canonicalize().ok())).then(|| {
            while !names.insert(name.clone()) {
                name.insert_str(0, "../");
            }
            Source { path: path.into(), real, name, named }
        })
    };
    for root in &roots {
        if plan::file::Plan::is_at(root) {
            return Err(usage(format!(
                "{} is a plan, not a suite; use `qcrbox-suite execute`",
                root.display()
            )));
        } else if !root.is_dir() {
            found.yaml.extend(source(root, true));
            found.watched.push(FileGlob::all_of(root));
            continue;
        }
        let holds_sbml = sbml::holds_cases(root);
        if holds_sbml {
            found.sbml.extend(source(root, true));
            found.watched.extend(FileGlob::new(root, "**/*.{xml,txt,m,csv}"));
        }
        found.watched.extend(FileGlob::new(root, "**/*.{yaml,yml,YAML,YML}"));
        for file in yaml_files(root, holds_sbml)? {
            found.yaml.extend(source(&file, false));
        }
    }
    let folders = found
        .yaml
        .iter()
        .map(|file| folder_of(&file.path))
        .chain(found.sbml.iter().map(|cases| &*cases.path));
    let folders: BTreeSet<_> = folders.map(|folder| here.join(folder)).collect();
    found.configurations =
        folders.iter().filter_map(|folder| nearest_configuration(folder)).collect();
    Ok(found)
}

/// The real path of the one that a run from this folder would use.
fn nearest_configuration(folder: &Path) -> Option<PathBuf> {
    folder
        .ancestors()
        .flat_map(|folder| CONFIGURATION_NAMES.map(|name| folder.join(name)))
        .find_map(|path| path.canonicalize().ok())
}

/// An absolute path. A linked file keeps its own place, since its inputs are relative to that.
fn located(path: &Path) -> io::Result<PathBuf> {
    let absolute = match path.file_name().filter(|_| path.is_file()) {
        Some(name) => folder_of(path).canonicalize().map(|folder| folder.join(name)),
        None => path.canonicalize(),
    };
    absolute.map_err(|error| usage(format!("cannot open {}: {error}", path.display())))
}

pub fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        ["yaml", "yml"].iter().any(|yaml| extension.eq_ignore_ascii_case(yaml))
    })
}

/// Sorted. Git's ignore files are not consulted, and hidden files and folders are left alone.
pub fn yaml_files(root: &Path, skip_sbml_cases: bool) -> io::Result<Vec<PathBuf>> {
    let is_case = |entry: &walkdir::DirEntry| {
        entry.file_name().to_str().is_some_and(plan::Simulation::is_case_name)
    };
    let wanted =
        |entry: &walkdir::DirEntry| !(is_hidden(entry) || skip_sbml_cases && is_case(entry));
    let mut files = Vec::new();
    for entry in WalkDir::new(root).follow_links(true).into_iter().filter_entry(wanted) {
        match entry {
            Ok(entry) if !entry.file_type().is_dir() && is_yaml(entry.path()) => {
                files.push(entry.into_path())
            }
            Ok(_) => {}
            Err(error) => {
                // A folder that cannot be listed, or a broken link to a YAML file, could be hiding a suite.
                let is_visible = |path: &&Path| {
                    !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
                };
                let matters = error
                    .path()
                    .filter(is_visible)
                    .is_some_and(|path| path.is_dir() || is_yaml(path));
                if matters && error.loop_ancestor().is_none() {
                    return Err(usage(format!("cannot search for suites: {error}")));
                }
            }
        }
    }
    files.sort();
    Ok(files)
}
