//! Blobs that lie one after another in a file, each an LZ4 block or else as it is.

use super::error::{BAD_CHECKSUM, PlanError};
use crate::model::Digest;
use crate::sync::lock;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

/// A larger blob is stored as it is. A plan is rewritten after every edit, so speed counts for
/// more than size, and such a blob can be copied piece by piece.
const LARGEST_COMPRESSED: u64 = 8 << 20;
const PIECE_BYTES: u64 = 256 << 10;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Extent {
    pub offset: u64,
    /// As it is stored.
    pub length: u64,
    pub size: u64,
}

impl Extent {
    pub fn is_compressed(&self) -> bool {
        self.length != self.size
    }

    pub fn end(&self) -> u64 {
        self.offset.saturating_add(self.length)
    }
}

pub struct BlobFile<F> {
    file: Mutex<F>,
    start: u64,
}

impl<F: Read + Write + Seek> BlobFile<F> {
    pub fn new(file: F, start: u64) -> Self {
        BlobFile { file: Mutex::new(file), start }
    }

    pub fn append(&self, bytes: &[u8]) -> io::Result<Extent> {
        let size = bytes.len() as u64;
        let compressed = (size <= LARGEST_COMPRESSED).then(|| lz4_flex::block::compress(bytes));
        let shorter = compressed.filter(|compressed| compressed.len() < bytes.len());
        let stored = shorter.map_or(Cow::Borrowed(bytes), Cow::Owned);
        let mut file = lock(&self.file);
        let offset = file.seek(SeekFrom::End(0))? - self.start;
        file.write_all(&stored)?;
        Ok(Extent { offset, length: stored.len() as u64, size })
    }

    /// With a digest, the blob is verified.
    pub fn read(&self, extent: &Extent, digest: Option<&Digest>) -> Result<Vec<u8>, PlanError> {
        let limit =
            if extent.is_compressed() { LARGEST_COMPRESSED } else { crate::limits::STORED_BYTES };
        if extent.size.max(extent.length) > limit {
            return Err(BAD_CHECKSUM);
        }
        let mut bytes = vec![0; extent.length as usize];
        self.read_at(extent.offset, &mut bytes)?;
        if extent.is_compressed() {
            bytes = lz4_flex::block::decompress(&bytes, extent.size as usize)
                .map_err(|_| BAD_CHECKSUM)?;
        }
        if digest.is_none_or(|digest| Digest::of(&bytes) == *digest) {
            Ok(bytes)
        } else {
            Err(BAD_CHECKSUM)
        }
    }

    pub fn copy(
        &self,
        extent: &Extent,
        digest: Option<&Digest>,
        to: &mut dyn Write,
    ) -> Result<(), PlanError> {
        if extent.is_compressed() {
            return to.write_all(&self.read(extent, digest)?).map_err(PlanError::Unwritable);
        }
        let mut hasher = blake3::Hasher::new();
        self.each_piece(extent, |piece| {
            if digest.is_some() {
                hasher.update(piece);
            }
            to.write_all(piece)
        })?;
        if digest.is_none_or(|digest| Digest::from(hasher.finalize()) == *digest) {
            Ok(())
        } else {
            Err(BAD_CHECKSUM)
        }
    }

    /// Hands over each blob as it is stored. Blobs that follow one another cost few system calls.
    pub fn scan(
        &self,
        blobs: &[(Digest, Extent)],
        mut take: impl FnMut(&Digest, &Extent, &mut dyn BufRead) -> Result<(), PlanError>,
    ) -> Result<(), PlanError> {
        let mut file = lock(&self.file);
        let (mut reader, mut next) =
            (BufReader::with_capacity(PIECE_BYTES as usize, &mut *file), None);
        for (digest, extent) in blobs {
            if next.replace(extent.end()) != Some(extent.offset) {
                reader.seek(SeekFrom::Start(self.start + extent.offset))?;
            }
            take(digest, extent, &mut (&mut reader).take(extent.length))?;
        }
        Ok(())
    }

    pub fn each_piece(
        &self,
        extent: &Extent,
        mut take: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> Result<(), PlanError> {
        let mut buffer = vec![0; extent.length.min(PIECE_BYTES) as usize];
        for offset in (extent.offset..extent.end()).step_by(PIECE_BYTES as usize) {
            let piece = &mut buffer[..(extent.end() - offset).min(PIECE_BYTES) as usize];
            self.read_at(offset, piece)?;
            take(piece).map_err(PlanError::Unwritable)?;
        }
        Ok(())
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut file = lock(&self.file);
        file.seek(SeekFrom::Start(self.start + offset))?;
        file.read_exact(buffer)
    }
}
