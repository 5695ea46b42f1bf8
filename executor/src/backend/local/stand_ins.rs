//! The entries of an application's folder that a view of it must not show as they are.

use crate::process::{self, BYTECODE_FOLDER};
use std::fs;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

pub struct StandIn {
    /// Relative to the sources.
    pub path: PathBuf,
    pub kind: Kind,
}

pub enum Kind {
    /// A link with this target, which is relative to the sources unless it lies outside them.
    Link(PathBuf),
    /// What a link leads to, so that a command cannot change the user's own through it.
    File(PathBuf),
    Folder(PathBuf),
    /// An empty file in place of Python's bytecode, which it trusts after an edit that keeps the
    /// size and the second of change.
    NoBytecode,
}

pub fn find(sources: &Path, run_folder: &Path) -> Vec<StandIn> {
    let stand_in = |entry: DirEntry| {
        let path = entry.path().strip_prefix(sources).ok()?.to_owned();
        let kind = if entry.path_is_symlink() {
            of_link(&entry, sources)?
        } else if entry.file_name() == BYTECODE_FOLDER && !is_installed(&path) {
            Kind::NoBytecode
        } else {
            return None;
        };
        Some(StandIn { path, kind })
    };
    let is_walked = |entry: &DirEntry| {
        entry.path() != run_folder
            && !plan::disk::folder_of(entry.path()).ends_with(BYTECODE_FOLDER)
    };
    WalkDir::new(sources)
        .into_iter()
        .filter_entry(is_walked)
        .flatten()
        .filter_map(stand_in)
        .collect()
}

fn is_installed(path: &Path) -> bool {
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    parts.windows(2).any(|pair| pair[0] == "lib" && pair[1].starts_with("python"))
}

fn of_link(link: &DirEntry, sources: &Path) -> Option<Kind> {
    let real = plan::disk::real_path(link.path()).ok()?;
    let is_absolute = fs::read_link(link.path()).ok()?.is_absolute();
    let (inside, is_beside_spec) = (real.strip_prefix(sources).ok(), link.depth() == 1);
    Some(match (real.metadata().ok(), inside) {
        (Some(found), _) if is_beside_spec && found.is_dir() => Kind::Folder(real),
        (Some(found), _) if is_beside_spec && found.is_file() => Kind::File(real),
        (_, Some(inside)) => return is_absolute.then(|| Kind::Link(inside.into())),
        (Some(found), None) if found.is_dir() => Kind::Folder(real),
        // A program finds its own files from where it really lies.
        (Some(found), None) if found.is_file() && !process::is_executable(&found) => {
            Kind::File(real)
        }
        // The observer has to see what a broken one is waiting for.
        (_, None) => Kind::Link(real),
    })
}
