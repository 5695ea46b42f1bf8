//! One temporary folder for all that a run's programs need. It is locked while the run lives, so
//! that a later run can clear it away after a `kill -9`.

use super::platform;
use crate::outcome::{IoContext, IoError};
use plan::sync::lock;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use tempfile::NamedTempFile;

const PREFIX: &str = "qcrbox-suite-run-";
const LOCK: &str = "lock";
/// With less room than this, a write has probably been refused.
const FULL_BYTES: u64 = 64 << 10;

static CURRENT: Mutex<Option<(Folder, File)>> = Mutex::new(None);

/// Removed with all that it holds when it is dropped.
pub struct Folder(PathBuf);

impl Folder {
    pub fn new(prefix: &str) -> Result<Folder, IoError> {
        let root = root()?;
        Folder::inside(&root, prefix).cannot("make a folder in", root.display())
    }

    fn inside(parent: &Path, prefix: &str) -> io::Result<Folder> {
        Ok(Folder(tempfile::Builder::new().prefix(prefix).tempdir_in(parent)?.keep()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Whatever cannot be removed is in the system's temporary folder.
        let _ = remove_tree(&self.0);
    }
}

pub fn file() -> Result<NamedTempFile, IoError> {
    let root = root()?;
    NamedTempFile::new_in(&root).cannot("make a file in", root.display())
}

/// Made when it is first needed.
pub fn root() -> Result<PathBuf, IoError> {
    let mut current = lock(&CURRENT);
    if let Some((folder, _)) = &*current {
        return Ok(folder.0.clone());
    }
    let system = std::env::temp_dir();
    let make = || {
        let folder = Folder::inside(&system.canonicalize()?, PREFIX)?;
        platform::make_private(&folder.0)?;
        // It gets its name only once it is locked. Where nothing can be locked, it gets none.
        let guard = NamedTempFile::new_in(&folder.0)?;
        let guard = match guard.as_file().try_lock() {
            Ok(()) => guard.persist(folder.0.join(LOCK))?,
            Err(_) => guard.into_file(),
        };
        Ok((folder, guard))
    };
    let made = make().cannot("use the temporary folder", system.display())?;
    Ok(current.insert(made).0.0.clone())
}

pub fn is_full() -> bool {
    root().is_ok_and(|root| platform::free_bytes(&root).is_some_and(|free| free < FULL_BYTES))
}

/// Removes this run's folder, and those of runs that were killed.
pub fn clear() {
    lock(&CURRENT).take();
    for entry in fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
        let is_ours = entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && entry.metadata().is_ok_and(|folder| folder.is_dir() && platform::is_own(&folder));
        if is_ours
            && let Ok(guard) = File::open(entry.path().join(LOCK))
            && guard.try_lock().is_ok()
        {
            drop(Folder(entry.path()));
        }
    }
}

/// Also where a program has made a folder read-only. Links are not followed.
pub fn remove_tree(path: &Path) -> io::Result<()> {
    fn open_up(folder: &Path) -> io::Result<()> {
        platform::make_private(folder)?;
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                open_up(&entry.path())?;
            }
        }
        Ok(())
    }
    fs::remove_dir_all(path).or_else(|_| open_up(path).and_then(|()| fs::remove_dir_all(path)))
}
