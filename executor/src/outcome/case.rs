//! The result of one case.

use super::Figure;
use plan::finding::Excerpt;
use serde::{Deserialize, Serialize};
use std::sync::{Arc, LazyLock};

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CaseResult {
    Passed,
    Skipped,
    KnownFailure,
    Blocked,
    Error,
    Failed,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CaseReport {
    pub suite: Arc<str>,
    pub name: String,
    pub result: CaseResult,
    pub cached: bool,
    pub seconds: f64,
    pub message: Option<String>,
    /// Cases that share a check and an outcome share its report too.
    pub checks: Vec<Arc<CheckReport>>,
    /// Only where a report file is written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<Arc<CommandReport>>,
    /// Its place in the plan.
    pub index: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<Box<Details>>,
}

/// What most cases do not have.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Given for a case that could not run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub preconditions: Vec<String>,
    /// Why its actions ran, for `--explain`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub why: Vec<String>,
    /// Each id with its command.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<(String, String)>,
    /// What its passing checks have to say.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// It is skipped for a tag that the test machine does not support.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unsupported: bool,
    /// The reason that its suite gives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known_failure: Option<String>,
    /// How it stands against `--baseline`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    /// Some check could not be answered, though another may have failed.
    #[serde(skip)]
    pub has_error: bool,
    /// The run ended before this case did.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cancelled: bool,
    /// A dry run found that it has to run. Such a run writes no report.
    #[serde(skip)]
    pub would_run: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// Or new, and not passing.
    Worse,
    Mended,
    /// It passed, and is no longer run.
    Skipped,
}

/// What a case's command was, and what it left.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct CommandReport {
    /// The application with its version, and the command.
    pub name: String,
    pub arguments: Vec<(String, String)>,
    /// When it ran, which for a cached case was earlier.
    pub seconds: f64,
    pub outputs: Vec<OutputReport>,
    /// The last lines of each.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub stdout: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub stderr: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OutputReport {
    pub name: String,
    pub is_main: bool,
    pub digest: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct CheckReport {
    pub passed: bool,
    pub message: String,
    /// The value that a passing check saw.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seen: Option<String>,
    /// It failed only because the command did, which its case says already.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_moot: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Box<CheckFailure>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct CheckFailure {
    /// What the check says, as its message would if it passed. Reports of format 1 have none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub claim: String,
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub help: Option<String>,
    pub source: Option<Excerpt>,
    pub figure: Option<Figure>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scene: Option<crystal::scene::Scene>,
    /// The `name` and `row` of a single fault, as they would stand in a table of several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<[String; 2]>,
    /// It stands for the checks that a command or a step kept from being reached.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unreached: bool,
    /// It is that of a random sample.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_random: bool,
    #[serde(skip)]
    pub may_be_chance: bool,
}

impl CheckReport {
    /// What it says, whether that held or not.
    pub fn claim(&self) -> &str {
        self.failure.as_ref().map_or(&self.message, |failure| &failure.claim)
    }
}

impl CaseResult {
    pub fn word(self) -> &'static str {
        match self {
            CaseResult::Passed => "passed",
            CaseResult::Skipped => "skipped",
            CaseResult::KnownFailure => "known failure",
            CaseResult::Blocked => "blocked",
            CaseResult::Error => "error",
            CaseResult::Failed => "failed",
        }
    }

    /// Whether it keeps a run from being green.
    pub fn is_red(self) -> bool {
        match self {
            CaseResult::Passed | CaseResult::Skipped | CaseResult::KnownFailure => false,
            CaseResult::Blocked | CaseResult::Error | CaseResult::Failed => true,
        }
    }
}

impl CaseReport {
    pub fn new(suite: Arc<str>, name: String, index: usize, result: CaseResult) -> Self {
        let (cached, seconds) = (false, 0.0);
        CaseReport {
            suite,
            name,
            result,
            cached,
            seconds,
            message: None,
            checks: Vec::new(),
            command: None,
            index,
            details: None,
        }
    }

    pub fn details(&self) -> &Details {
        static NONE: LazyLock<Details> = LazyLock::new(Details::default);
        self.details.as_deref().unwrap_or(&NONE)
    }

    pub fn details_mut(&mut self) -> &mut Details {
        self.details.get_or_insert_default()
    }

    /// For a case that its suite expects to fail. An error is never excused.
    pub fn expect_failure(&mut self, reason: &str) {
        self.details_mut().known_failure = Some(reason.into());
        match self.result {
            CaseResult::Failed if self.details().has_error => self.result = CaseResult::Error,
            CaseResult::Failed => self.result = CaseResult::KnownFailure,
            CaseResult::Passed => {
                self.result = CaseResult::Failed;
                self.message =
                    Some(format!("it passes now, so remove its `known_failure`: {reason}"));
            }
            CaseResult::Skipped
            | CaseResult::KnownFailure
            | CaseResult::Blocked
            | CaseResult::Error => {}
        }
        if self.result == CaseResult::Error && !self.details().cancelled {
            let note =
                "`known_failure` does not excuse an error; to go on without this case, use `skip`";
            self.details_mut().notes.push(note.into());
        }
    }

    pub fn may_have_failed_by_chance(&self) -> bool {
        self.failed_checks()
            .any(|check| check.failure.as_ref().is_some_and(|failure| failure.may_be_chance))
    }

    pub fn failed_checks(&self) -> impl Iterator<Item = &CheckReport> {
        self.checks.iter().map(|check| &**check).filter(|check| !check.passed)
    }
}
