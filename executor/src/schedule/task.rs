//! What the coordinator gives to worker threads, and what they send back.

use super::workload::{CaseId, Entry, Workload};
use crate::backend::Backend;
use crate::cache::{Cache, Record};
use crate::identity::{Identity, Reading};
use crate::outcome::{Completed, Outcome, Trouble};
use crate::report::CaseReport;
use crate::settings::Settings;
use crate::stop::Stop;
use foldhash::HashSet;
use plan::file::{Plan, Spool};
use plan::finding::SourceText;
use plan::{Action, ActionIndex, Digest, Recipe, Source};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

pub type SiteId = usize;

/// All that threads read during a run. What changes belongs to the coordinator.
pub struct Shared {
    pub plan: Arc<Plan>,
    pub workload: Workload,
    pub cache: Cache,
    pub settings: Settings,
    pub stop: Stop,
    /// Outputs that later steps or the reports will need.
    pub scratch: Spool,
    /// The cases that wait for `--update-references`, by suite and case.
    renewed: HashSet<(usize, usize)>,
    sources: Vec<OnceLock<Option<SourceText<'static>>>>,
}

/// An action whose inputs are all known.
pub struct Task {
    pub action: ActionIndex,
    /// The content of the inputs that steps made.
    pub inputs: Vec<(Source, Digest)>,
    /// Those whose own command it is.
    pub cases: Vec<CaseId>,
    pub is_step: bool,
    /// The longest that anyone gives it.
    pub timeout: Duration,
    pub may_reuse: bool,
    pub may_store: bool,
}

/// A site as it was when some work was handed out.
#[derive(Clone)]
pub struct Venue {
    pub id: SiteId,
    pub backend: Arc<dyn Backend>,
    pub identity: Identity,
}

pub enum Message {
    Looked(Vec<(ActionIndex, Lookup)>),
    Started { action: ActionIndex, at: Instant },
    SlotFreed { action: ActionIndex, at: Instant },
    Ran { action: ActionIndex, venue: Box<Venue>, result: Result<Completed, Trouble> },
    Judged { action: ActionIndex, site: SiteId, result: Result<(Judgement, Storage), String> },
    Prefetched(SiteId),
    Read { site: SiteId, began: Instant, reading: Result<Reading, String> },
    Stored,
}

pub enum Lookup {
    Hit(Judgement),
    /// It is a hit if this site still runs the build that it ran last time.
    Likely {
        site: SiteId,
        duration: Duration,
    },
    Miss(Recipe, Miss),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Miss {
    Absent,
    Failed,
    TooSlow,
}

pub struct Judgement {
    pub outcome: Arc<Outcome>,
    pub recipe: Recipe,
    pub reports: Vec<(CaseId, CaseReport)>,
}

pub enum Storage {
    Stored,
    Unstored,
    /// To be stored once the fingerprint is seen to be what it was before the command ran.
    Pending(Box<Pending>),
}

pub struct Pending {
    pub key: Digest,
    pub record: Record,
    pub reading: Reading,
    pub finished: Instant,
}

impl Shared {
    pub fn new(plan: Arc<Plan>, workload: Workload, cache: Cache, settings: Settings) -> Self {
        let renewed = settings
            .renewals
            .iter()
            .flat_map(|renewal| &renewal.checks)
            .map(|check| (check.suite, check.case))
            .collect();
        let sources = plan.suites().iter().map(|_| OnceLock::new()).collect();
        Shared {
            plan,
            workload,
            cache,
            settings,
            stop: Stop::default(),
            scratch: Spool::default(),
            renewed,
            sources,
        }
    }

    pub fn action(&self, index: ActionIndex) -> &Action {
        self.workload.graph.action(index)
    }

    pub fn entry(&self, case: CaseId) -> &Entry {
        &self.workload.cases[case]
    }

    /// One of a case's steps, or else its own call.
    pub fn call(&self, case: CaseId, step: Option<usize>) -> plan::Call {
        let run = self.entry(case).run();
        step.map_or(run.call, |step| run.steps[step].1)
    }

    pub fn awaits_renewal(&self, case: CaseId) -> bool {
        let address = self.entry(case).address;
        self.renewed.contains(&(address.suite, address.case))
    }

    /// A blob of the plan, or one that this run has kept.
    pub fn kept(&self, digest: &Digest) -> Result<Vec<u8>, String> {
        let read = self.scratch.get(digest).transpose().unwrap_or_else(|| self.plan.blob(digest));
        read.map_err(|error| error.to_string())
    }

    pub fn source(&self, suite: usize) -> Option<&SourceText<'static>> {
        let read = || {
            Some(SourceText::new(
                String::from_utf8(self.plan.blob(&self.plan.suites()[suite].source?).ok()?).ok()?,
            ))
        };
        self.sources[suite].get_or_init(read).as_ref()
    }
}

impl Task {
    pub fn digest(&self, source: &Source) -> Option<Digest> {
        match source {
            Source::Blob(digest) => Some(*digest),
            Source::Output { .. } => {
                self.inputs.iter().find(|(input, _)| input == source).map(|(_, digest)| *digest)
            }
        }
    }

    /// With a build, its digest is the cache key.
    pub fn recipe(&self, shared: &Shared, backend: &dyn Backend, build: Option<Digest>) -> Recipe {
        let action = shared.action(self.action);
        let mut recipe = Recipe::of(action, |source| self.digest(source));
        backend.extend_recipe(action, &mut recipe);
        if let Some(build) = build {
            recipe.add(Recipe::BUILD, build);
        }
        recipe
    }
}

/// Turns a panic into a result, so that a worker always reports.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .map_err(|_| "qcrbox-suite hit a bug on this case; please report it".into())
}
