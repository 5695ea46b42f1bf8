//! Runs one task on one target, checks what it gave, and stores that.

use super::Message;
use super::context::Context;
use super::pools::{self, Pools, guarded};
use super::task::{Judgement, Origin, Task};
use super::{command_report, judge};
use crate::backend::{Host, Job, MadeBy, RunError};
use crate::outcome::{Blob, Content, IoContext, Produced};
use crate::reuse::{Identity, Observed, Record, Unconfirmed};
use crate::schedule::{Placement, TargetId};
use plan::Source;
use plan::file::PlanError;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Instant;

/// Checks on more than this would hold up the look-ups that follow them.
const AT_ONCE_BYTES: u64 = 1 << 20;

/// What a backend is given of the run.
struct JobHost<'a> {
    context: &'a Context,
    task: &'a Task,
    /// `None` for work that has no slot.
    reports_to: Option<(&'a Placement, &'a Sender<Message>)>,
}

/// A command that has ended.
struct Ended {
    produced: Produced,
    /// From before it started.
    identity: Identity,
    made_by: MadeBy,
    observed: Observed,
    workings: Vec<(PathBuf, Blob)>,
    at: Instant,
}

#[derive(Debug, thiserror::Error)]
#[error("--foreground is for an application with `backend: local` or `backend: container`")]
struct NoForeground;

pub fn start(
    context: &Arc<Context>,
    task: Arc<Task>,
    placement: Placement,
    pools: &Pools,
    sender: Sender<Message>,
) {
    let context = context.clone();
    pools.on_io(move || {
        let ended =
            guarded(|| execute(&context, &task, placement.target, Some((&placement, &sender))))
                .flatten();
        let weight =
            ended.as_ref().map_or(0, |ended| task.weight(&context, &ended.produced.outcome));
        let finish = move || {
            let result = ended.and_then(|ended| {
                guarded(|| conclude(&context, &task, placement.target, ended)).flatten()
            });
            // The receiver outlives every sender.
            let _ = sender.send(Message::Finished { placement, result: result.map(Box::new) });
        };
        if pools::is_heavy(weight) { pools::in_turn(finish) } else { pools::on_cpu(finish) }
    });
}

/// Runs an instant command on this thread, since handing it to another would take longer than it
/// does. `None` if it has to go the usual way.
pub fn at_once(context: &Context, task: &Task, target: TargetId) -> Option<Judgement> {
    let options = &context.options;
    if !context.is_instant(target) || options.dry_run || options.fail_fast {
        return None;
    }
    let attempt = || {
        let ended = execute(context, task, target, None).ok()?;
        let is_light = task.weight(context, &ended.produced.outcome) <= AT_ONCE_BYTES;
        is_light.then(|| conclude(context, task, target, ended).ok())?
    };
    guarded(attempt).ok()?
}

pub fn prefetch(context: &Context, task: &Task, target: TargetId) {
    let host = JobHost { context, task, reports_to: None };
    let job =
        Job::new(context.workload.action(task.action), task.timeout, None, &context.stop, &host);
    context.places[target].target.backend.prefetch(&job);
}

fn execute(
    context: &Context,
    task: &Task,
    target: TargetId,
    reports_to: Option<(&Placement, &Sender<Message>)>,
) -> Result<Ended, RunError> {
    context.stop.check()?;
    let place = &context.places[target];
    let identity = place.tracker.before_command(&context.results);
    let host = JobHost { context, task, reports_to };
    let is_kept = context.caches && !place.target.never_cache;
    let mut job = Job::new(
        context.workload.action(task.action),
        task.timeout,
        identity.revision(),
        &context.stop,
        &host,
    );
    (job.foreground, job.keeps_workings) =
        (context.foreground(task.action), context.options.keeps_workings);
    job.is_observed = place.target.observes.is_some()
        && (is_kept || context.options.is_shard)
        && job.foreground.is_none();
    if job.foreground.is_some() && !place.target.backend.can_debug() {
        return Err(RunError::other(NoForeground));
    }
    let produced = place.target.backend.run(&job);
    let made_by = job.made_by();
    if place.tracker.after_command(&made_by, Some(&context.history).filter(|_| context.caches)) {
        host.report(|_| Message::BuildChanged(target));
    }
    let mut produced = produced?;
    job.free_slot();
    produced.outcome.duration = job.duration();
    tracing::debug!(action = task.action, ending = ?produced.outcome.ending.meaning(), took = ?job.duration(), "it has ended");
    let observed = context.results.observer.conclude(&job.traces());
    Ok(Ended {
        produced,
        identity,
        made_by,
        observed,
        workings: job.workings(),
        at: Instant::now(),
    })
}

fn conclude(
    context: &Context,
    task: &Task,
    target: TargetId,
    ended: Ended,
) -> Result<Judgement, RunError> {
    let Ended { produced: Produced { outcome, blobs }, identity, made_by, observed, workings, at } =
        ended;
    let (place, demand) = (&context.places[target], context.workload.demand(task.action));
    let judge::Judged { reports, passes } =
        judge::judge(context, task, &demand.cases, &outcome, &blobs);
    let build = identity.of_result(&made_by);
    let recipe = task.recipe(context, target, build);

    // What a passing build did still counts against the results that stand for its target.
    let key = match build {
        _ if place.target.backend.is_pure() => None,
        Some(_) => Some(recipe.digest()),
        None => identity.likely().map(|likely| task.recipe(context, target, Some(likely)).digest()),
    };
    if let Some(key) = &key {
        let blocks_a_case = demand.first_as_step.is_some() && !outcome.succeeded();
        let has_failed = blocks_a_case || reports.iter().any(|(_, report)| report.result.is_red());
        context.results.withdraw_if_contradicted(
            key,
            &context.workload.action(task.action).system,
            &outcome,
            has_failed,
        );
    }

    let is_repeatable = build.is_some()
        && outcome.may_be_stored()
        && task.may_be_cached(context, target)
        && observed.doubt.as_ref().is_none_or(|doubt| place.tracker.tolerates(doubt));
    if is_repeatable && !task.is_trivial(context, target) {
        if !place.target.backend.is_pure() {
            context.results.store_blobs(&outcome, &blobs);
        }
        let key_on = |other: TargetId| {
            let build = context.places[other].tracker.identity().confirmed()?;
            Some(task.recipe(context, other, Some(build)).digest())
        };
        let result = Unconfirmed {
            key: recipe.digest(),
            record: Record {
                outcome: outcome.clone(),
                passed: passes,
                observed: observed.sets.clone(),
            },
            elsewhere: context
                .targets(task.action)
                .filter(|&other| other != target)
                .filter_map(key_on)
                .collect(),
            revision: identity.revision(),
            ended: at,
        };
        place.tracker.store(result, &context.results);
    }
    judge::keep_if_wanted(context, task, &reports, &blobs)?;
    let keep = |(path, blob): (PathBuf, Blob)| {
        let digest = blob.content().digest;
        blob.bytes().and_then(|bytes| context.scratch.put(digest, &bytes)).map(|_| (path, digest))
    };
    let workings = workings
        .into_iter()
        .map(keep)
        .collect::<Result<_, _>>()
        .cannot("keep", "its inputs in the temporary folder")?;
    let failure = (!outcome.succeeded()).then(|| judge::account(&outcome, &blobs));
    let tail = |stream: Content| Some(blobs.get(&stream.digest)?.tail().into_owned());
    let action = context.workload.action(task.action);
    Ok(Judgement {
        command: context
            .options
            .is_detailed
            .then(|| command_report::of_outcome(action, &outcome, tail)),
        outcome: outcome.into(),
        recipe,
        workings,
        reports,
        failure,
        observed: observed.sets,
        origin: Origin::Fresh { key, is_repeatable },
    })
}

impl JobHost<'_> {
    fn report(&self, message: impl FnOnce(&Placement) -> Message) {
        if let Some((placement, sender)) = self.reports_to {
            let _ = sender.send(message(placement));
        }
    }
}

impl Host for JobHost<'_> {
    fn content(&self, source: &Source) -> Content {
        self.task.content(self.context, source)
    }

    fn copy(&self, content: Content, to: &mut dyn Write) -> Result<(), PlanError> {
        self.context.copy(content, to)
    }

    fn command_started(&self) {
        self.report(|placement| Message::Started {
            placement: placement.clone(),
            at: Instant::now(),
        });
    }

    fn fails_by_chance(&self, Produced { outcome, blobs }: &Produced) -> bool {
        let cases = &self.context.workload.demand(self.task.action).cases;
        let judged = judge::judge(self.context, self.task, cases, outcome, blobs);
        judged.reports.iter().any(|(_, report)| report.may_have_failed_by_chance())
    }

    fn slot_freed(&self) {
        self.report(|placement| Message::SlotFreed {
            action: placement.action,
            at: Instant::now(),
        });
    }
}
