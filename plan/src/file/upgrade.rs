//! Converts a whole plan of an earlier format as it is opened, so that nothing else knows of it.

use super::Spool;
use super::error::{BAD_CHECKSUM, BAD_SUITE, PlanError};
use super::header::Header;
use crate::format::v1::types::{Extent, Metadata};
use crate::format::{codec, v1, v2};
use crate::model::{Digest, Suite};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

pub fn from_format_1(
    header: &Header,
    metadata: &[u8],
    mut file: File,
) -> Result<(Vec<Suite>, Spool), PlanError> {
    let metadata: Metadata = codec::decode(metadata).ok_or(BAD_CHECKSUM)?;
    let ends = metadata.blobs.iter().map(|(_, extent)| extent.offset.saturating_add(extent.length));
    header.check_length(&file, ends)?;

    let spool = Spool::default();
    let mut zstd = ruzstd::decoding::FrameDecoder::new();
    for (digest, Extent { offset, length, size }) in &metadata.blobs {
        if *size.max(length) > crate::limits::STORED_BYTES {
            return Err(BAD_CHECKSUM);
        }
        let mut frame = vec![0; *length as usize];
        file.seek(SeekFrom::Start(header.blobs_start() + offset))?;
        file.read_exact(&mut frame)?;
        let mut bytes = Vec::with_capacity(*size as usize);
        zstd.decode_all_to_vec(&frame, &mut bytes).map_err(|_| BAD_CHECKSUM)?;
        if Digest::of(&bytes) != Digest(*digest) {
            return Err(BAD_CHECKSUM);
        }
        spool.put(Digest(*digest), &bytes)?;
    }

    let convert = |stored: v1::types::Suite| {
        let body = v2::encode(&v1::decode(&spool.get(&Digest(stored.body))?).ok_or(BAD_SUITE)?);
        let suite = Suite {
            repository_path: None,
            path: stored.path,
            case_names: stored.case_names,
            systems: stored.systems.into_iter().map(Into::into).collect(),
            body: Digest::of(&body),
            source: stored.source.map(Digest),
        };
        spool.put(suite.body, &body)?;
        Ok(suite)
    };
    let suites = metadata.suites.into_iter().map(convert).collect::<Result<_, PlanError>>()?;
    Ok((suites, spool))
}
