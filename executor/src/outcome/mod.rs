//! How a command ended, what it left, and the verdicts on it.

mod blob;
mod case;
mod difference;
mod ending;
mod event;
mod exit;
mod io_error;
mod verdict;

pub use blob::{Blob, Blobs};
pub use case::{
    CaseReport, CaseResult, Change, CheckFailure, CheckReport, CommandReport, Details, OutputReport,
};
pub use difference::{Category, Difference, DifferenceKind, Differences};
pub use ending::{Ending, Meaning};
pub use event::{Event, ReferenceChange, Remarks, SlotUse, TestedBuild};
pub use exit::{ExitStatus, Signal, last_words};
pub use io_error::{IoContext, IoError};
pub use verdict::{Breach, Curve, FailingPoint, Failure, Figure, Seen, Verdict};

use plan::text::one_of;
use plan::{Digest, Status};
use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub ending: Ending,
    /// A stop would have looked just the same, so it is never stored.
    pub may_be_a_stop: bool,
    /// Empty unless the command succeeded.
    pub outputs: Vec<Output>,
    /// Where the backend can see them.
    pub streams: Option<Streams>,
    /// Conversions that failed without failing the command. Shown on every run.
    pub warnings: Vec<String>,
    pub duration: Duration,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Output {
    pub name: String,
    pub filename: String,
    pub main: bool,
    pub content: Content,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Streams {
    pub stdout: Content,
    pub stderr: Content,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    pub digest: Digest,
    pub size: u64,
}

/// Why an outcome has no such output, and what it has instead.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum NoOutput {
    #[error("the command failed, so there is no output")]
    Failed,
    #[error("the command left no output")]
    None,
    #[error("the command left no output `{wanted}`; choose {others}")]
    NotNamed { wanted: String, others: String },
    #[error("the command left no main output; name one of {others}")]
    NoMain { others: String },
    #[error("several outputs fit; name one of {others}")]
    Several { others: String },
}

impl Outcome {
    pub fn new(ending: Ending) -> Self {
        Outcome {
            ending,
            may_be_a_stop: false,
            outputs: Vec::new(),
            streams: None,
            warnings: Vec::new(),
            duration: Duration::ZERO,
        }
    }

    pub fn succeeded(&self) -> bool {
        matches!(self.ending.meaning(), Meaning::Status(Status::Successful | Status::Warning))
    }

    /// Only a command that surely ended by itself says something lasting about its build.
    pub fn may_be_stored(&self) -> bool {
        matches!(self.ending.meaning(), Meaning::Status(_)) && !self.may_be_a_stop
    }

    /// Whether every check must say the same of both.
    pub fn agrees_with(&self, other: &Outcome) -> bool {
        (&self.ending, &self.outputs, self.streams)
            == (&other.ending, &other.outputs, other.streams)
    }

    /// The named output, or else the main one.
    pub fn output(&self, wanted: Option<&str>) -> Result<&Output, NoOutput> {
        if !self.succeeded() {
            return Err(NoOutput::Failed);
        }
        let is_exact = |output: &&Output| match wanted {
            Some(name) => name == output.name || name == output.filename,
            None => output.main,
        };
        let mut matches: Vec<_> = self.outputs.iter().filter(is_exact).collect();
        if let (true, Some(name)) = (matches.is_empty(), wanted) {
            let fits =
                |output: &&Output| plan::spec::names_output(name, &output.name, &output.filename);
            matches.extend(self.outputs.iter().filter(fits));
        }
        let others = || one_of(self.outputs.iter().map(|output| output.filename.as_str()));
        match (&matches[..], wanted) {
            ([only], _) => Ok(only),
            ([], _) if self.outputs.is_empty() => Err(NoOutput::None),
            ([], Some(name)) => Err(NoOutput::NotNamed { wanted: name.into(), others: others() }),
            ([], None) => Err(NoOutput::NoMain { others: others() }),
            ([_, _, ..], _) => Err(NoOutput::Several { others: others() }),
        }
    }

    pub fn last_words(&self) -> Option<Digest> {
        let Streams { stdout, stderr } = self.streams?;
        Some(last_words(stdout, stderr, |stream| stream.size == 0).digest)
    }

    /// Its outputs and the streams that are not empty, each under a plain name of its own.
    pub fn files(&self) -> Vec<(String, Digest)> {
        let streams = self
            .streams
            .iter()
            .flat_map(|streams| [("stdout.txt", streams.stdout), ("stderr.txt", streams.stderr)]);
        let outputs = self.outputs.iter().map(|output| (output.filename.as_str(), output.content));
        let mut files: Vec<(String, Digest)> = Vec::new();
        for (name, content) in outputs.chain(streams.filter(|(_, content)| content.size > 0)) {
            // Names come from suites and servers, so none is used as it is.
            let mut name = plan::disk::plain_name(name);
            while files.iter().any(|(other, _)| other.eq_ignore_ascii_case(&name)) {
                name.push('_');
            }
            files.push((name, content.digest));
        }
        files
    }

    pub fn contents(&self) -> impl Iterator<Item = Content> {
        let streams = self.streams.iter().flat_map(|streams| [streams.stdout, streams.stderr]);
        self.outputs.iter().map(|output| output.content).chain(streams)
    }
}

/// The files of a case that are wanted after the run.
pub struct Kept {
    /// Of its own command.
    pub outcome: Option<std::sync::Arc<Outcome>>,
    /// What else helps to debug it, by relative paths.
    pub workings: Vec<(std::path::PathBuf, Digest)>,
}

impl Kept {
    pub const INPUTS: &str = "inputs";
    pub const COMMAND: &str = "command.txt";
}

/// An outcome with the bytes that it names, apart from those that are an input's.
pub struct Produced {
    pub outcome: Outcome,
    pub blobs: Blobs,
}

impl Produced {
    pub fn new(ending: Ending) -> Self {
        Produced { outcome: Outcome::new(ending), blobs: Blobs::default() }
    }

    pub fn with_streams(mut self, stdout: Blob, stderr: Blob) -> Self {
        self.outcome.streams =
            Some(Streams { stdout: self.keep(stdout), stderr: self.keep(stderr) });
        self
    }

    pub fn add_output(&mut self, name: &str, filename: &str, main: bool, blob: Blob) {
        let content = self.keep(blob);
        self.outcome.outputs.push(Output {
            name: name.into(),
            filename: filename.into(),
            main,
            content,
        });
    }

    /// For a command that turns out not to have succeeded after all.
    pub fn overrule(&mut self, ending: Ending) {
        self.outcome.ending = ending;
        self.outcome.outputs.clear();
    }

    fn keep(&mut self, blob: Blob) -> Content {
        let content = blob.content();
        self.blobs.insert(content.digest, blob);
        content
    }
}

/// How much of the end of a stream is looked at, and shown.
pub const TAIL_BYTES: usize = 4000;

/// A message, followed by the last lines that a program printed if there are any.
pub fn with_tail(message: String, printed: &[u8]) -> String {
    match last_lines(printed) {
        none if none.is_empty() => message,
        last => format!("{message}\n{last}"),
    }
}

pub fn last_lines(printed: &[u8]) -> String {
    let end = String::from_utf8_lossy(&printed[printed.len().saturating_sub(TAIL_BYTES)..]);
    let lines: Vec<_> = end.trim_end().lines().collect();
    lines[lines.len().saturating_sub(20)..].join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(outputs: &[(&str, &str, bool)]) -> Outcome {
        let mut produced = Produced::new(Ending::Succeeded);
        for (name, filename, main) in outputs {
            produced.add_output(name, filename, *main, Vec::new().into());
        }
        produced.outcome
    }

    #[test]
    fn an_output_is_picked_by_its_name_before_its_stem() {
        let outcome = outcome(&[
            ("result", "log.cif", true),
            ("log", "a.txt", false),
            ("plot", "a.png", false),
        ]);
        let picked = |wanted| outcome.output(wanted).map(|output| output.filename.as_str());
        assert_eq!([picked(None), picked(Some("log"))], [Ok("log.cif"), Ok("a.txt")]);
        assert!(matches!(picked(Some("a")), Err(NoOutput::Several { .. })));
        assert!(matches!(picked(Some("b")), Err(NoOutput::NotNamed { .. })));
    }

    #[test]
    fn what_could_be_a_stop_is_never_stored() {
        assert!(outcome(&[]).may_be_stored());
        assert!(!Outcome { may_be_a_stop: true, ..outcome(&[]) }.may_be_stored());
    }
}
