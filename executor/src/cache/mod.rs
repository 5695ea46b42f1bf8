//! Results by key, on this machine and optionally in a shared place.
//!
//! Everything is a checksummed file that is renamed into place, so a crash or a concurrent run
//! leaves whole files or none. Whatever is damaged or absent is a miss.

mod folder;
pub(crate) mod history;
mod prune;
mod remote;

pub use prune::{Usage, prune, usage};
pub use remote::Remote;

use crate::outcome::{Blobs, Outcome};
use crate::settings::CacheSettings;
use folder::Folder;
use plan::Digest;
use plan::file::codec;
use remote::Shared;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The format version, as the first folder of every path.
const FORMAT: &str = "v1";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shelf {
    Results,
    Blobs,
    /// What each suite's last runs were like. Never shared.
    History,
}

impl Shelf {
    const ALL: [Shelf; 3] = [Shelf::Results, Shelf::Blobs, Shelf::History];

    fn folder(self) -> &'static str {
        match self {
            Shelf::Results => "results",
            Shelf::Blobs => "blobs",
            Shelf::History => "history",
        }
    }

    fn path(self, key: &Digest) -> String {
        let key = key.to_string();
        format!("{FORMAT}/{}/{}/{key}", self.folder(), &key[..1])
    }
}

/// Somewhere that keeps files by path.
trait Store: Send + Sync {
    fn get(&self, path: &str) -> std::io::Result<Option<Vec<u8>>>;
    fn put(&self, path: &str, bytes: &[u8]) -> std::io::Result<()>;
}

/// What one action gave under one build.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    pub outcome: Outcome,
    /// The lists of checks that this outcome passed, each under one exact build of the checker.
    pub passed: Vec<Digest>,
}

pub(crate) struct Cache {
    local: Folder,
    shared: Option<Shared>,
    max_bytes: u64,
    written: AtomicU64,
    write_failure: OnceLock<String>,
}

impl Cache {
    pub fn open(settings: &CacheSettings) -> Result<Self, String> {
        let shared =
            settings.remote.as_ref().filter(|_| settings.enabled).map(Shared::open).transpose()?;
        let local = Folder { root: settings.folder.clone(), tracks_use: true };
        Ok(Cache {
            local,
            shared,
            max_bytes: settings.max_bytes,
            written: AtomicU64::new(0),
            write_failure: OnceLock::new(),
        })
    }

    pub fn is_shared(&self) -> bool {
        self.shared.is_some()
    }

    pub fn publishes(&self) -> bool {
        self.shared.as_ref().is_some_and(Shared::is_writable)
    }

    pub fn record(&self, key: &Digest) -> Option<Record> {
        self.read(Shelf::Results, key)
    }

    /// A record from the shared cache, which is then kept here too.
    pub fn fetch(&self, key: &Digest) -> Option<Record> {
        let record = self.shared_record(key)?;
        self.write(Shelf::Results, key, &record);
        Some(record)
    }

    fn shared_record(&self, key: &Digest) -> Option<Record> {
        let record: Record = unseal(key, &self.shared.as_ref()?.get(&Shelf::Results.path(key))?)?;
        (record.outcome.status != plan::Status::Failed).then_some(record)
    }

    pub fn blob(&self, digest: &Digest) -> Option<Vec<u8>> {
        let path = Shelf::Blobs.path(digest);
        let is_whole = |bytes: &Vec<u8>| Digest::of(bytes) == *digest;
        let fetched = || {
            self.shared
                .as_ref()?
                .get(&path)
                .filter(is_whole)
                .inspect(|bytes| self.put(&path, bytes))
        };
        Some(Vec::new())
            .filter(is_whole)
            .or_else(|| self.local.get(&path).ok()?.filter(is_whole))
            .or_else(fetched)
    }

    /// Blobs go first, so that a record is not seen before them.
    pub fn store_blobs(&self, outcome: &Outcome, blobs: &Blobs) {
        for (digest, bytes) in blobs.iter().filter(|(digest, bytes)| {
            !bytes.is_empty() && outcome.digests().any(|used| used == **digest)
        }) {
            let path = Shelf::Blobs.path(digest);
            if self.local.get(&path).ok().flatten().as_ref() != Some(bytes) {
                self.put(&path, bytes);
            }
        }
    }

    pub fn store(&self, key: &Digest, record: &Record) {
        self.write(Shelf::Results, key, record);
        self.publish(key, record);
    }

    /// For a result that was made before this machine could write to the shared cache.
    pub fn publish_if_absent(&self, key: &Digest, record: &Record) {
        if self.publishes() && self.shared_record(key).is_none() {
            self.publish(key, record);
        }
    }

    /// A failure may be this machine's own doing, so it is not shared.
    fn publish(&self, key: &Digest, record: &Record) {
        let Some(shared) = self
            .shared
            .as_ref()
            .filter(|shared| shared.is_writable() && record.outcome.status != plan::Status::Failed)
        else {
            return;
        };
        for path in record.outcome.digests().map(|digest| Shelf::Blobs.path(&digest)) {
            if let Ok(Some(bytes)) = self.local.get(&path) {
                shared.put(&path, &bytes);
            }
        }
        shared.put(&Shelf::Results.path(key), &seal(key, record));
    }

    fn read<T: DeserializeOwned>(&self, shelf: Shelf, key: &Digest) -> Option<T> {
        unseal(key, &self.local.get(&shelf.path(key)).ok()??)
    }

    fn write(&self, shelf: Shelf, key: &Digest, value: &impl Serialize) {
        self.put(&shelf.path(key), &seal(key, value));
    }

    fn put(&self, path: &str, bytes: &[u8]) {
        match self.local.put(path, bytes) {
            Ok(()) => drop(self.written.fetch_add(prune::on_disk(bytes.len() as u64), Relaxed)),
            Err(error) => drop(self.write_failure.set(format!(
                "cannot write to the cache in {}, so results are not kept: {error}",
                self.local.root.display()
            ))),
        }
    }

    /// Keeps the cache under its size, and returns what the user should know.
    pub fn close(&self) -> Vec<String> {
        prune::account(&self.local.root, self.written.load(Relaxed), self.max_bytes);
        self.write_failure
            .get()
            .cloned()
            .into_iter()
            .chain(self.shared.as_ref().and_then(Shared::outage))
            .collect()
    }
}

/// The checksum covers the key, so a file under another name is damaged too.
fn seal(key: &Digest, value: &impl Serialize) -> Vec<u8> {
    let payload = codec::encode(value);
    [&Digest::of_parts([&key.0[..], &payload]).0[..], &payload].concat()
}

fn unseal<T: DeserializeOwned>(key: &Digest, bytes: &[u8]) -> Option<T> {
    let (checksum, payload) = bytes.split_first_chunk()?;
    (Digest::of_parts([&key.0[..], payload]).0 == *checksum).then(|| codec::decode(payload))?
}

/// Whether some bytes, given a right checksum, are a record. The fuzzer's way in.
pub fn is_record(payload: &[u8]) -> bool {
    codec::decode::<Record>(payload).is_some_and(|record| record.outcome.output(None).is_ok())
}
