//! A store in an S3 bucket, for a role that may only get and put objects.

use super::upload::{StallWatch, in_pieces};
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::path::Path as ObjectPath;
use object_store::{ClientConfigKey, ObjectStoreExt, RetryConfig};
use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

pub struct Bucket {
    reader: AmazonS3,
    writer: AmazonS3,
    prefix: String,
    runtime: tokio::runtime::Runtime,
    /// A refusal has been taken for a miss, and nothing has been read that would bear that out.
    is_in_doubt: AtomicBool,
    has_read: AtomicBool,
}

/// Why S3 did not do as it was asked. Its own reply is never shown, since it can repeat the credentials.
#[derive(Debug, PartialEq, thiserror::Error)]
enum Refusal {
    #[error("there is no such object")]
    NoSuchKey,
    #[error("there is no such bucket; check its name and AWS_REGION")]
    NoSuchBucket,
    #[error("access is denied; the role needs s3:GetObject, and to write also s3:PutObject")]
    NotAllowed,
    #[error("access is denied; check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")]
    WrongKeys,
    #[error(
        "the server does not answer as S3 does; check AWS_ENDPOINT_URL, AWS_REGION and the credentials"
    )]
    Other,
}

impl Bucket {
    /// `address` is `BUCKET/PREFIX`.
    pub fn open(address: &str) -> Result<Self, super::RemoteError> {
        crate::backend::use_tls();
        let (bucket, prefix) = address.split_once('/').unwrap_or((address, ""));
        let retry = RetryConfig {
            max_retries: 2,
            retry_timeout: Duration::from_secs(5),
            ..RetryConfig::default()
        };
        // Only an endpoint that the user spelt with http:// uses it.
        let builder = AmazonS3Builder::from_env()
            .with_bucket_name(bucket)
            .with_allow_http(true)
            .with_retry(retry);
        // A download may take as long as it likes, while it keeps moving.
        let limits = [
            (ClientConfigKey::ConnectTimeout, "3s"),
            (ClientConfigKey::ReadTimeout, "10s"),
            (ClientConfigKey::Timeout, "1day"),
        ];
        let limited = limits.into_iter().fold(builder.clone(), |builder, (key, limit)| {
            builder.with_config(AmazonS3ConfigKey::Client(key), limit)
        });
        let reader = limited.build()?;
        let writer = builder
            .with_credentials(reader.credentials().clone())
            .with_http_connector(StallWatch)
            .build()?;
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        Ok(Bucket {
            reader,
            writer,
            prefix: prefix.into(),
            runtime,
            is_in_doubt: false.into(),
            has_read: false.into(),
        })
    }

    fn object(&self, path: &str) -> ObjectPath {
        format!("{}/{path}", self.prefix).into()
    }

    pub fn get(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        match self.download(path) {
            Ok(bytes) => Ok(bytes),
            Err(Refusal::NoSuchKey) => Ok(None),
            // That is S3's answer for a missing key, unless the role may list the bucket.
            Err(Refusal::NotAllowed) => {
                self.is_in_doubt.store(true, Relaxed);
                Ok(None)
            }
            Err(refusal) => Err(io::Error::other(refusal)),
        }
    }

    pub fn put(&self, path: &str, bytes: Vec<u8>) -> io::Result<()> {
        let uploaded = self.runtime.block_on(self.writer.put(&self.object(path), in_pieces(bytes)));
        uploaded.map_err(|error| io::Error::other(Refusal::from(error)))?;
        // A role that cannot read back what it has written would fill the bucket in vain.
        if self.is_in_doubt.swap(false, Relaxed) && !self.has_read.load(Relaxed) {
            self.download(path).map_err(io::Error::other)?;
        }
        Ok(())
    }

    /// `None` if it is larger than anything that we store.
    fn download(&self, path: &str) -> Result<Option<Vec<u8>>, Refusal> {
        self.runtime.block_on(async {
            let found = self.reader.get(&self.object(path)).await?;
            self.has_read.store(true, Relaxed);
            if found.meta.size > plan::limits::STORED_BYTES {
                return Ok(None);
            }
            Ok(Some(found.bytes().await?.into()))
        })
    }
}

impl From<object_store::Error> for Refusal {
    fn from(error: object_store::Error) -> Self {
        use object_store::Error::{NotFound, PermissionDenied, Unauthenticated};
        // The client hands on S3's error code only inside its message.
        let has_code = |code| error.to_string().contains(&format!("<Code>{code}</Code>"));
        match error {
            NotFound { .. } if has_code("NoSuchBucket") => Refusal::NoSuchBucket,
            NotFound { .. } => Refusal::NoSuchKey,
            PermissionDenied { .. } if has_code("AccessDenied") => Refusal::NotAllowed,
            PermissionDenied { .. } | Unauthenticated { .. } => Refusal::WrongKeys,
            _ => Refusal::Other,
        }
    }
}
