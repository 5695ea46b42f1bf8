//! Runs a plan: selects its cases, connects to their systems, answers the suites that have not
//! changed, and has the rest scheduled.

mod connect;
mod selection;
mod shard;
mod unchanged;

pub use crate::runtime::{
    Adjustments, CheckAddress, Consent, KeptOutputs, Options, ReferenceUpdate,
};
pub use selection::{NothingSelected, Selection};

use crate::backend::{BackendSettings, SetupError};
use crate::outcome::{Event, Kept, Remarks};
use crate::report::{KeptFiles, Report, RunFacts};
use crate::reuse::cache::{Cache, CacheSettings, RemoteError};
use crate::reuse::{self, FingerprintError, History, Observer, Project, Results};
use crate::runtime::{self, Context, Reports, Workload};
use connect::Connected;
use foldhash::HashMap;
use plan::file::{Plan, PlanError};
use plan::{Digest, System};
use selection::Selected;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;
use unchanged::{Past, SuiteKeys};

/// What the test machine decides.
#[derive(Clone)]
pub struct Settings {
    pub backends: BackendSettings,
    pub cache: CacheSettings,
    pub project: Project,
    pub selection: Selection,
    pub adjustments: Adjustments,
    pub options: Options,
}

/// Why nothing could be executed. What goes wrong with one case is that case's result instead.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Plan(#[from] PlanError),
    #[error(transparent)]
    Selection(#[from] NothingSelected),
    #[error(transparent)]
    RemoteCache(#[from] RemoteError),
    #[error(transparent)]
    Backend(#[from] SetupError),
    #[error("the fingerprint of {system}: {cause}")]
    Fingerprint { system: System, cause: FingerprintError },
    #[error(
        "the fingerprint command prints one build for {first} and another for {second}; \
         bring the stacks to the same build, or test them one at a time"
    )]
    DifferentBuilds { first: String, second: String },
    #[error("--foreground runs one case, but {0} are selected; name it with `--filter FILE::NAME`")]
    NotOneCase(usize),
}

pub struct Execution {
    pub report: Report,
    /// Those whose outputs were kept, by their place in the report.
    kept: HashMap<usize, Kept>,
    context: Arc<Context>,
}

pub fn execute(
    plan: &Arc<Plan>,
    settings: &Settings,
    observer: &mut dyn FnMut(Event),
) -> Result<Execution, Error> {
    let execution = execute_in_temporary_folder(plan, settings, observer);
    crate::process::temp::clear();
    execution
}

fn execute_in_temporary_folder(
    plan: &Arc<Plan>,
    settings: &Settings,
    observer: &mut dyn FnMut(Event),
) -> Result<Execution, Error> {
    let began = Instant::now();
    if settings.cache.enabled {
        // It takes a few milliseconds, which the servers' answers take anyway.
        std::thread::spawn(reuse::checker);
    }
    let history = History(Arc::new(Cache::open(&settings.cache)?));
    let observations = Arc::new(Observer::new(
        history.clone(),
        settings.project.clone(),
        settings.backends.secret_variables.clone(),
    ));
    let suite_records: Vec<_> =
        plan.suites().iter().map(|suite| history.suite(&suite.path)).collect();
    let selected = Selected::new(plan, &settings.selection, &suite_records)?;
    if settings.options.foreground.is_some() && selected.len() != 1 {
        return Err(Error::NotOneCase(selected.len()));
    }
    let mut reports = Reports::new(selected.len(), observer);
    let mut remarks = Remarks::default();

    // Part of a plan may need fewer systems, which only its cases can tell.
    let load =
        |skipped: &[bool]| Workload::load(plan, &selected.except(skipped), &settings.adjustments);
    let partial = (!selected.is_whole_plan()).then(|| load(&[])).transpose()?;
    let systems = partial.as_ref().map_or_else(|| all_systems(plan), Workload::systems);
    let connected = connect::connect(systems, settings, &history, &mut remarks)?;
    let keys = SuiteKeys::new(plan, &connected, settings, &history, partial.is_none());
    let workload = match partial {
        Some(workload) => workload,
        None => load(&keys.answer(
            plan,
            &selected,
            Past { records: &suite_records, observer: &observations },
            &connected,
            settings,
            &mut reports,
        ))?,
    };
    workload.misspelt_tags().into_iter().for_each(|warning| remarks.warn(warning));

    let Connected { places, systems } = connected;
    let updated_checks =
        settings.options.reference_updates.iter().flat_map(|update| &update.checks);
    let context = Arc::new(Context {
        plan: plan.clone(),
        workload,
        options: settings.options.clone(),
        places,
        systems,
        cache: history.0.clone(),
        results: Results::new(history.0.clone(), observations.clone(), settings.options.dry_run),
        history,
        suite_records,
        caches: settings.cache.enabled,
        reruns: settings.selection.rerun_failed,
        stop: Default::default(),
        scratch: Default::default(),
        awaiting_references: updated_checks.map(|check| (check.suite, check.case)).collect(),
        sources: plan.suites().iter().map(|_| Default::default()).collect(),
    });
    let aftermath = runtime::run(&context, &mut reports, began);
    remarks.extend(aftermath.remarks);
    let tested = connect::close(&context, &mut remarks);
    let (cases, kept) = reports.finish();
    if !settings.options.dry_run {
        keys.record(&context, &selected, &cases, &aftermath.suites);
        observations.close();
    }
    remarks.extend(context.cache.close());

    let facts = RunFacts {
        plan: plan.id().to_string(),
        selected: selected.in_all_shards(),
        selection: selected.digest().to_string(),
        shard: settings.selection.shard,
        interrupted: crate::process::is_interrupted(),
        collected: false,
        seconds: began.elapsed().as_secs_f64(),
        remarks,
        tested: tested.into_iter().chain(observations.tested()).collect(),
        date: Some(
            humantime::format_rfc3339_seconds(std::time::SystemTime::now() - began.elapsed())
                .to_string(),
        ),
        settings: connect::describe(&context),
        references: aftermath.references,
        repository_paths: plan
            .suites()
            .iter()
            .filter_map(|suite| Some((suite.path.clone(), suite.repository_path.clone()?)))
            .collect(),
        saved_outputs: None,
        baseline: None,
    };
    Ok(Execution {
        report: Report::new(facts, cases, aftermath.commands, aftermath.timeline),
        kept,
        context,
    })
}

fn all_systems(plan: &Plan) -> Vec<System> {
    let systems: BTreeSet<_> = plan.suites().iter().flat_map(|suite| &suite.systems).collect();
    systems.into_iter().cloned().collect()
}

impl Execution {
    /// What its commands were seen to read or look for, now or when their results were stored.
    pub fn observed_paths(&self) -> crate::reuse::ObservedPaths {
        self.context.results.observer.paths()
    }
}

impl KeptFiles for Execution {
    fn of_case(&self, position: usize) -> Option<&Kept> {
        self.kept.get(&position)
    }

    fn read(&self, digest: &Digest) -> Option<Vec<u8>> {
        self.context.read(digest).ok()
    }
}
