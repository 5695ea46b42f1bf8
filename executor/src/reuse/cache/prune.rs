//! Measures and shrinks the cache. A run beside it sees only misses.

use super::layout::{Format, Section};
use std::fs;
use std::io;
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
    section: Option<Section>,
    bytes: u64,
    age: Duration,
}

/// Most records are far smaller than the block that they take.
pub(super) fn on_disk(length: u64) -> u64 {
    length.next_multiple_of(4096)
}

/// Only regular files, in our folders, with names that we give. Links are not followed.
fn entries(root: &Path) -> Vec<Entry> {
    let entry = |section: Section, found: walkdir::DirEntry| {
        let (name, metadata) =
            (found.file_name().to_str()?, found.metadata().ok().filter(fs::Metadata::is_file)?);
        let age = metadata.modified().ok()?.elapsed().unwrap_or_default();
        let is_ours = name.len() == 64 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_abandoned = name.starts_with(plan::disk::UNFINISHED_PREFIX) && age > ABANDONED;
        (is_ours || is_abandoned).then(|| Entry {
            section: is_ours.then_some(section),
            bytes: on_disk(metadata.len()),
            age,
            path: found.into_path(),
        })
    };
    let walk = |(format, section): (Format, Section)| {
        let files = WalkDir::new(root.join(format.folder()).join(section.folder()))
            .follow_root_links(false)
            .min_depth(2)
            .max_depth(2);
        files.into_iter().filter_map(move |found| entry(section, found.ok()?))
    };
    Format::ALL
        .into_iter()
        .flat_map(|format| Section::ALL.map(|section| (format, section)))
        .flat_map(walk)
        .collect()
}

impl Usage {
    fn add(&mut self, entry: &Entry) {
        self.results += usize::from(entry.section == Some(Section::Results));
        self.outputs += usize::from(entry.section == Some(Section::Blobs));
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
    let mut so_far = 0;
    let (mut staying, mut going): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| {
        so_far += entry.bytes;
        entry.section.is_some() && so_far <= max_bytes && entry.age < max_age
    });
    // An epoch vouches that no result was contradicted, and the one that says otherwise may be going.
    if going.iter().any(|entry| entry.section == Some(Section::Results)) {
        going.splice(..0, staying.extract_if(.., |entry| entry.section == Some(Section::Epochs)));
    }
    let (mut removed, mut kept) = (Usage::default(), Usage::default());
    staying.iter().for_each(|entry| kept.add(entry));
    for entry in &going {
        match fs::remove_file(&entry.path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => removed.add(entry),
        }
    }
    Ok((removed, kept))
}
