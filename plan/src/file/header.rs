//! The start of a plan file, which is laid out alike in every version.

use super::error::{BAD_CHECKSUM, PlanError};
use crate::model::Digest;
use std::cmp::Ordering;
use std::fs::File;
use std::io::Read;

pub const MAGIC: &[u8; 8] = b"QCRPLAN\n";
pub const HEADER_BYTES: u64 = 84;

pub struct Header {
    pub version: u32,
    pub metadata_bytes: u64,
    pub id: Digest,
    pub blobs: Digest,
}

impl Header {
    /// Also gives the encoded metadata, verified.
    pub fn read(file: &mut File) -> Result<(Header, Vec<u8>), PlanError> {
        let mut bytes = Vec::new();
        file.take(HEADER_BYTES).read_to_end(&mut bytes)?;
        if bytes.iter().zip(MAGIC).any(|(byte, expected)| byte != expected) {
            return Err(PlanError::NotAPlan);
        }
        // Asked first, since a later version may lay out the rest differently.
        let version = u32::from_le_bytes(field(&bytes, 8)?);
        if version > crate::format::VERSION {
            return Err(PlanError::Newer(version));
        }
        let header = Header {
            version,
            metadata_bytes: u64::from_le_bytes(field(&bytes, 12)?),
            id: Digest(field(&bytes, 20)?),
            blobs: Digest(field(&bytes, 52)?),
        };
        if header.blobs_start() > file.metadata()?.len() {
            return Err(PlanError::Truncated);
        }
        if header.metadata_bytes > crate::limits::STORED_BYTES {
            return Err(BAD_CHECKSUM);
        }
        let mut metadata = vec![0; header.metadata_bytes as usize];
        file.read_exact(&mut metadata)?;
        if Digest::of(&metadata) == header.id { Ok((header, metadata)) } else { Err(BAD_CHECKSUM) }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let (version, length) = (self.version.to_le_bytes(), self.metadata_bytes.to_le_bytes());
        [&MAGIC[..], &version, &length, &self.id.0, &self.blobs.0].concat()
    }

    pub fn blobs_start(&self) -> u64 {
        HEADER_BYTES.saturating_add(self.metadata_bytes)
    }

    /// The file must end where its last blob does.
    pub fn check_length(
        &self,
        file: &File,
        ends: impl Iterator<Item = u64>,
    ) -> Result<(), PlanError> {
        let end = self.blobs_start().saturating_add(ends.max().unwrap_or(0));
        match file.metadata()?.len().cmp(&end) {
            Ordering::Less => Err(PlanError::Truncated),
            Ordering::Greater => Err(PlanError::Damaged("it has bytes after its end")),
            Ordering::Equal => Ok(()),
        }
    }
}

fn field<const N: usize>(header: &[u8], offset: usize) -> Result<[u8; N], PlanError> {
    header.get(offset..).and_then(<[u8]>::first_chunk).copied().ok_or(PlanError::Truncated)
}
