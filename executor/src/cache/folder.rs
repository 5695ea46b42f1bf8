//! A store in a folder, on this machine or a shared one.

use super::Store;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

/// How exactly a file's time tells when it was last used. Any finer would slow a cached run.
const USE_GRANULARITY: Duration = Duration::from_secs(3600);

pub struct Folder {
    pub root: PathBuf,
    /// Whether reading a file renews its time, for pruning.
    pub tracks_use: bool,
}

impl Store for Folder {
    fn get(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        let mut file = match File::open(self.root.join(path)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        let metadata = file.metadata()?;
        if metadata.len() > plan::limits::FILE_BYTES {
            return Ok(None);
        }
        if self.tracks_use && metadata.modified()?.elapsed().is_ok_and(|age| age > USE_GRANULARITY)
        {
            // A read-only cache still answers.
            let _ = file.set_modified(SystemTime::now());
        }
        let mut bytes = vec![0; metadata.len() as usize];
        file.read_exact(&mut bytes)?;
        Ok(Some(bytes))
    }

    /// Not synced: a file that a power cut leaves short fails its checksum.
    fn put(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        plan::disk::replace(&self.root.join(path), |file| file.write_all(bytes)).map(drop)
    }
}
