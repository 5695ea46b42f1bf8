//! Suites and their cases.

use super::{Action, Check, Digest, System};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Duration;

/// All that has to be read to answer an unchanged suite from the cache.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Suite {
    pub path: String,
    /// Where a CI service would call it otherwise.
    pub repository_path: Option<String>,
    pub case_names: Vec<String>,
    pub systems: Vec<System>,
    /// The blob that holds its [`Body`].
    pub body: Digest,
    /// The blob that holds its YAML, which the spans of its checks point into.
    pub source: Option<Digest>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Body {
    /// Each once, after those whose outputs it takes.
    pub actions: Vec<Action>,
    /// In the order of [`Suite::case_names`].
    pub cases: Vec<Case>,
}

/// The cases of a matrix share their notes, steps and checks wherever those are equal.
#[derive(Debug, Clone, PartialEq)]
pub struct Case {
    pub notes: Option<Arc<Notes>>,
    pub tags: Vec<String>,
    /// The reason why it is expected to fail.
    pub known_failure: Option<String>,
    pub work: Work,
}

/// What the author wrote for people.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Notes {
    pub description: Option<String>,
    pub preconditions: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Work {
    Run(Run),
    /// With the reason.
    Skip(String),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    /// The steps that `call` depends on, each after those that it needs.
    pub steps: Vec<Arc<Step>>,
    /// Where it opts out of the cache, so do the steps.
    pub call: Call,
    pub checks: Vec<Arc<Check>>,
    /// These have none of their own.
    pub follow_ups: Vec<FollowUp>,
}

/// Checks that take an action of their own, which has the case's command among its steps.
#[derive(Debug, Clone, PartialEq)]
pub struct FollowUp {
    /// How messages refer to it. `None` if its action only brings files together.
    pub label: Option<String>,
    pub run: Run,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub id: String,
    pub call: Call,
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
    pub fn parts(&self) -> impl Iterator<Item = &Run> {
        self.run().into_iter().flat_map(Run::parts)
    }

    pub fn run(&self) -> Option<&Run> {
        match &self.work {
            Work::Run(run) => Some(run),
            Work::Skip(_) => None,
        }
    }
}

impl Step {
    /// The id that a case's own command has among the steps of a follow-up.
    pub const CASE: &str = "(case)";
}

impl Notes {
    /// `None` if there is nothing to say.
    pub fn shared(description: Option<String>, preconditions: Vec<String>) -> Option<Arc<Notes>> {
        let is_empty = description.is_none() && preconditions.is_empty();
        (!is_empty).then(|| Arc::new(Notes { description, preconditions }))
    }
}

impl Run {
    /// Itself, and then those of its follow-ups.
    pub fn parts(&self) -> impl Iterator<Item = &Run> {
        [self].into_iter().chain(self.follow_ups.iter().map(|follow_up| &follow_up.run))
    }

    pub fn all_checks(&self) -> impl Iterator<Item = &Arc<Check>> {
        self.parts().flat_map(|part| &part.checks)
    }

    /// Whether a failed command can pass it, or be reused for it.
    pub fn expects_failure(&self) -> bool {
        self.checks.iter().any(|check| check.assertion.expects_failure())
    }

    /// Its steps with their ids, and then its own call.
    pub fn calls(&self) -> impl Iterator<Item = (Option<&str>, &Call)> {
        let steps = self.steps.iter().map(|step| (Some(step.id.as_str()), &step.call));
        steps.chain([(None, &self.call)])
    }
}
