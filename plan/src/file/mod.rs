//! The plan file.
//!
//! | Bytes | Content |
//! |---|---|
//! | 8 | magic |
//! | 4 | format version, little-endian |
//! | 8 | length of the metadata |
//! | 32 | digest of the metadata, which is the plan's identity |
//! | 32 | digest of the compressed blobs |
//! | | metadata: the suites, and an index of the blobs |
//! | | the blobs, in the order of their digests |

mod blobs;
mod error;
mod header;
mod spool;
mod upgrade;
mod write;

pub use error::PlanError;
pub use spool::Spool;

use crate::format::{self, codec};
use crate::model::{Body, Digest, Suite};
use blobs::{BlobFile, Extent};
use error::BAD_CHECKSUM;
use header::Header;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, BufRead, Write};
use std::path::Path;

pub struct Plan {
    id: Digest,
    metadata: Metadata,
    blobs: BlobFile<File>,
    /// The digest that the compressed blobs should have, unless this process wrote them.
    unverified: Option<Digest>,
}

#[derive(Serialize, Deserialize)]
struct Metadata {
    suites: Vec<Suite>,
    blobs: Vec<(Digest, Extent)>,
}

impl Plan {
    /// Verifies the metadata and the length. Each blob is verified when it is read.
    pub fn open(path: &Path) -> Result<Plan, PlanError> {
        let mut file = File::open(path)?;
        let (header, encoded) = Header::read(&mut file)?;
        match header.version {
            1 => {
                let (suites, spool) = upgrade::from_format_1(&header, &encoded, file)?;
                // It keeps its identity, so that its shards still merge.
                Ok(Plan { id: header.id, ..Plan::write(suites, spool, None)? })
            }
            format::VERSION => {
                let metadata: Metadata = codec::decode(&encoded).ok_or(BAD_CHECKSUM)?;
                header
                    .check_length(&file, metadata.blobs.iter().map(|(_, extent)| extent.end()))?;
                let blobs = BlobFile::new(file, header.blobs_start());
                Ok(Plan { id: header.id, metadata, blobs, unverified: Some(header.blobs) })
            }
            _ => Err(BAD_CHECKSUM),
        }
    }

    /// Writes to `path`, or else to a file without a name, and returns the plan ready to execute.
    /// The same suites and blobs give the same bytes.
    pub fn write(suites: Vec<Suite>, spool: Spool, path: Option<&Path>) -> io::Result<Plan> {
        let (file, header, metadata) = write::write(suites, spool, path)?;
        let blobs = BlobFile::new(file, header.blobs_start());
        Ok(Plan { id: header.id, metadata, blobs, unverified: None })
    }

    pub fn is_at(path: &Path) -> bool {
        crate::disk::head(path, header::MAGIC.len()) == header::MAGIC
    }

    /// Verifies the whole file, so that damage is found before any command runs.
    pub fn verify(&self) -> Result<(), PlanError> {
        let Some(expected) = self.unverified else { return Ok(()) };
        let mut compressed = blake3::Hasher::new();
        self.blobs.scan(&self.metadata.blobs, |digest, extent, bytes| {
            if extent.is_compressed() {
                return Ok(hash(bytes, &mut compressed)?);
            }
            let mut own = blake3::Hasher::new();
            hash(bytes, &mut own)?;
            if Digest::from(own.finalize()) == *digest { Ok(()) } else { Err(BAD_CHECKSUM) }
        })?;
        if Digest::from(compressed.finalize()) == expected { Ok(()) } else { Err(BAD_CHECKSUM) }
    }

    pub fn id(&self) -> Digest {
        self.id
    }

    pub fn suites(&self) -> &[Suite] {
        &self.metadata.suites
    }

    pub fn body(&self, suite: &Suite) -> Result<Body, PlanError> {
        let fits = |body: &Body| {
            body.cases.len() == suite.case_names.len()
                && body.actions.iter().all(|action| suite.systems.contains(&action.system))
                && body.cases.iter().flat_map(|case| case.parts()).all(|run| !run.checks.is_empty())
        };
        format::v2::decode(&self.blob(&suite.body)?).filter(fits).ok_or(error::BAD_SUITE)
    }

    pub fn blob(&self, digest: &Digest) -> Result<Vec<u8>, PlanError> {
        self.blobs.read(self.extent(digest)?, self.unverified.and(Some(digest)))
    }

    /// Needs little memory, however large the blob is.
    pub fn copy_blob(&self, digest: &Digest, to: &mut dyn Write) -> Result<(), PlanError> {
        self.blobs.copy(self.extent(digest)?, self.unverified.and(Some(digest)), to)
    }

    /// `None` if the plan has no such blob.
    pub fn blob_size(&self, digest: &Digest) -> Option<u64> {
        self.extent(digest).ok().map(|extent| extent.size)
    }

    fn extent(&self, digest: &Digest) -> Result<&Extent, PlanError> {
        let blobs = &self.metadata.blobs;
        let index = blobs.binary_search_by(|(other, _)| other.cmp(digest));
        index.map(|index| &blobs[index].1).map_err(|_| error::LACKS_BLOB)
    }
}

/// Straight from the reader's buffer, since a buffer of its own would cost more than a small blob.
fn hash(bytes: &mut dyn BufRead, hasher: &mut blake3::Hasher) -> io::Result<()> {
    while let piece @ [_, ..] = bytes.fill_buf()? {
        let length = piece.len();
        hasher.update(piece);
        bytes.consume(length);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan_of(blobs: &[Vec<u8>], path: &Path) -> Plan {
        let spool = Spool::default();
        blobs.iter().for_each(|bytes| spool.put(Digest::of(bytes), bytes).unwrap());
        Plan::write(Vec::new(), spool, Some(path)).unwrap();
        Plan::open(path).unwrap()
    }

    #[test]
    fn empty_small_and_large_blobs_come_back() {
        let folder = tempfile::tempdir().unwrap();
        let blobs = [vec![], b"x".to_vec(), b"data_".repeat(100), vec![7; 9 << 20]];
        let plan = plan_of(&blobs, &folder.path().join("plan.bin"));
        plan.verify().unwrap();
        for bytes in &blobs {
            let mut copy = Vec::new();
            plan.copy_blob(&Digest::of(bytes), &mut copy).unwrap();
            assert!(copy == *bytes && plan.blob(&Digest::of(bytes)).unwrap() == *bytes);
        }
    }

    #[test]
    fn damage_to_a_compressed_or_a_plain_blob_is_found() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("plan.bin");
        for blob in [b"data_".repeat(100), b"short".to_vec()] {
            plan_of(std::slice::from_ref(&blob), &path);
            let mut bytes = std::fs::read(&path).unwrap();
            *bytes.last_mut().unwrap() ^= 1;
            std::fs::write(&path, bytes).unwrap();
            let plan = Plan::open(&path).unwrap();
            assert!(plan.verify().is_err() && plan.blob(&Digest::of(&blob)).is_err());
        }
    }
}
