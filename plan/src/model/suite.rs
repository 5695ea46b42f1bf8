//! Suites and their cases.

use super::{Action, Assertion, Check, Digest, Status, System, TextSource};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// All that has to be read to answer an unchanged suite from the cache.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Suite {
    pub path: String,
    pub case_names: Vec<String>,
    pub systems: Vec<System>,
    /// The blob that holds its [`Body`].
    pub body: Digest,
    /// The blob that holds its YAML, which the spans of its checks point into.
    pub source: Option<Digest>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Body {
    /// Each once, after those whose outputs it takes.
    pub actions: Vec<Action>,
    /// In the order of [`Suite::case_names`].
    pub cases: Vec<Case>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub description: Option<String>,
    pub preconditions: Vec<String>,
    pub tags: Vec<String>,
    pub work: Work,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Work {
    Run(Run),
    /// With the reason.
    Skip(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// The steps that `call` depends on, by id, each after those that it needs.
    pub steps: Vec<(String, Call)>,
    pub call: Call,
    pub checks: Vec<Check>,
}

/// An action, and the terms on which one case wants it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub action: Digest,
    pub timeout: Duration,
    pub cache: bool,
}

impl Call {
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

    /// Above zero, and short enough that a deadline can be computed from it.
    pub fn timeout(seconds: f64) -> Option<Duration> {
        const YEAR: f64 = 365.0 * 86_400.0;
        (1e-9..=YEAR).contains(&seconds).then(|| Duration::from_secs_f64(seconds))
    }
}

impl Case {
    pub fn run(&self) -> Option<&Run> {
        match &self.work {
            Work::Run(run) => Some(run),
            Work::Skip(_) => None,
        }
    }
}

impl Run {
    /// Whether a failed command can pass it, or be reused for it.
    pub fn expects_failure(&self) -> bool {
        let foresees = |check: &Check| {
            matches!(
                check.assertion,
                Assertion::Status(Status::Failed) | Assertion::Text(TextSource::Error, _)
            )
        };
        self.checks.iter().any(foresees)
    }
    /// Its steps with their ids, and then its own call.
    pub fn calls(&self) -> impl Iterator<Item = (Option<&str>, &Call)> {
        self.steps.iter().map(|(id, call)| (Some(id.as_str()), call)).chain([(None, &self.call)])
    }
}
