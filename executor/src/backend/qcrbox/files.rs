//! Files on the server: each input is uploaded once per run, and nothing is left behind.

use super::api::{DataFile, Datasets};
use super::connection::{Connection, PATIENCE, Purpose, SHORT_TIMEOUT, retry};
use super::http::Failure;
use crate::backend::{Job, RunError};
use crate::outcome::{IoContext, Produced};
use foldhash::HashMap;
use plan::spec::Command;
use plan::sync::lock;
use plan::{Digest, Source};
use reqwest::Method;
use reqwest::blocking::multipart::{Form, Part};
use std::io::Seek;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

const TRANSFER_TIMEOUT: Duration = Duration::from_secs(300);
/// A larger upload is sent from a temporary file.
const IN_MEMORY_BYTES: u64 = 16 << 20;

/// A data file's id. Locked while it is being uploaded, so that a second job waits for the first.
type Upload = Arc<Mutex<Option<String>>>;

pub struct Files {
    connection: Arc<Connection>,
    uploads: Mutex<HashMap<(Digest, String), Upload>>,
    /// To be deleted at the end. Only ids that the server gave us get here.
    datasets: Mutex<Vec<String>>,
}

#[derive(Debug, thiserror::Error)]
enum UploadError {
    #[error(
        "`{filename}` has {size} bytes, which is over the upload limit of the server or its proxy (HTTP 413); raise that, or use a smaller file or `backend: local`"
    )]
    TooLarge { filename: String, size: u64 },
    #[error("the server took `{0}` but gave no id for it")]
    NoId(String),
}

impl Files {
    pub fn new(connection: Arc<Connection>) -> Self {
        Files { connection, uploads: Mutex::default(), datasets: Mutex::default() }
    }

    /// Returns the id of the data file.
    pub fn upload(&self, filename: &str, source: &Source, job: &Job) -> Result<String, RunError> {
        let content = job.content(source);
        let upload =
            lock(&self.uploads).entry((content.digest, filename.into())).or_default().clone();
        let mut upload = lock(&upload);
        if let Some(id) = &*upload {
            return Ok(id.clone());
        }
        job.stop.check()?;
        let attempt = || match part(filename, source, job) {
            Ok(part) => self.send(filename, part).map(Ok),
            Err(error) => Ok(Err(error)),
        };
        let too_large = UploadError::TooLarge { filename: filename.into(), size: content.size };
        let reply = self.connection.persist(Purpose::Upload, PATIENCE, attempt)??;
        let datasets = reply.ok_or(RunError::other(too_large))?.datasets;
        lock(&self.datasets)
            .extend(datasets.iter().map(|dataset| dataset.qcrbox_dataset_id.clone()));
        let file = datasets.into_iter().flat_map(|dataset| dataset.data_files.into_values()).next();
        let file = file.ok_or_else(|| RunError::other(UploadError::NoId(filename.into())))?;
        Ok(upload.insert(file.qcrbox_file_id).clone())
    }

    /// `None` if it is refused as too large.
    fn send(&self, filename: &str, part: Part) -> Result<Option<Datasets>, Failure> {
        let client = &self.connection.client;
        let form = Form::new().part("file", part.file_name(filename.to_owned()));
        match client
            .payload(client.request(Method::POST, &["datasets"], TRANSFER_TIMEOUT).multipart(form))
        {
            Err(Failure::Refused { status: 413, .. }) => Ok(None),
            Err(failure) if failure.may_have_taken_effect() => {
                self.connection.warn(format!(
                    "the reply to an upload of `{filename}` was lost, so {} may hold an orphan copy of it",
                    client.label
                ));
                Err(failure)
            }
            reply => reply.map(Some),
        }
    }

    /// File by file, since the zip of a dataset does not say which one is the result.
    pub fn download(
        &self,
        dataset: &str,
        command: &Command,
        produced: &mut Produced,
    ) -> Result<(), RunError> {
        let client = &self.connection.client;
        let list = || client.get::<Datasets>(&["datasets", dataset], SHORT_TIMEOUT);
        let datasets = self.connection.persist(Purpose::ListOutput, PATIENCE, list)?.datasets;
        for file in datasets.into_iter().flat_map(|dataset| dataset.data_files.into_values()) {
            let DataFile { qcrbox_file_id: id, filename, kind } = file;
            let fetch = || {
                client.file(client.request(
                    Method::GET,
                    &["data-files", &id, "download"],
                    TRANSFER_TIMEOUT,
                ))
            };
            let blob = self.connection.persist(Purpose::Download, PATIENCE, fetch)?;
            let declared = match kind {
                None => command.main_output_name(),
                Some(_) => {
                    let mut artifacts = command.outputs.iter();
                    let same = artifacts
                        .find(|output| output.filename.rsplit('/').next() == Some(&filename));
                    same.map(|output| output.name.as_str())
                }
            };
            produced.add_output(declared.unwrap_or(&filename), &filename, kind.is_none(), blob);
        }
        Ok(())
    }

    /// Deletes a dataset now, or else at the end.
    pub fn discard(&self, dataset: &str) {
        if !self.connection.is_up() || self.delete(dataset).is_err() {
            lock(&self.datasets).push(dataset.into());
        }
    }

    fn delete(&self, dataset: &str) -> Result<(), Failure> {
        let timeout = if self.connection.is_up() { SHORT_TIMEOUT } else { Duration::from_secs(1) };
        let (client, path) = (&self.connection.client, ["datasets", dataset]);
        // Deleting what is gone gives 500, as it does after a delete whose reply was lost.
        let is_gone =
            || client.get::<Datasets>(&path, timeout).is_err_and(|failure| failure.is_not_found());
        client
            .delete(&path, timeout)
            .or_else(|failure| if is_gone() { Ok(()) } else { Err(failure) })
    }

    pub fn delete_all(&self) {
        let mut patience = if self.connection.is_up() { PATIENCE } else { Duration::ZERO };
        let (mut left, mut failures_in_a_row) = (Vec::new(), 0);
        for dataset in std::mem::take(&mut *lock(&self.datasets)) {
            if failures_in_a_row < 3 && retry(patience, 1, || self.delete(&dataset)).is_ok() {
                failures_in_a_row = 0;
            } else {
                (failures_in_a_row, patience) = (failures_in_a_row + 1, patience / 4);
                left.push(dataset);
            }
        }
        if !left.is_empty() {
            let label = &self.connection.client.label;
            self.connection.warn(format!(
                "these datasets could not be deleted from {label}: {}",
                left.join(", ")
            ));
        }
    }
}

fn part(filename: &str, source: &Source, job: &Job) -> Result<Part, RunError> {
    let size = job.content(source).size;
    if size <= IN_MEMORY_BYTES {
        let mut bytes = Vec::with_capacity(size as usize);
        job.copy_input(source, &mut bytes, Path::new(filename))?;
        return Ok(Part::bytes(bytes));
    }
    let copy = crate::process::temp::file()?;
    job.copy_input(source, &mut copy.as_file(), copy.path())?;
    copy.as_file().rewind().cannot("read", copy.path().display())?;
    Ok(Part::reader_with_length(copy, size))
}
