//! Remembers each file's digest with its stamp, so that an unchanged file is not read again.

use crate::process::Stamp;
use crate::reuse::History;
use foldhash::HashMap;
use plan::Digest;
use plan::sync::lock;
use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, SystemTime};

const MOST_KEPT: usize = 50_000;

/// A stamp holds the inode and two times to the nanosecond, so it needs no path to tell files apart.
type Known = HashMap<Stamp, Digest>;

pub struct Stamps {
    history: History,
    stored: OnceLock<Known>,
    new: Mutex<Known>,
}

impl Stamps {
    pub fn new(history: History) -> Self {
        Stamps { history, stored: OnceLock::new(), new: Mutex::default() }
    }

    /// `None` if the file does not have this stamp from before it is read until after.
    pub fn content(&self, path: &Path, stamp: Stamp) -> Option<Digest> {
        let stored = self.stored.get_or_init(|| self.history.stamps().into_iter().collect());
        if let Some(digest) =
            stored.get(&stamp).copied().or_else(|| lock(&self.new).get(&stamp).copied())
        {
            return Some(digest);
        }
        let is_settled = is_settled(&stamp, SystemTime::now());
        let file = match File::open(path) {
            // Then the command could only examine it.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                return Some(Digest([0; 32]));
            }
            opened => opened.ok()?,
        };
        let digest = Digest::of_reader(&file)
            .ok()
            .filter(|_| file.metadata().is_ok_and(|now| Stamp::of(&now) == stamp))?;
        if is_settled {
            lock(&self.new).insert(stamp, digest);
        }
        Some(digest)
    }

    pub fn save(&self) {
        let new = std::mem::take(&mut *lock(&self.new));
        if !new.is_empty() {
            let older =
                self.history.stamps().into_iter().filter(|(stamp, _)| !new.contains_key(stamp));
            let all: Vec<_> = new
                .iter()
                .map(|(stamp, digest)| (*stamp, *digest))
                .chain(older)
                .take(MOST_KEPT.max(new.len()))
                .collect();
            self.history.set_stamps(&all);
        }
    }
}

/// Whether another change would give it another stamp, though the file system's clock goes in steps.
fn is_settled(stamp: &Stamp, now: SystemTime) -> bool {
    let has_fraction = stamp
        .changed
        .duration_since(SystemTime::UNIX_EPOCH)
        .is_ok_and(|time| time.subsec_nanos() > 0);
    let step = if has_fraction { Duration::from_millis(50) } else { Duration::from_secs(3) };
    now.duration_since(stamp.changed).is_ok_and(|age| age > step)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_is_trusted_only_once_the_clock_has_moved_on() {
        let at = |milliseconds| SystemTime::UNIX_EPOCH + Duration::from_millis(milliseconds);
        let settled = |changed, now| {
            is_settled(&Stamp { size: 0, inode: 0, modified: at(0), changed: at(changed) }, at(now))
        };
        assert!(settled(1001, 1100) && settled(1000, 5000));
        assert!(!settled(1001, 1010) && !settled(1000, 2000) && !settled(9001, 1000));
    }
}
