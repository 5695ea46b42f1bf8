//! The result of a run, and its views. `--report-json` is this model itself, which is why `merge`
//! can turn JSON reports into any other format.

mod debug;
mod files;
mod github;
mod html;
mod junit;
mod merge;
mod repeat;
pub mod terminal;
mod zip;

pub use self::zip::write_zip;
pub use debug::write_logs;
pub use files::{is_report, json};
pub use github::annotations;
pub use html::html;
pub use junit::junit;
pub use merge::merge;
pub use repeat::combine_repeats;

use crate::schedule::Shard;
use plan::finding::Excerpt;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

pub const FORMAT: u32 = 1;

/// What the scheduler tells whoever is watching.
pub enum Event<'a> {
    Planned {
        cases: usize,
    },
    Started {
        slot: &'a str,
        label: &'a str,
    },
    Ended {
        slot: &'a str,
    },
    /// How many cases have a result so far, in any order.
    Progress {
        concluded: usize,
    },
    /// Given in suite order, whatever the order of completion.
    Concluded(&'a CaseReport),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    pub summary: Summary,
    pub run: RunFacts,
    pub cases: Vec<CaseReport>,
    pub timeline: Vec<Stint>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    pub passed: usize,
    pub failed: usize,
    pub error: usize,
    pub blocked: usize,
    pub skipped: usize,
    /// Actions that ran.
    pub executed: usize,
    /// Cases answered from the cache.
    pub cached: usize,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RunFacts {
    pub plan: String,
    /// The number and the digest of the cases that were selected, in all shards together.
    pub selected: usize,
    pub selection: String,
    pub shard: Option<Shard>,
    pub interrupted: bool,
    /// It put outputs into a zip, which is a purpose even if nothing could be compared.
    pub collected: bool,
    pub seconds: f64,
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
}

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
    pub checks: Vec<CheckReport>,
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

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Figure {
    Range {
        min: Option<f64>,
        max: Option<f64>,
        actual: f64,
    },
    /// The worst few of `total`, worst first.
    Differences {
        total: usize,
        rows: Vec<Difference>,
    },
    Curve(Curve),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Difference {
    pub name: String,
    pub row: String,
    pub expected: String,
    pub actual: String,
}

/// The variable that is furthest off. `None` is a point that is not finite.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Curve {
    pub variable: String,
    pub worst: usize,
    pub time: Vec<Option<f64>>,
    pub expected: Vec<Option<f64>>,
    pub delivered: Vec<Option<f64>>,
    pub low: Vec<Option<f64>>,
    pub high: Vec<Option<f64>>,
}

/// One command's time in one slot.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Stint {
    pub slot: String,
    pub label: String,
    /// The `index` of a case that wanted it.
    pub case: usize,
    pub start: f64,
    pub seconds: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Passed = 0,
    CheckFailed = 1,
    BadInput = 2,
    NotAllRan = 3,
    Interrupted = 130,
}

impl Report {
    pub fn new(
        run: RunFacts,
        cases: Vec<CaseReport>,
        executed: usize,
        timeline: Vec<Stint>,
    ) -> Self {
        Report {
            format: FORMAT,
            summary: Summary { executed, ..Summary::of(&cases) },
            run,
            cases,
            timeline,
        }
    }

    pub fn exit(&self) -> Exit {
        let summary = &self.summary;
        let is_empty_shard = self.cases.is_empty() && self.run.shard.is_some();
        if self.run.interrupted {
            Exit::Interrupted
        } else if summary.failed > 0 {
            Exit::CheckFailed
        } else if summary.error + summary.blocked > 0
            || summary.passed == 0 && !is_empty_shard && !self.run.collected
        {
            Exit::NotAllRan
        } else {
            Exit::Passed
        }
    }

    pub fn by_tag(&self) -> BTreeMap<&str, Summary> {
        let mut tags: BTreeMap<&str, Summary> = BTreeMap::new();
        for case in &self.cases {
            case.details().tags.iter().for_each(|tag| tags.entry(tag).or_default().add(case));
        }
        tags
    }
}

impl Summary {
    fn of(cases: &[CaseReport]) -> Self {
        let mut summary = Summary::default();
        cases.iter().for_each(|case| summary.add(case));
        summary
    }

    fn add(&mut self, case: &CaseReport) {
        self.cached += usize::from(case.cached);
        *match case.result {
            CaseResult::Passed => &mut self.passed,
            CaseResult::Failed => &mut self.failed,
            CaseResult::Error => &mut self.error,
            CaseResult::Blocked => &mut self.blocked,
            CaseResult::Skipped => &mut self.skipped,
        } += 1;
    }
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

    pub fn is_trouble(self) -> bool {
        self >= CaseResult::Blocked
    }
}

impl CaseReport {
    pub fn details(&self) -> &Details {
        static NONE: std::sync::LazyLock<Details> = std::sync::LazyLock::new(Details::default);
        self.details.as_deref().unwrap_or(&NONE)
    }

    pub fn details_mut(&mut self) -> &mut Details {
        self.details.get_or_insert_default()
    }

    pub fn failed_checks(&self) -> impl Iterator<Item = &CheckReport> {
        self.checks.iter().filter(|check| !check.passed)
    }
}
