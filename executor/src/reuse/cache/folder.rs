//! A store in a folder, on this machine or a shared one.

use super::layout::Format;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Once;
use std::time::{Duration, SystemTime};

/// How exactly a file's time tells when it was last used. Any finer would slow a cached run.
const USE_GRANULARITY: Duration = Duration::from_secs(3600);

/// They keep backups and git away from the folder.
const MARKERS: [(&str, &str); 2] = [
    ("CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n# The cache of qcrbox-suite.\n"),
    (".gitignore", "*\n"),
];

pub struct Folder {
    pub root: PathBuf,
    /// Whether reading a file renews its time, for pruning.
    tracks_use: bool,
    marked: Once,
}

impl Folder {
    pub fn new(root: PathBuf, tracks_use: bool) -> Self {
        // Each temporary file would otherwise ask for the current folder.
        let root = std::path::absolute(&root).unwrap_or(root);
        Folder { root, tracks_use, marked: Once::new() }
    }

    /// With the file's size.
    pub fn open(&self, path: &str) -> io::Result<Option<(File, u64)>> {
        let file = match File::open(self.root.join(path)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        let metadata = file.metadata()?;
        if self.tracks_use && metadata.modified()?.elapsed().is_ok_and(|age| age > USE_GRANULARITY)
        {
            // Windows lets only a writer set the time. A read-only cache still answers.
            let writable = File::options().write(true).open(self.root.join(path));
            let _ = writable.and_then(|file| file.set_modified(SystemTime::now()));
        }
        Ok(Some((file, metadata.len())).filter(|(_, size)| *size <= plan::limits::STORED_BYTES))
    }

    pub fn get(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        let Some((mut file, size)) = self.open(path)? else { return Ok(None) };
        let mut bytes = vec![0; size as usize];
        file.read_exact(&mut bytes)?;
        Ok(Some(bytes))
    }

    /// Not synced: a file that a power cut leaves short fails its checksum.
    pub fn put(
        &self,
        path: &str,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<()> {
        plan::disk::replace(&self.root.join(path), fill)?;
        self.marked.call_once(|| drop(self.mark()));
        Ok(())
    }

    /// Only a folder that holds nothing of the user's, which the markers would hide too.
    fn mark(&self) -> io::Result<()> {
        let ours: Vec<_> = Format::ALL
            .map(Format::folder)
            .into_iter()
            .chain(MARKERS.map(|(name, _)| name))
            .collect();
        for entry in fs::read_dir(&self.root)? {
            let name = entry?.file_name();
            if !ours.iter().any(|own| name == *own) {
                return Ok(());
            }
        }
        for (name, content) in MARKERS {
            if let Ok(mut file) = File::create_new(self.root.join(name)) {
                file.write_all(content.as_bytes())?;
            }
        }
        Ok(())
    }
}
