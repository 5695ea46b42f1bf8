//! What can happen to an action. Only a completed one can pass a check or enter the cache.

use foldhash::HashMap;
use plan::{Digest, Status};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// Stored in the cache, so its fields are part of the cache's format.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Outcome {
    pub status: Status,
    /// Empty if the command failed.
    pub outputs: Vec<Output>,
    /// Standard output and error, where the backend can see them.
    pub streams: Option<[Digest; 2]>,
    pub error: Option<String>,
    /// Things that went wrong without failing the command. Shown on every run.
    pub warnings: Vec<String>,
    pub duration: Duration,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Output {
    pub name: String,
    pub filename: String,
    pub main: bool,
    pub digest: Digest,
}

pub type Blobs = HashMap<Digest, Vec<u8>>;

/// An outcome with the bytes that it names.
pub struct Completed {
    pub outcome: Outcome,
    pub blobs: Blobs,
    /// The container that ran it.
    pub inbox: Option<String>,
}

#[derive(Debug)]
pub enum Trouble {
    /// Nothing was started. Try again later, or elsewhere.
    Busy,
    /// This site can run nothing more. Another may take the action.
    Unavailable(String),
    Error(String),
    Cancelled,
}

impl From<std::io::Error> for Trouble {
    fn from(error: std::io::Error) -> Self {
        Trouble::Error(format!("cannot use the temporary folder: {error}"))
    }
}

impl Outcome {
    /// The named output, or else the main one. The error says what there is instead.
    pub fn output(&self, wanted: Option<&str>) -> Result<&Output, String> {
        if self.status == Status::Failed {
            return Err("the command failed, so there is no output".into());
        }
        let exact = |output: &&Output| {
            wanted.map_or(output.main, |name| name == output.name || name == output.filename)
        };
        let loose = |output: &&Output| {
            wanted
                .is_some_and(|name| plan::spec::names_output(name, &output.name, &output.filename))
        };
        let mut matches: Vec<_> = self.outputs.iter().filter(exact).collect();
        if matches.is_empty() {
            matches.extend(self.outputs.iter().filter(loose));
        }
        let names =
            || plan::text::one_of(self.outputs.iter().map(|output| output.filename.as_str()));
        match (&matches[..], wanted) {
            ([only], _) => Ok(only),
            _ if self.outputs.is_empty() => Err("the command left no output".into()),
            ([], Some(name)) => {
                Err(format!("the command left no output `{name}`; choose {}", names()))
            }
            ([], None) => Err(format!("the command left no main output; name one of {}", names())),
            _ => Err(format!("several outputs fit; name one of {}", names())),
        }
    }

    /// The stream that says what went wrong: standard error, unless that is empty.
    pub fn last_words(&self) -> Option<Digest> {
        self.streams.map(|[stdout, stderr]| if stderr == Digest::of(b"") { stdout } else { stderr })
    }

    pub fn digests(&self) -> impl Iterator<Item = Digest> {
        self.outputs.iter().map(|output| output.digest).chain(self.streams.into_iter().flatten())
    }
}

impl Completed {
    pub fn new(status: Status) -> Self {
        let outcome = Outcome {
            status,
            outputs: Vec::new(),
            streams: None,
            error: None,
            warnings: Vec::new(),
            duration: Duration::ZERO,
        };
        Completed { outcome, blobs: Blobs::default(), inbox: None }
    }

    pub fn ended(error: Option<String>) -> Self {
        let mut completed = Completed::new(Status::Successful);
        error.into_iter().for_each(|error| completed.fail(error));
        completed
    }

    pub fn fail(&mut self, error: String) {
        (self.outcome.status, self.outcome.error) = (Status::Failed, Some(error));
        self.outcome.outputs.clear();
    }

    pub fn succeeded(&self) -> bool {
        self.outcome.status != Status::Failed
    }

    pub fn with_streams(mut self, streams: [Vec<u8>; 2]) -> Self {
        self.outcome.streams = Some(streams.map(|bytes| self.keep(bytes)));
        self
    }

    pub fn add_output(&mut self, name: &str, filename: &str, main: bool, bytes: Vec<u8>) {
        let digest = self.keep(bytes);
        self.outcome.outputs.push(Output {
            name: name.into(),
            filename: filename.into(),
            main,
            digest,
        });
    }

    fn keep(&mut self, bytes: Vec<u8>) -> Digest {
        let digest = Digest::of(&bytes);
        self.blobs.insert(digest, bytes);
        digest
    }
}

/// The last lines of what a program printed.
fn tail(printed: &[u8]) -> String {
    let end = String::from_utf8_lossy(&printed[printed.len().saturating_sub(4000)..]);
    let lines: Vec<_> = end.trim_end().lines().collect();
    lines[lines.len().saturating_sub(20)..].join("\n")
}

/// A message, followed by the last lines that a program printed if there are any.
pub fn with_tail(message: String, printed: &[u8]) -> String {
    match tail(printed) {
        nothing if nothing.is_empty() => message,
        lines => format!("{message}\n{lines}"),
    }
}
