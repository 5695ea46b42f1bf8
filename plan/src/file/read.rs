//! Opens a plan, and reads its blobs when they are asked for.

use super::{BAD_CHECKSUM, Extent, HEADER_BYTES, MAGIC, Metadata, PlanError, VERSION, codec};
use crate::model::{Body, Digest, Suite};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub struct Plan {
    pub(super) id: Digest,
    pub(super) metadata: Metadata,
    pub(super) file: Mutex<File>,
    pub(super) blobs_start: u64,
    /// The digest that the blobs should have, unless this process wrote them.
    pub(super) unverified: Option<Digest>,
}

impl Plan {
    /// Verifies the metadata and the length. Each blob is verified when it is read.
    pub fn open(path: &Path) -> Result<Plan, PlanError> {
        let mut file = File::open(path)?;
        let size = file.metadata()?.len();
        let mut header = Vec::new();
        file.by_ref().take(HEADER_BYTES).read_to_end(&mut header)?;
        if header.iter().zip(MAGIC).any(|(byte, expected)| byte != expected) {
            return Err(PlanError::NotAPlan);
        }
        match u32::from_le_bytes(field(&header, 8)?) {
            VERSION => {}
            0 => return Err(BAD_CHECKSUM),
            newer => return Err(PlanError::Newer(newer)),
        }
        let length = u64::from_le_bytes(field(&header, 12)?);
        let (id, rest) = (Digest(field(&header, 20)?), Digest(field(&header, 52)?));
        let blobs_start = HEADER_BYTES
            .checked_add(length)
            .filter(|&end| end <= size)
            .ok_or(PlanError::Truncated)?;
        if length > crate::limits::FILE_BYTES {
            return Err(BAD_CHECKSUM);
        }
        let encoded = Extent { offset: 0, length, size: length }.read(HEADER_BYTES, &mut file)?;
        let metadata: Metadata = (Digest::of(&encoded) == id)
            .then(|| codec::decode(&encoded))
            .flatten()
            .ok_or(BAD_CHECKSUM)?;
        let ends =
            metadata.blobs.iter().map(|(_, extent)| extent.offset.saturating_add(extent.length));
        match ends.max().unwrap_or(0).cmp(&(size - blobs_start)) {
            std::cmp::Ordering::Greater => Err(PlanError::Truncated),
            std::cmp::Ordering::Less => Err(PlanError::Damaged("it has bytes after its end")),
            std::cmp::Ordering::Equal => {
                Ok(Plan { id, metadata, file: file.into(), blobs_start, unverified: Some(rest) })
            }
        }
    }

    /// Verifies the whole file, so that damage is found before any command runs.
    pub fn verify(&self) -> Result<(), PlanError> {
        let Some(expected) = self.unverified else { return Ok(()) };
        let mut file = self.file();
        file.seek(SeekFrom::Start(self.blobs_start))?;
        if Digest::of_reader(&mut *file)? == expected { Ok(()) } else { Err(BAD_CHECKSUM) }
    }

    pub fn id(&self) -> Digest {
        self.id
    }

    pub fn suites(&self) -> &[Suite] {
        &self.metadata.suites
    }

    pub fn body(&self, suite: &Suite) -> Result<Body, PlanError> {
        let body = codec::decode::<Body>(&self.blob(&suite.body)?);
        let fits = |body: &Body| {
            body.cases.len() == suite.case_names.len()
                && body.actions.iter().all(|action| suite.systems.contains(&action.system))
                && body.cases.iter().filter_map(|case| case.run()).all(|run| !run.checks.is_empty())
        };
        body.filter(fits).ok_or(PlanError::Damaged("one of its suites cannot be decoded"))
    }

    pub fn blob(&self, digest: &Digest) -> Result<Vec<u8>, PlanError> {
        let extent =
            self.extent(digest).ok_or(PlanError::Damaged("it lacks a file that it refers to"))?;
        let packed = extent.read(self.blobs_start, &mut *self.file())?;
        extent.unpack(&packed, digest)
    }

    /// `None` if the plan has no such blob.
    pub fn blob_size(&self, digest: &Digest) -> Option<u64> {
        self.extent(digest).map(|extent| extent.size)
    }

    fn extent(&self, digest: &Digest) -> Option<Extent> {
        let blobs = &self.metadata.blobs;
        blobs.binary_search_by(|(other, _)| other.cmp(digest)).ok().map(|index| blobs[index].1)
    }

    fn file(&self) -> MutexGuard<'_, File> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn field<const N: usize>(header: &[u8], offset: usize) -> Result<[u8; N], PlanError> {
    header.get(offset..).and_then(<[u8]>::first_chunk).copied().ok_or(PlanError::Truncated)
}
