//! All that threads share during a run.

use super::references::{Consent, ReferenceUpdate};
use super::workload::Workload;
use crate::backend::{NoTarget, Slots, Target};
use crate::check;
use crate::outcome::{Blobs, Content};
use crate::process::Stop;
use crate::reuse::cache::Cache;
use crate::reuse::{History, Results, SuiteRecord, Tracker};
use crate::schedule::{ActionId, ActionSpec, Graph, TargetId, TargetSpec};
use foldhash::HashSet;
use plan::file::{Plan, PlanError, Spool};
use plan::finding::SourceText;
use plan::{Digest, System};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

#[derive(Clone)]
pub struct Options {
    /// How many commands may run on this machine at once.
    pub jobs: usize,
    pub fail_fast: bool,
    pub dry_run: bool,
    pub explain: bool,
    /// Makes a case whose conversion failed an error.
    pub deny_warnings: bool,
    /// Whether a report file wants the commands and the checks that passed, which takes longer.
    pub is_detailed: bool,
    /// Its report is to be merged with others, and so must say what was tested even with no cache.
    pub is_shard: bool,
    pub kept_outputs: KeptOutputs,
    /// Whether their inputs, steps and command lines are wanted too.
    pub keeps_workings: bool,
    /// Gives the one case's own command the terminal, and says where its folder is to be kept.
    pub foreground: Option<std::path::PathBuf>,
    pub reference_updates: Vec<ReferenceUpdate>,
    pub consent: Consent,
    pub checks: check::Options,
}

/// The cases whose outputs are wanted after the run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeptOutputs {
    None,
    OfRedCases,
    All,
}

/// A target, with what is known of its build.
pub struct Place {
    pub target: Target,
    pub tracker: Tracker,
}

pub struct Context {
    pub plan: Arc<Plan>,
    pub workload: Workload,
    pub options: Options,
    pub places: Vec<Place>,
    pub systems: BTreeMap<System, Result<Range<TargetId>, NoTarget>>,
    pub cache: Arc<Cache>,
    pub results: Results,
    pub history: History,
    /// How each suite of the plan stood before this run.
    pub suite_records: Vec<SuiteRecord>,
    /// Whether results are kept.
    pub caches: bool,
    /// Whether stored ones are passed over all the same.
    pub reruns: bool,
    pub stop: Stop,
    /// Outputs that later steps or the reports will need.
    pub scratch: Spool,
    /// The cases that wait for `--update-references`, by suite and case.
    pub awaiting_references: HashSet<(usize, usize)>,
    pub sources: Vec<OnceLock<Option<SourceText<'static>>>>,
}

impl Context {
    pub(super) fn graph(&self) -> Graph {
        let action = |action| ActionSpec {
            needs: self.workload.graph.needs(action).collect(),
            cases: self.workload.demand(action).cases.clone(),
            targets: self
                .targets(action)
                .filter(|&target| self.misfit(action, target).is_none())
                .collect(),
        };
        let target = |place: &Place| TargetSpec {
            own_slots: match place.target.slots {
                Slots::Local(_) => None,
                Slots::Own(slots) => Some(slots),
            },
            limit: match place.target.slots {
                Slots::Local(limit) => limit,
                Slots::Own(_) => None,
            },
            is_hidden: self.caches
                && !place.target.never_cache
                && place.tracker.identity().is_hidden(),
        };
        Graph {
            actions: self.workload.graph.indices().map(action).collect(),
            targets: self.places.iter().map(target).collect(),
            local_slots: self.local_slots(),
        }
    }

    pub(super) fn local_slots(&self) -> usize {
        self.options.jobs.min(self.workload.actions())
    }

    /// Those of an action's system, whether or not it fits them.
    pub(super) fn targets(&self, action: ActionId) -> Range<TargetId> {
        let connected = self.systems.get(&self.workload.action(action).system);
        connected.and_then(|targets| targets.clone().ok()).unwrap_or_default()
    }

    pub(super) fn is_instant(&self, target: TargetId) -> bool {
        self.places[target].target.backend.is_instant()
    }

    pub(super) fn misfit(&self, action: ActionId, target: TargetId) -> Option<plan::spec::Misfits> {
        self.places[target].target.backend.interface()?.bind(self.workload.action(action)).err()
    }

    pub(super) fn foreground(&self, action: ActionId) -> Option<&std::path::Path> {
        self.options
            .foreground
            .as_deref()
            .filter(|_| self.workload.demand(action).cases.contains(&0))
    }

    pub(super) fn awaits_references(&self, case: usize) -> bool {
        let entry = &self.workload.cases[case];
        let address = entry.address;
        entry.whole(case) == case
            && self.awaiting_references.contains(&(address.suite, address.case))
    }

    /// The size of a blob of the plan, or of one that this run has kept.
    pub(super) fn size(&self, digest: &Digest) -> Option<u64> {
        self.plan.blob_size(digest).or_else(|| self.scratch.size(digest))
    }

    pub fn read(&self, digest: &Digest) -> Result<Vec<u8>, PlanError> {
        if self.scratch.size(digest).is_some() {
            self.scratch.get(digest)
        } else {
            self.plan.blob(digest)
        }
    }

    /// Like [`Context::read`], but also from an outcome's own blobs.
    pub(super) fn read_among<'a>(
        &self,
        blobs: &'a Blobs,
        digest: &Digest,
    ) -> Result<Cow<'a, [u8]>, PlanError> {
        match blobs.get(digest) {
            Some(blob) => Ok(blob.bytes()?),
            None => self.read(digest).map(Cow::Owned),
        }
    }

    pub(super) fn copy(
        &self,
        Content { digest, .. }: Content,
        to: &mut dyn Write,
    ) -> Result<(), PlanError> {
        if self.scratch.size(&digest).is_some() {
            self.scratch.copy(&digest, to)
        } else {
            self.plan.copy_blob(&digest, to)
        }
    }

    /// The YAML of a suite, which the spans of its checks point into.
    pub(super) fn source(&self, suite: usize) -> Option<&SourceText<'static>> {
        let read = || {
            let bytes = self.plan.blob(&self.plan.suites()[suite].source?).ok()?;
            Some(SourceText::new(String::from_utf8(bytes).ok()?))
        };
        self.sources[suite].get_or_init(read).as_ref()
    }
}
