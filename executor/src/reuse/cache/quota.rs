//! Holds the cache's size limit while a run writes, without measuring the cache each time.
//!
//! A file keeps a running total. Room is booked there before it is used, so after a `kill -9` the
//! total is too high, which only makes a later run measure sooner.

use super::layout::Format;
use super::prune::{on_disk, prune, usage};
use plan::sync::lock;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

/// One booking is this part of the limit.
const BOOKINGS: u64 = 32;

pub struct Quota {
    root: PathBuf,
    max_bytes: u64,
    /// Booked and not yet used. `None` until something is written.
    credit: Mutex<Option<u64>>,
}

impl Quota {
    pub fn new(root: PathBuf, max_bytes: u64) -> Self {
        Quota { root, max_bytes, credit: Mutex::default() }
    }

    /// To be called before a file of this size is written.
    pub fn charge(&self, size: u64) {
        let (mut credit, needed) = (lock(&self.credit), on_disk(size));
        let left = credit.unwrap_or(0).checked_sub(needed).unwrap_or_else(|| {
            let spare = self.max_bytes / BOOKINGS;
            // If this fails, the write that follows says why.
            let _ = self.update(needed + spare, credit.unwrap_or(0));
            spare
        });
        *credit = Some(left);
    }

    pub fn settle(&self) {
        if let Some(unused) = lock(&self.credit).take() {
            let _ = self.update(0, unused);
        }
    }

    fn update(&self, booked: u64, returned: u64) -> io::Result<()> {
        let folder = self.root.join(Format::CURRENT.folder());
        fs::create_dir_all(&folder)?;
        let mut file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(folder.join("size"))?;
        file.lock()?;
        let mut text = Vec::new();
        file.read_to_end(&mut text)?;
        let known = String::from_utf8_lossy(&text)
            .parse::<u64>()
            .ok()
            .map(|size| size.saturating_sub(returned));
        let mut size =
            known.filter(|size| *size <= self.max_bytes).unwrap_or_else(|| usage(&self.root).bytes);
        if size > self.max_bytes {
            // Well under the limit, or it would soon have to be measured again.
            size = prune(&self.root, self.max_bytes / 5 * 4, Duration::MAX)?.1.bytes;
        }
        file.set_len(0)?;
        file.rewind()?;
        file.write_all(size.saturating_add(booked).to_string().as_bytes())
    }
}
