//! Files on the server: each input is uploaded once per run, and nothing is left behind.

use super::api::{DataFile, Datasets};
use super::http::Failure;
use super::stack::{PATIENCE, SHORT_TIMEOUT, Stack, lock, retry};
use crate::backend::Job;
use crate::outcome::{Completed, Trouble};
use foldhash::HashMap;
use plan::spec::Command;
use plan::{Digest, Source};
use reqwest::Method;
use reqwest::blocking::multipart::{Form, Part};
use std::sync::{Arc, Mutex};
use std::time::Duration;

const UPLOAD_TIMEOUT: Duration = Duration::from_secs(120);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(300);

/// A data file's id. Locked while it is being uploaded, so that a second job waits for the first.
type Upload = Arc<Mutex<Option<String>>>;

#[derive(Default)]
pub struct Holdings {
    uploads: HashMap<(Digest, String), Upload>,
    /// To be deleted at the end. Only ids that the server gave us get here.
    datasets: Vec<String>,
    notes: Vec<String>,
}

impl Stack {
    /// Returns the id of the data file.
    pub fn upload(&self, filename: &str, source: &Source, job: &Job) -> Result<String, Trouble> {
        let upload = lock(&self.holdings)
            .uploads
            .entry((job.host.digest(source), filename.into()))
            .or_default()
            .clone();
        let mut upload = lock(&upload);
        if let Some(id) = &*upload {
            return Ok(id.clone());
        }
        job.stop.check()?;
        let bytes = job.host.read(source)?;
        let too_large = || {
            Trouble::Error(format!(
                "`{filename}` has {} bytes, which is over the upload limit of the server or its proxy (HTTP 413); raise that, or use a smaller file or `backend: local`",
                bytes.len()
            ))
        };
        let attempt = || {
            let form =
                Form::new().part("file", Part::bytes(bytes.clone()).file_name(filename.to_owned()));
            match self.client.payload::<Datasets>(
                self.client.request(Method::POST, &["datasets"], UPLOAD_TIMEOUT).multipart(form),
            ) {
                Err(Failure::Refused { status: 413, .. }) => Ok(None),
                Err(failure)
                    if failure.is_transient() && !matches!(failure, Failure::Unreached(_)) =>
                {
                    self.note(format!("the reply to an upload of `{filename}` was lost, so {} may hold an orphan copy of it", self.client.label));
                    Err(failure)
                }
                reply => reply.map(Some),
            }
        };
        let datasets =
            self.persist("upload a file", PATIENCE, attempt)?.ok_or_else(too_large)?.datasets;
        lock(&self.holdings)
            .datasets
            .extend(datasets.iter().map(|dataset| dataset.qcrbox_dataset_id.clone()));
        let file = datasets.into_iter().flat_map(|dataset| dataset.data_files.into_values()).next();
        let file = file.ok_or_else(|| {
            Trouble::Error(format!("the server took `{filename}` but gave no id for it"))
        })?;
        Ok(upload.insert(file.qcrbox_file_id).clone())
    }

    /// File by file, since the zip of a dataset does not say which one is the result.
    pub fn download(
        &self,
        dataset: &str,
        command: &Command,
        completed: &mut Completed,
    ) -> Result<(), Trouble> {
        let listed: Datasets = self.persist("list an output", PATIENCE, || {
            self.client.get(&["datasets", dataset], SHORT_TIMEOUT)
        })?;
        for DataFile { qcrbox_file_id: id, filename, kind } in
            listed.datasets.into_iter().flat_map(|dataset| dataset.data_files.into_values())
        {
            let request = || {
                self.client.request(Method::GET, &["data-files", &id, "download"], DOWNLOAD_TIMEOUT)
            };
            let bytes = self.persist("download an output", PATIENCE, || {
                self.client.body(request(), "application/octet-stream")
            })?;
            let declared = match kind {
                None => command.main_output_name(),
                Some(_) => command
                    .outputs
                    .iter()
                    .find(|output| output.filename.rsplit('/').next() == Some(&filename))
                    .map(|output| output.name.as_str()),
            };
            completed.add_output(declared.unwrap_or(&filename), &filename, kind.is_none(), bytes);
        }
        Ok(())
    }

    /// Deletes a dataset now, or else at the end.
    pub fn discard(&self, dataset: &str) {
        if self.is_down().is_err() || self.delete(dataset).is_err() {
            lock(&self.holdings).datasets.push(dataset.into());
        }
    }

    fn delete(&self, dataset: &str) -> Result<(), Failure> {
        let timeout = if self.is_down().is_ok() { SHORT_TIMEOUT } else { Duration::from_secs(1) };
        let path = ["datasets", dataset];
        match self
            .client
            .body(self.client.request(Method::DELETE, &path, timeout), "application/json")
        {
            // Deleting what is gone gives 500, as it does after a delete whose reply was lost.
            Err(_)
                if self
                    .client
                    .get::<Datasets>(&path, timeout)
                    .is_err_and(|failure| failure.is_not_found()) =>
            {
                Ok(())
            }
            reply => reply.map(drop),
        }
    }

    pub fn note(&self, note: String) {
        lock(&self.holdings).notes.push(note);
    }

    pub fn clean_up(&self) -> Vec<String> {
        self.settle_doubts();
        let Holdings { mut datasets, mut notes, .. } = std::mem::take(&mut *lock(&self.holdings));
        let mut patience = if self.is_down().is_ok() { PATIENCE } else { Duration::ZERO };
        let mut failures_in_a_row = 0;
        datasets.retain(|dataset| {
            let is_left =
                failures_in_a_row >= 3 || retry(patience, 1, || self.delete(dataset)).is_err();
            failures_in_a_row = if is_left { failures_in_a_row + 1 } else { 0 };
            patience = if is_left { patience / 4 } else { patience };
            is_left
        });
        if !datasets.is_empty() {
            notes.push(format!(
                "these datasets could not be deleted from {}: {}",
                self.client.label,
                datasets.join(", ")
            ));
        }
        notes.sort();
        notes.dedup();
        notes
    }
}
