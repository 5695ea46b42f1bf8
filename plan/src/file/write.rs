//! Writes a plan. The same suites and blobs give the same bytes.

use super::{Extent, HEADER_BYTES, MAGIC, Metadata, Plan, Spool, VERSION, codec};
use crate::model::{Digest, Suite};
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;

impl Plan {
    /// Writes to `path`, or else to a file without a name, and returns the plan ready to execute.
    pub fn write(suites: Vec<Suite>, spool: Spool, path: Option<&Path>) -> io::Result<Plan> {
        let contents = &mut *spool.contents();
        let mut end = 0;
        let place = |(digest, extent): (&Digest, &Extent)| {
            end += extent.length;
            (*digest, Extent { offset: end - extent.length, ..*extent })
        };
        let metadata = Metadata { suites, blobs: contents.extents.iter().map(place).collect() };
        let encoded = codec::encode(&metadata);
        let id = Digest::of(&encoded);

        let mut fill = |file: &mut File| {
            let mut out = BufWriter::with_capacity(1 << 18, file);
            out.seek(SeekFrom::Start(HEADER_BYTES))?;
            out.write_all(&encoded)?;
            let mut rest = blake3::Hasher::new();
            for extent in contents.extents.values() {
                let packed = extent.read(0, &mut contents.file)?;
                rest.update(&packed);
                out.write_all(&packed)?;
            }
            out.rewind()?;
            let length = (encoded.len() as u64).to_le_bytes();
            out.write_all(
                &[&MAGIC[..], &VERSION.to_le_bytes(), &length, &id.0, rest.finalize().as_bytes()]
                    .concat(),
            )?;
            out.flush()
        };
        let file = match path {
            Some(path) => crate::disk::replace(path, fill)?,
            None => tempfile::tempfile().and_then(|mut file| fill(&mut file).map(|()| file))?,
        };
        Ok(Plan {
            id,
            metadata,
            file: file.into(),
            blobs_start: HEADER_BYTES + encoded.len() as u64,
            unverified: None,
        })
    }

    pub fn is_at(path: &Path) -> bool {
        let mut magic = [0; MAGIC.len()];
        path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
            && magic == *MAGIC
    }

    /// Removes the plan at a path. Any other kind of file stays, since nothing can execute it.
    pub fn remove(path: &Path) -> io::Result<()> {
        match Self::is_at(path) {
            true => std::fs::remove_file(path).or_else(|error| {
                if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) }
            }),
            false => Ok(()),
        }
    }
}
