//! Blobs that wait in a temporary file, so that memory does not grow with their size.

use super::blobs::{BlobFile, Extent};
use super::error::{LACKS_BLOB, PlanError};
use crate::model::Digest;
use crate::sync::lock;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Mutex;
use tempfile::SpooledTempFile;

const IN_MEMORY_BYTES: usize = 16 << 20;

pub struct Spool {
    pub(super) blobs: BlobFile<SpooledTempFile>,
    pub(super) extents: Mutex<BTreeMap<Digest, Extent>>,
}

impl Default for Spool {
    fn default() -> Self {
        let blobs = BlobFile::new(SpooledTempFile::new(IN_MEMORY_BYTES), 0);
        Spool { blobs, extents: Mutex::default() }
    }
}

impl Spool {
    /// `digest` must be that of the bytes.
    pub fn put(&self, digest: Digest, bytes: &[u8]) -> io::Result<()> {
        if self.size(&digest).is_none() {
            let extent = self.blobs.append(bytes)?;
            lock(&self.extents).insert(digest, extent);
        }
        Ok(())
    }

    /// `None` if it has no such blob.
    pub fn size(&self, digest: &Digest) -> Option<u64> {
        self.extent(digest).ok().map(|extent| extent.size)
    }

    pub fn get(&self, digest: &Digest) -> Result<Vec<u8>, PlanError> {
        self.blobs.read(&self.extent(digest)?, None)
    }

    pub fn copy(&self, digest: &Digest, to: &mut dyn Write) -> Result<(), PlanError> {
        self.blobs.copy(&self.extent(digest)?, None, to)
    }

    fn extent(&self, digest: &Digest) -> Result<Extent, PlanError> {
        lock(&self.extents).get(digest).copied().ok_or(LACKS_BLOB)
    }
}
