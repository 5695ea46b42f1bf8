//! Compressed blobs that wait in a temporary file, so that memory does not grow with their size.

use super::{Extent, PlanError};
use crate::model::Digest;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use tempfile::SpooledTempFile;
use zstd::bulk::Compressor;

const IN_MEMORY_BYTES: usize = 16 << 20;

/// A plan is rewritten after every edit, so speed counts for more than size.
const LEVEL: i32 = -1;

pub struct Spool(Mutex<Contents>);

pub(super) struct Contents {
    pub file: SpooledTempFile,
    pub extents: BTreeMap<Digest, Extent>,
}

impl Default for Spool {
    fn default() -> Self {
        Spool(Mutex::new(Contents {
            file: SpooledTempFile::new(IN_MEMORY_BYTES),
            extents: BTreeMap::new(),
        }))
    }
}

impl Spool {
    /// `digest` must be that of the bytes.
    pub fn put(&self, digest: Digest, bytes: &[u8]) -> io::Result<()> {
        thread_local!(static COMPRESSOR: RefCell<Compressor<'static>> =
            RefCell::new(Compressor::new(LEVEL).expect("the level is valid")));
        if self.contents().extents.contains_key(&digest) {
            return Ok(());
        }
        let packed = COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(bytes))?;
        let mut contents = self.contents();
        let offset = contents.file.seek(SeekFrom::End(0))?;
        contents.file.write_all(&packed)?;
        contents.extents.insert(
            digest,
            Extent { offset, length: packed.len() as u64, size: bytes.len() as u64 },
        );
        Ok(())
    }

    pub fn get(&self, digest: &Digest) -> Result<Option<Vec<u8>>, PlanError> {
        let mut contents = self.contents();
        let Some(extent) = contents.extents.get(digest).copied() else { return Ok(None) };
        let packed = extent.read(0, &mut contents.file)?;
        drop(contents);
        extent.unpack(&packed, digest).map(Some)
    }

    pub(super) fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
