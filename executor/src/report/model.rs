//! The result of a run. `--report-json` is this model itself, which is why `merge` can turn JSON
//! reports into any other format.

use crate::outcome::{
    CaseReport, CaseResult, Change, ReferenceChange, Remarks, SlotUse, TestedBuild,
};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

pub const FORMAT: u32 = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: usize,
    pub count: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    pub summary: Summary,
    pub run: RunFacts,
    pub cases: Vec<CaseReport>,
    pub timeline: Vec<SlotUse>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    pub passed: usize,
    pub failed: usize,
    pub error: usize,
    pub blocked: usize,
    pub skipped: usize,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub known_failure: usize,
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
    #[serde(flatten)]
    pub remarks: Remarks,
    pub tested: BTreeSet<TestedBuild>,
    /// When it began, as in RFC 3339.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    /// What was tested and how, for people: "simulator", "seed" and the like.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub references: Vec<ReferenceChange>,
    /// Of the suites that a CI service would call otherwise.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub repository_paths: BTreeMap<String, String>,
    /// The folder of `--save-outputs`, as it was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub saved_outputs: Option<String>,
    /// With it, only the cases that have got worse count against the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Baseline>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Baseline {
    pub file: String,
    /// The suites and names of its cases that exist no more.
    pub gone: Vec<(String, String)>,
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
        timeline: Vec<SlotUse>,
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
        // The other shards may have checked something, which only `merge` can tell.
        let is_idle_shard = self.run.shard.is_some() && summary.skipped == self.cases.len();
        let (has_failure, has_error) = match self.run.baseline {
            Some(_) => (self.changed(Change::Worse).next().is_some(), false),
            None => (summary.failed > 0, summary.error + summary.blocked > 0),
        };
        if self.run.interrupted {
            Exit::Interrupted
        } else if has_failure {
            Exit::CheckFailed
        } else if has_error || summary.checked() == 0 && !is_idle_shard && !self.run.collected {
            Exit::NotAllRan
        } else {
            Exit::Passed
        }
    }

    pub fn changed(&self, change: Change) -> impl Iterator<Item = &CaseReport> {
        self.cases.iter().filter(move |case| case.details().change == Some(change))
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
    pub fn in_words(&self) -> String {
        let Summary { passed, failed, error, blocked, skipped, known_failure, .. } = *self;
        let others = [
            (failed, "failed"),
            (error, if error == 1 { "error" } else { "errors" }),
            (blocked, "blocked"),
            (known_failure, if known_failure == 1 { "known failure" } else { "known failures" }),
            (skipped, "skipped"),
        ];
        let others: String = others
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, word)| format!(", {number} {word}"))
            .collect();
        format!("{passed} passed{others}")
    }

    /// The cases that came to a verdict.
    pub fn checked(&self) -> usize {
        self.passed + self.failed + self.known_failure
    }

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
            CaseResult::KnownFailure => &mut self.known_failure,
        } += 1;
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}
