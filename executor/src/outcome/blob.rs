//! The bytes of an output or a stream. Large ones stay on disk until a check reads them.

use super::{Content, TAIL_BYTES};
use foldhash::HashMap;
use plan::Digest;
use plan::limits::FILE_BYTES;
use plan::sync::lock;
use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Mutex;

const IN_MEMORY_BYTES: u64 = 4 << 20;

pub type Blobs = HashMap<Digest, Blob>;

pub struct Blob {
    content: Content,
    place: Place,
}

enum Place {
    Memory(Vec<u8>),
    /// An open file outlives its name, and so the folder that it was in.
    Disk(Mutex<File>),
}

impl From<Vec<u8>> for Blob {
    fn from(bytes: Vec<u8>) -> Self {
        let content = Content { digest: Digest::of(&bytes), size: bytes.len() as u64 };
        Blob { content, place: Place::Memory(bytes) }
    }
}

impl Blob {
    /// For a file that nothing will write to again.
    pub fn open(path: &Path) -> io::Result<Blob> {
        plan::disk::size_up_to(path, FILE_BYTES)?;
        Blob::of_file(File::open(path)?)
    }

    pub fn of_file(mut file: File) -> io::Result<Blob> {
        let size = file.metadata()?.len();
        file.rewind()?;
        if size <= IN_MEMORY_BYTES {
            let mut bytes = vec![0; size as usize];
            file.read_exact(&mut bytes)?;
            return Ok(bytes.into());
        }
        let content = Content { digest: Digest::of_reader((&file).take(size))?, size };
        Ok(Blob { content, place: Place::Disk(Mutex::new(file)) })
    }

    /// Copies all that a reader gives.
    pub fn receive(reader: impl Read) -> io::Result<Blob> {
        let mut spooled = tempfile::spooled_tempfile(IN_MEMORY_BYTES as usize);
        if io::copy(&mut reader.take(FILE_BYTES + 1), &mut spooled)? > FILE_BYTES {
            return Err(plan::disk::too_large(FILE_BYTES));
        }
        match spooled.into_inner() {
            tempfile::SpooledData::InMemory(cursor) => Ok(cursor.into_inner().into()),
            tempfile::SpooledData::OnDisk(file) => Blob::of_file(file),
        }
    }

    pub fn content(&self) -> Content {
        self.content
    }

    pub fn bytes(&self) -> io::Result<Cow<'_, [u8]>> {
        self.bytes_after(0)
    }

    /// Its last few lines. Whatever cannot be read is left out of the message that this is for.
    pub fn tail(&self) -> Cow<'_, [u8]> {
        self.bytes_after(self.content.size.saturating_sub(TAIL_BYTES as u64)).unwrap_or_default()
    }

    pub fn copy(&self, to: &mut impl Write) -> io::Result<()> {
        match &self.place {
            Place::Memory(bytes) => to.write_all(bytes),
            Place::Disk(file) => {
                let mut file = lock(file);
                file.rewind()?;
                io::copy(&mut (&*file).take(self.content.size), to).map(drop)
            }
        }
    }

    fn bytes_after(&self, offset: u64) -> io::Result<Cow<'_, [u8]>> {
        match &self.place {
            Place::Memory(bytes) => Ok(bytes[offset as usize..].into()),
            Place::Disk(file) => {
                let (mut file, mut bytes) =
                    (lock(file), vec![0; (self.content.size - offset) as usize]);
                file.seek(SeekFrom::Start(offset))?;
                file.read_exact(&mut bytes)?;
                Ok(bytes.into())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blob_is_the_same_in_memory_and_on_disk() {
        for size in [0, 10, IN_MEMORY_BYTES + 5] {
            let bytes: Vec<_> = (0..size).map(|index| (index % 251) as u8).collect();
            let (blob, mut copy) = (Blob::receive(&bytes[..]).unwrap(), Vec::new());
            blob.copy(&mut copy).unwrap();
            assert_eq!(blob.content(), Content { digest: Digest::of(&bytes), size });
            assert!(
                copy == bytes && *blob.bytes().unwrap() == bytes && bytes.ends_with(&blob.tail())
            );
        }
    }
}
