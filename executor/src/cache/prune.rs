//! Measures and shrinks the cache. A run beside it sees only misses.

use super::{FORMAT, Shelf};
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use walkdir::WalkDir;

/// A file that has been unfinished for this long belongs to a run that was killed.
const ABANDONED: Duration = Duration::from_secs(3600);

#[derive(Debug, Default, Clone, Copy)]
pub struct Usage {
    pub results: usize,
    pub outputs: usize,
    pub bytes: u64,
}

struct Entry {
    path: PathBuf,
    /// `None` for an abandoned file.
    shelf: Option<Shelf>,
    bytes: u64,
    age: Duration,
}

/// Most records are far smaller than the block that they take.
pub(super) fn on_disk(length: u64) -> u64 {
    length.next_multiple_of(4096)
}

/// Only regular files, in our folders, with names that we give. Links are not followed.
fn entries(root: &Path) -> Vec<Entry> {
    let entry = |shelf: Shelf, found: walkdir::DirEntry| {
        let (name, metadata) =
            (found.file_name().to_str()?, found.metadata().ok().filter(fs::Metadata::is_file)?);
        let age = metadata.modified().ok()?.elapsed().unwrap_or_default();
        let is_ours = name.len() == 64 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_abandoned = name.starts_with(plan::disk::UNFINISHED_PREFIX) && age > ABANDONED;
        (is_ours || is_abandoned).then(|| Entry {
            shelf: is_ours.then_some(shelf),
            bytes: on_disk(metadata.len()),
            age,
            path: found.into_path(),
        })
    };
    let walk = |shelf: Shelf| {
        let files = WalkDir::new(root.join(FORMAT).join(shelf.folder()))
            .follow_root_links(false)
            .min_depth(2)
            .max_depth(2);
        files.into_iter().filter_map(move |found| entry(shelf, found.ok()?))
    };
    Shelf::ALL.into_iter().flat_map(walk).collect()
}

impl Usage {
    fn add(&mut self, entry: &Entry) {
        self.results += usize::from(entry.shelf == Some(Shelf::Results));
        self.outputs += usize::from(entry.shelf == Some(Shelf::Blobs));
        self.bytes += entry.bytes;
    }
}

pub fn usage(root: &Path) -> Usage {
    let mut usage = Usage::default();
    entries(root).iter().for_each(|entry| usage.add(entry));
    usage
}

/// Removes what was used longest ago. Returns what went, and what is left.
pub fn prune(root: &Path, max_bytes: u64, max_age: Duration) -> io::Result<(Usage, Usage)> {
    let mut entries = entries(root);
    entries.sort_by_key(|entry| entry.age);
    let (mut removed, mut kept, mut so_far) = (Usage::default(), Usage::default(), 0);
    for entry in &entries {
        so_far += entry.bytes;
        if entry.shelf.is_some() && so_far <= max_bytes && entry.age < max_age {
            kept.add(entry);
            continue;
        }
        match fs::remove_file(&entry.path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => removed.add(entry),
        }
    }
    Ok((removed, kept))
}

/// Adds to a running total of what has been written, so that most runs need not measure the cache.
pub(super) fn account(root: &Path, written: u64, max_bytes: u64) {
    let update = || {
        let mut file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(root.join(FORMAT).join("size"))?;
        file.lock()?;
        let mut text = Vec::new();
        file.read_to_end(&mut text)?;
        let known = String::from_utf8_lossy(&text)
            .parse::<u64>()
            .ok()
            .map(|size| size.saturating_add(written));
        let mut size = known.filter(|size| *size <= max_bytes).unwrap_or_else(|| usage(root).bytes);
        if size > max_bytes {
            // Well under the limit, or the next run would have to measure it again.
            size = prune(root, max_bytes / 5 * 4, Duration::MAX)?.1.bytes;
        }
        file.set_len(0)?;
        file.rewind()?;
        file.write_all(size.to_string().as_bytes())
    };
    if written > 0 {
        // If this fails the total is absent or low, and a later run measures the cache.
        let _: io::Result<()> = update();
    }
}
