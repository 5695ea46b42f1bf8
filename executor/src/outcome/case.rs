//! The result of one case.

use super::Figure;
use plan::finding::Excerpt;
use serde::{Deserialize, Serialize};
use std::sync::{Arc, LazyLock};

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CaseResult {
    Passed,
    Skipped,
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
    /// The run ended before this case did.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cancelled: bool,
    /// A dry run found that it has to run. Such a run writes no report.
    #[serde(skip)]
    pub would_run: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CheckReport {
    pub passed: bool,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Box<CheckFailure>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct CheckFailure {
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub help: Option<String>,
    pub source: Option<Excerpt>,
    pub figure: Option<Figure>,
}

impl CaseResult {
    pub fn word(self) -> &'static str {
        match self {
            CaseResult::Passed => "passed",
            CaseResult::Skipped => "skipped",
            CaseResult::Blocked => "blocked",
            CaseResult::Error => "error",
            CaseResult::Failed => "failed",
        }
    }

    /// Whether it keeps a run from being green.
    pub fn is_red(self) -> bool {
        match self {
            CaseResult::Passed | CaseResult::Skipped => false,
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

    pub fn failed_checks(&self) -> impl Iterator<Item = &CheckReport> {
        self.checks.iter().map(|check| &**check).filter(|check| !check.passed)
    }
}
