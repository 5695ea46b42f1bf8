//! The plan file.
//!
//! | Bytes | Content |
//! |---|---|
//! | 8 | magic |
//! | 4 | format version, little-endian |
//! | 8 | length of the metadata |
//! | 32 | digest of the metadata, which is the plan's identity |
//! | 32 | digest of the rest |
//! | | metadata: the suites, and an index of the blobs |
//! | | the rest: blobs in the order of their digests, each a zstd frame |

pub mod codec;
mod read;
mod spool;
mod write;

pub use read::Plan;
pub use spool::Spool;

use crate::model::{Digest, Suite};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use zstd::bulk::Decompressor;

const MAGIC: &[u8; 8] = b"QCRPLAN\n";
const VERSION: u32 = 1;
const HEADER_BYTES: u64 = 84;

#[derive(Serialize, Deserialize)]
struct Metadata {
    suites: Vec<Suite>,
    blobs: Vec<(Digest, Extent)>,
}

/// Where a compressed blob lies, and its size once unpacked.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Extent {
    offset: u64,
    length: u64,
    size: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error("the plan cannot be read: {0}")]
    Unreadable(#[from] std::io::Error),
    #[error("this is not a plan; `qcrbox-suite compile` makes one from suites")]
    NotAPlan,
    #[error(
        "the plan has format {0}, from a newer release; upgrade qcrbox-suite or compile it again"
    )]
    Newer(u32),
    #[error("the plan is truncated; copy or compile it again")]
    Truncated,
    #[error("the plan is damaged: {0}; copy or compile it again")]
    Damaged(&'static str),
}

const BAD_CHECKSUM: PlanError = PlanError::Damaged("its checksum does not match");

impl Extent {
    fn unpack(&self, packed: &[u8], digest: &Digest) -> Result<Vec<u8>, PlanError> {
        thread_local!(static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default());
        let size = self.size.min(crate::limits::FILE_BYTES) as usize;
        let bytes = DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(packed, size)).ok();
        bytes.filter(|bytes| Digest::of(bytes) == *digest).ok_or(BAD_CHECKSUM)
    }

    fn read(
        &self,
        start: u64,
        from: &mut (impl std::io::Read + std::io::Seek),
    ) -> std::io::Result<Vec<u8>> {
        let mut packed = vec![0; self.length as usize];
        from.seek(std::io::SeekFrom::Start(start + self.offset))?;
        from.read_exact(&mut packed)?;
        Ok(packed)
    }
}
