//! The cache that machines share, in a folder or on S3. An outage is misses and one warning.

use super::folder::Folder;
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::path::Path as ObjectPath;
use object_store::{ClientConfigKey, ObjectStoreExt, RetryConfig};
use std::io::{self, Write};
use std::sync::OnceLock;
use std::time::Duration;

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
    Bucket(Bucket),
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
            Some(("s3", rest)) if !rest.contains('@') => Store::Bucket(Bucket::open(rest)?),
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

struct Bucket {
    client: AmazonS3,
    prefix: String,
    runtime: tokio::runtime::Runtime,
}

impl Bucket {
    fn open(address: &str) -> Result<Self, RemoteError> {
        crate::backend::use_tls();
        let (bucket, prefix) = address.split_once('/').unwrap_or((address, ""));
        let client = AmazonS3Builder::from_env()
            .with_bucket_name(bucket)
            // Only an endpoint that the user spelt with http:// uses it.
            .with_allow_http(true)
            .with_config(AmazonS3ConfigKey::Client(ClientConfigKey::ConnectTimeout), "3s")
            .with_config(AmazonS3ConfigKey::Client(ClientConfigKey::ReadTimeout), "10s")
            .with_retry(RetryConfig {
                max_retries: 2,
                retry_timeout: Duration::from_secs(5),
                ..RetryConfig::default()
            })
            .build()?;
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        Ok(Bucket { client, prefix: prefix.into(), runtime })
    }

    fn object(&self, path: &str) -> ObjectPath {
        format!("{}/{path}", self.prefix).into()
    }

    fn get(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        self.runtime.block_on(async {
            match self.client.get(&self.object(path)).await {
                Err(object_store::Error::NotFound { .. }) => Ok(None),
                Ok(found) if found.meta.size > plan::limits::STORED_BYTES => Ok(None),
                found => Ok(Some(found.map_err(brief)?.bytes().await.map_err(brief)?.into())),
            }
        })
    }

    fn put(&self, path: &str, bytes: Vec<u8>) -> io::Result<()> {
        self.runtime
            .block_on(self.client.put(&self.object(path), bytes.into()))
            .map(drop)
            .map_err(brief)
    }
}

/// The client's own message holds the server's reply, which can repeat the credentials.
fn brief(error: object_store::Error) -> io::Error {
    use object_store::Error::{NotFound, PermissionDenied, Unauthenticated};
    io::Error::other(match error {
        PermissionDenied { .. } | Unauthenticated { .. } => {
            "access is denied; check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        }
        NotFound { .. } => "there is no such bucket",
        _ => {
            "the server does not answer as S3 does; check AWS_ENDPOINT_URL, AWS_REGION and the credentials"
        }
    })
}
