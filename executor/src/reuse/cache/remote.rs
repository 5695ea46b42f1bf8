//! The cache that machines share, in a folder or on S3. If it cannot be reached, the run goes
//! on without it and warns once.

use super::bucket::Bucket;
use super::folder::Folder;
use std::io::{self, Write};
use std::sync::OnceLock;

#[derive(Clone)]
pub struct Remote {
    /// `s3://bucket/prefix`, `file:///folder`, or a folder.
    pub location: String,
    pub writable: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum RemoteError {
    #[error(
        "--remote-cache takes s3://BUCKET/PREFIX, file:///FOLDER or a folder; an S3 server's own address goes in AWS_ENDPOINT_URL"
    )]
    Location,
    #[error("--remote-cache: {0}")]
    Client(#[from] object_store::Error),
    #[error("--remote-cache: {0}")]
    Threads(#[from] io::Error),
}

pub struct RemoteStore {
    store: Store,
    writable: bool,
    read_failure: OnceLock<io::Error>,
    write_failure: OnceLock<io::Error>,
}

enum Store {
    Folder(Folder),
    Bucket(Box<Bucket>),
}

impl RemoteStore {
    pub fn open(Remote { location, writable }: &Remote) -> Result<Self, RemoteError> {
        let read_failure = OnceLock::new();
        let folder = |root: std::path::PathBuf| {
            if !writable && !root.is_dir() {
                read_failure.get_or_init(|| {
                    io::Error::other(format!("there is no folder {}", root.display()))
                });
            }
            Store::Folder(Folder::new(root, *writable))
        };
        let store = match location.split_once("://") {
            None => folder(location.into()),
            Some(("file", _)) => folder(
                reqwest::Url::parse(location)
                    .ok()
                    .and_then(|url| url.to_file_path().ok())
                    .ok_or(RemoteError::Location)?,
            ),
            Some(("s3", rest)) if !rest.contains('@') => Store::Bucket(Bucket::open(rest)?.into()),
            Some(_) => return Err(RemoteError::Location),
        };
        Ok(RemoteStore { store, writable: *writable, read_failure, write_failure: OnceLock::new() })
    }

    pub fn is_writable(&self) -> bool {
        self.writable && self.write_failure.get().or(self.read_failure.get()).is_none()
    }

    pub fn get(&self, path: &str) -> Option<Vec<u8>> {
        if self.read_failure.get().is_some() {
            return None;
        }
        let found = match &self.store {
            Store::Folder(folder) => folder.get(path),
            Store::Bucket(bucket) => bucket.get(path),
        };
        tracing::debug!(path, found = ?found.as_ref().map(Option::is_some), "asked the remote cache");
        found.map_err(|error| self.read_failure.set(error)).ok()?
    }

    pub fn put(&self, path: &str, bytes: Vec<u8>) {
        if !self.is_writable() {
            return;
        }
        let written = match &self.store {
            Store::Folder(folder) => folder.put(path, |file| file.write_all(&bytes)),
            Store::Bucket(bucket) => bucket.put(path, bytes),
        };
        if let Err(error) = written {
            self.write_failure.get_or_init(|| error);
        }
    }

    pub fn outage(&self) -> Option<String> {
        let unreadable = self.read_failure.get().map(|cause| {
            format!("the remote cache cannot be read, so it counts as empty: {cause}")
        });
        unreadable.or(self.write_failure.get().map(|cause| {
            format!("the remote cache cannot be written, so results are not shared: {cause}")
        }))
    }
}
