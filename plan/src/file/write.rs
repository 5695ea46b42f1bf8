//! Lays out a plan file.

use super::blobs::Extent;
use super::header::{HEADER_BYTES, Header};
use super::{Metadata, PlanError, Spool};
use crate::format::{VERSION, codec};
use crate::model::{Digest, Suite};
use crate::sync::lock;
use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::Path;

pub fn write(
    suites: Vec<Suite>,
    spool: Spool,
    path: Option<&Path>,
) -> io::Result<(File, Header, Metadata)> {
    let spooled = std::mem::take(&mut *lock(&spool.extents));
    let mut end = 0;
    let place = |(digest, extent): (&Digest, &Extent)| {
        let offset = end;
        end += extent.length;
        (*digest, Extent { offset, ..*extent })
    };
    let metadata = Metadata { suites, blobs: spooled.iter().map(place).collect() };
    let encoded = codec::encode(&metadata);
    let (id, metadata_bytes) = (Digest::of(&encoded), encoded.len() as u64);
    let mut header = Header { version: VERSION, metadata_bytes, id, blobs: Digest([0; 32]) };

    let mut fill = |file: &mut File| {
        let mut out = BufWriter::with_capacity(1 << 18, file);
        out.seek(SeekFrom::Start(HEADER_BYTES))?;
        out.write_all(&encoded)?;
        // A blob that is stored as it is has its own digest for a checksum.
        let mut compressed = blake3::Hasher::new();
        for extent in spooled.values() {
            let copied = spool.blobs.each_piece(extent, |piece| {
                if extent.is_compressed() {
                    compressed.update(piece);
                }
                out.write_all(piece)
            });
            copied.map_err(|error| match error {
                PlanError::Unreadable(error) | PlanError::Unwritable(error) => error,
                other => io::Error::other(other),
            })?;
        }
        header.blobs = compressed.finalize().into();
        out.rewind()?;
        out.write_all(&header.to_bytes())?;
        out.flush()
    };
    let file = match path {
        Some(path) => crate::disk::write_output(path, fill)?,
        None => tempfile::tempfile().and_then(|mut file| fill(&mut file).map(|()| file))?,
    };
    Ok((file, header, metadata))
}
