//! Runs a plan: selects cases, answers unchanged suites, and hands the rest to the coordinator.

mod admit;
mod conclude;
mod confirm;
mod coordinator;
mod dispatch;
mod errand;
mod explain;
mod judge;
mod lookup;
mod pools;
mod renew;
mod results;
mod selection;
mod shard;
mod sites;
mod task;
mod unchanged;
mod workload;

pub use shard::Shard;

use crate::cache::Cache;
use crate::cache::history::Standing;
use crate::outcome::Outcome;
use crate::report::{Event, Report, RunFacts};
use crate::settings::Settings;
use crate::{Error, backend, identity};
use coordinator::Coordinator;
use plan::file::Plan;
use results::Results;
use selection::Selected;
use std::io;
use std::sync::Arc;
use std::time::Instant;
use task::Shared;
use workload::Workload;

pub struct Execution {
    pub report: Report,
    /// In the order of the report's cases.
    outcomes: Vec<Option<Arc<Outcome>>>,
    shared: Arc<Shared>,
}

pub fn execute(
    plan: &Arc<Plan>,
    settings: &Settings,
    observe: &mut dyn FnMut(Event),
) -> Result<Execution, Error> {
    let started = Instant::now();
    if settings.cache.enabled {
        // It takes a few milliseconds, which the servers' answers take anyway.
        std::thread::spawn(identity::checker);
    }
    let cache = Cache::open(&settings.cache).map_err(Error::Setup)?;
    let standings: Vec<Standing> =
        plan.suites().iter().map(|suite| cache.recall(&suite.path)).collect();
    let selected = Selected::new(plan, &settings.selection, &standings)?;
    let mut run = RunFacts {
        plan: plan.id().to_string(),
        shard: settings.selection.shard,
        ..selected.facts()
    };
    let mut results = Results::new(selected.len(), observe);

    // Part of a plan may need fewer systems, which only its cases can tell.
    let partial = (!selected.is_whole_plan())
        .then(|| Workload::load(plan, &selected, settings, |_| true))
        .transpose()?;
    let systems = partial.as_ref().map_or_else(|| workload::all_systems(plan), Workload::systems);
    let mut sites = backend::connect(&systems, settings, &mut run.warnings)?;
    sites::recall_inboxes(&systems, &mut sites, &cache);
    let keys =
        unchanged::keys(plan, &systems, &sites, settings, partial.is_none() && !cache.publishes());
    let workload = match partial {
        Some(workload) => workload,
        None => {
            let answered =
                unchanged::answer(plan, &selected, &keys, &standings, settings, &mut results)?;
            Workload::load(plan, &selected, settings, |suite| !answered[suite])?
        }
    };

    run.warnings.extend(workload.misspelt_tags(&settings.sbml.unsupported_tags));
    let shared = Arc::new(Shared::new(plan.clone(), workload, cache, settings.clone()));
    let ending =
        Coordinator::new(shared.clone(), systems, sites, &mut results, started).run(&mut run);
    let (cases, outcomes) = results.finish();
    if !settings.dry_run {
        unchanged::record(
            &shared,
            &selected,
            &cases,
            &keys,
            standings,
            &ending.unrepeatable_suites,
        );
    }
    run.warnings.extend(shared.cache.close());
    run.interrupted = crate::stop::is_interrupted();
    run.seconds = started.elapsed().as_secs_f64();
    Ok(Execution {
        report: Report::new(run, cases, ending.timeline.len(), ending.timeline),
        outcomes,
        shared,
    })
}

impl Execution {
    /// The outputs and streams of the case at this place in the report, if they were asked for.
    pub(crate) fn files(&self, position: usize) -> io::Result<Vec<(String, Vec<u8>)>> {
        let Some(outcome) = &self.outcomes[position] else { return Ok(Vec::new()) };
        let outputs =
            outcome.outputs.iter().map(|output| (output.filename.as_str(), output.digest));
        let streams =
            ["stdout.txt", "stderr.txt"].into_iter().zip(outcome.streams.into_iter().flatten());
        let read = |(name, digest): (&str, _)| {
            Ok((name.to_owned(), self.shared.kept(&digest).map_err(io::Error::other)?))
        };
        outputs
            .chain(streams.filter(|(_, digest)| *digest != plan::Digest::of(b"")))
            .map(read)
            .collect()
    }
}
