//! Files by key, on this machine and optionally in a shared place.
//!
//! Everything is a checksummed file that is renamed into place, so a crash or a concurrent run
//! leaves whole files or none. Whatever is damaged or absent is a miss.

mod bucket;
mod folder;
mod layout;
mod prune;
mod quota;
mod remote;
mod upload;

pub use prune::{Usage, prune, usage};
pub use remote::{Remote, RemoteError};

pub(super) use layout::{Format, Section};

use crate::outcome::{Blob, Remarks};
use folder::Folder;
use layout::{seal, unseal};
use plan::Digest;
use quota::Quota;
use remote::RemoteStore;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::OnceLock;

#[derive(Clone)]
pub struct CacheSettings {
    pub folder: PathBuf,
    /// Without this, no result is reused or kept. One that a run contradicts is still withdrawn.
    pub enabled: bool,
    pub max_bytes: u64,
    pub remote: Option<Remote>,
}

#[derive(Clone, Copy)]
pub(super) enum Place {
    Local,
    Remote,
}

pub(crate) struct Cache {
    local: Folder,
    remote: Option<RemoteStore>,
    quota: Quota,
    has_format_1: bool,
    write_failure: OnceLock<io::Error>,
}

/// An output that the cache in this folder still has.
pub fn read_output(folder: &std::path::Path, digest: &Digest) -> Option<Vec<u8>> {
    let settings =
        CacheSettings { folder: folder.into(), enabled: true, max_bytes: u64::MAX, remote: None };
    Some(Cache::open(&settings).ok()?.blob(digest)?.bytes().ok()?.into_owned())
}

impl Cache {
    pub fn open(settings: &CacheSettings) -> Result<Self, RemoteError> {
        let remote = settings.remote.as_ref().filter(|remote| settings.enabled || remote.writable);
        Ok(Cache {
            local: Folder::new(settings.folder.clone(), true),
            remote: remote.map(RemoteStore::open).transpose()?,
            quota: Quota::new(settings.folder.clone(), settings.max_bytes),
            has_format_1: settings.folder.join(Format::V1.folder()).is_dir(),
            write_failure: OnceLock::new(),
        })
    }

    pub fn has_remote(&self) -> bool {
        self.remote.is_some()
    }

    pub fn publishes(&self) -> bool {
        self.remote.as_ref().is_some_and(RemoteStore::is_writable)
    }

    pub fn has_lost_a_write(&self) -> bool {
        self.write_failure.get().is_some()
    }

    pub fn blob(&self, digest: &Digest) -> Option<Blob> {
        self.blob_of(Format::CURRENT, digest)
    }

    /// Keeps the cache under its size, and returns what the user should know.
    pub fn close(&self) -> Remarks {
        self.quota.settle();
        let root = self.local.root.display();
        let unwritable = self.write_failure.get().map(|error| {
            format!("cannot write to the cache in {root}, so results are not kept: {error}")
        });
        let warnings =
            unwritable.into_iter().chain(self.remote.as_ref().and_then(RemoteStore::outage));
        Remarks { warnings: warnings.collect(), notes: Vec::new() }
    }

    pub(super) fn may_hold_format_1(&self) -> bool {
        self.has_format_1 || self.has_remote()
    }

    pub(super) fn read<T: DeserializeOwned>(&self, section: Section, key: &Digest) -> Option<T> {
        self.read_at(Place::Local, Format::CURRENT, section, key)
    }

    pub(super) fn read_at<T: DeserializeOwned>(
        &self,
        place: Place,
        format: Format,
        section: Section,
        key: &Digest,
    ) -> Option<T> {
        let bytes = match place {
            Place::Local if format == Format::V1 && !self.has_format_1 => None,
            Place::Local => self.local.get(&format.path(section, key)).ok()?,
            Place::Remote => self.remote.as_ref()?.get(&format.path(section, key)),
        };
        unseal(key, &bytes?)
    }

    pub(super) fn write(&self, section: Section, key: &Digest, value: &impl Serialize) {
        let bytes = seal(key, value);
        self.put(section, key, bytes.len() as u64, |file| file.write_all(&bytes));
    }

    pub(super) fn publish(&self, section: Section, key: &Digest, value: &impl Serialize) {
        if let Some(remote) = self.remote.as_ref().filter(|remote| remote.is_writable()) {
            remote.put(&Format::CURRENT.path(section, key), seal(key, value));
        }
    }

    /// One from the remote cache is then kept here too.
    pub(super) fn blob_of(&self, format: Format, digest: &Digest) -> Option<Blob> {
        let is_whole = |blob: &Blob| blob.content().digest == *digest;
        let fetch =
            || Some(Blob::from(self.remote.as_ref()?.get(&format.path(Section::Blobs, digest))?));
        let empty = Some(Blob::from(Vec::new())).filter(is_whole);
        let local = empty.or_else(|| self.local_blob(format, digest));
        local.or_else(|| fetch().filter(is_whole).inspect(|blob| self.store_blob(blob)))
    }

    fn local_blob(&self, format: Format, digest: &Digest) -> Option<Blob> {
        let (file, _) = self.local.open(&format.path(Section::Blobs, digest)).ok()??;
        Blob::of_file(file).ok().filter(|blob| blob.content().digest == *digest)
    }

    pub(super) fn store_blob(&self, blob: &Blob) {
        let content = blob.content();
        if content.size > 0 && self.local_blob(Format::CURRENT, &content.digest).is_none() {
            self.put(Section::Blobs, &content.digest, content.size, |file| blob.copy(file));
        }
    }

    pub(super) fn publish_blob(&self, digest: &Digest) {
        let path = Format::CURRENT.path(Section::Blobs, digest);
        if let (Some(remote), Ok(Some(bytes))) = (&self.remote, self.local.get(&path)) {
            remote.put(&path, bytes);
        }
    }

    fn put(
        &self,
        section: Section,
        key: &Digest,
        size: u64,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) {
        self.quota.charge(size);
        let path = Format::CURRENT.path(section, key);
        if let Err(error) = self.local.put(&path, fill) {
            // What it was to replace may be a result that has been contradicted.
            let _ = std::fs::remove_file(self.local.root.join(path));
            self.write_failure.get_or_init(|| error);
        }
    }
}
