//! Answers tasks from the cache, where that can be trusted.

use super::Message;
use super::context::{Context, KeptOutputs};
use super::pools::{self, Pools, guarded};
use super::task::{Judgement, Origin, Task};
use super::{attempt, command_report, judge};
use crate::outcome::{Blobs, Content, Outcome};
use crate::reuse::{Found, Reason, Record, Wanted, verdict_key};
use crate::schedule::TargetId;
use foldhash::HashMap;
use plan::{Digest, Recipe};
use rayon::prelude::*;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Duration;

/// Look-ups report in batches of this size, so that the first commands need not wait for the last.
const BATCH: usize = 256;

/// A longer stream is not read from the cache only to show its end.
const SHOWN_STREAM_BYTES: u64 = 1 << 20;

pub enum Lookup {
    Hit(Box<Judgement>),
    /// A miss whose command is instant, and has been run already.
    Ran(Box<Judgement>, Reason),
    /// It is a hit if these targets still run the builds that they ran last time.
    Likely {
        targets: Vec<TargetId>,
        cost: Duration,
    },
    Miss {
        targets: Vec<TargetId>,
        recipe: Recipe,
        reason: Reason,
    },
}

/// A stored result that has yet to be held against its cases.
struct Stored {
    target: TargetId,
    recipe: Recipe,
    key: Digest,
    record: Record,
}

pub fn start(
    context: &Arc<Context>,
    mut tasks: Vec<(Arc<Task>, Vec<TargetId>)>,
    pools: &Pools,
    sender: &Sender<Message>,
) {
    if tasks.is_empty() {
        return;
    }
    // Commands that take time start first.
    tasks.sort_by_key(|(_, targets)| context.is_instant(targets[0]));
    let (context, sender) = (context.clone(), sender.clone());
    pools.for_lookups(move || {
        for batch in tasks.chunks(BATCH) {
            let answer = |(task, targets): &(Arc<Task>, Vec<_>)| {
                Some((task.action, look_up(&context, task, targets, &sender)?))
            };
            // The receiver outlives every sender.
            let _ = sender.send(Message::LookedUp(batch.par_iter().filter_map(answer).collect()));
        }
    });
}

/// `None` if the answer is sent later, since checking it has to wait its turn.
fn look_up(
    context: &Arc<Context>,
    task: &Arc<Task>,
    targets: &[TargetId],
    sender: &Sender<Message>,
) -> Option<Lookup> {
    let stored = match guarded(|| search(context, task, targets)) {
        Ok(Ok(stored)) => stored,
        Ok(Err(Lookup::Miss { targets, recipe, reason })) => {
            return Some(match attempt::at_once(context, task, targets[0]) {
                Some(judgement) => Lookup::Ran(judgement.into(), reason),
                None => Lookup::Miss { targets, recipe, reason },
            });
        }
        Ok(Err(lookup)) => return Some(lookup),
        Err(_) => {
            return Some(Lookup::Miss {
                targets: targets.into(),
                recipe: Recipe::default(),
                reason: Reason::Absent,
            });
        }
    };
    let is_heavy =
        stored.iter().any(|stored| pools::is_heavy(task.weight(context, &stored.record.outcome)));
    let (context, task, targets, action) =
        (context.clone(), task.clone(), targets.to_vec(), task.action);
    let finish = move || {
        let recipe = stored[0].recipe.clone();
        let judgement = guarded(|| reuse_worst(&context, &task, stored)).ok().flatten();
        judgement.map_or(Lookup::Miss { targets, recipe, reason: Reason::Absent }, |judgement| {
            Lookup::Hit(judgement.into())
        })
    };
    if !is_heavy {
        return Some(finish());
    }
    let sender = sender.clone();
    pools::in_turn(move || drop(sender.send(Message::LookedUp(vec![(action, finish())]))));
    None
}

/// A result counts only if every target either gave it, or had its present build when another did.
/// So a rebuild of one stack reruns the cases there.
fn search(context: &Context, task: &Task, targets: &[TargetId]) -> Result<Vec<Stored>, Lookup> {
    let (mut stored, mut untested, mut hidden) = (Vec::<Stored>::new(), Vec::new(), Vec::new());
    let mut first_miss = None;
    for &target in targets {
        let identity = context.places[target].tracker.identity();
        let recipe = task.recipe(context, target, identity.likely());
        let found = match refusal(context, task, target) {
            Some(reason) => Found::Nothing(reason),
            None if identity.likely().is_some() => with_wanted(context, task, |wanted| {
                context.results.find(wanted, &recipe, &identity)
            }),
            None => Found::Nothing(if identity.is_hidden() {
                Reason::Absent
            } else {
                Reason::NoIdentity
            }),
        };
        hidden.extend(identity.is_hidden().then_some(target));
        match found {
            Found::Result { key, .. } if stored.iter().any(|other| other.key == key) => {}
            Found::Result { key, record } => {
                stored.push(Stored { target, recipe, key, record: *record })
            }
            Found::RanElsewhere => {}
            Found::Nothing(reason) => {
                untested.push(target);
                first_miss.get_or_insert((recipe, reason));
            }
        }
    }
    match (first_miss, stored.first()) {
        (Some((recipe, Reason::Absent)), Some(_)) => {
            Err(Lookup::Miss { targets: untested, recipe, reason: Reason::NewOnThisTarget })
        }
        (Some((recipe, reason)), _) => Err(Lookup::Miss { targets: untested, recipe, reason }),
        (None, None) => {
            let recipe = task.recipe(
                context,
                targets[0],
                context.places[targets[0]].tracker.identity().likely(),
            );
            Err(Lookup::Miss { targets: targets.into(), recipe, reason: Reason::Absent })
        }
        (None, Some(first)) if !hidden.is_empty() => {
            Err(Lookup::Likely { targets: hidden, cost: first.record.outcome.duration })
        }
        (None, Some(_)) => Ok(stored),
    }
}

/// Why the cache is not asked, if it is not.
fn refusal(context: &Context, task: &Task, target: TargetId) -> Option<Reason> {
    if !context.caches || context.stop.reason().is_some() {
        Some(Reason::CacheOff)
    } else if !task.may_be_cached(context, target) {
        Some(Reason::OptedOut)
    } else if task.is_trivial(context, target) {
        Some(Reason::Trivial)
    } else {
        context.reruns.then_some(Reason::Rerun)
    }
}

fn with_wanted<T>(context: &Context, task: &Task, then: impl FnOnce(&Wanted) -> T) -> T {
    let workload = &context.workload;
    let mut users = workload.users(task.action);
    then(&Wanted {
        action: workload.action(task.action),
        content: &|source| Some(task.made_by_step(source)?.digest),
        timeout: task.timeout,
        accepts_failure: workload.users(task.action).all(|(entry, step)| {
            step.is_none() && (entry.run().expects_failure() || entry.case.known_failure.is_some())
        }),
        failed_last_time: users.any(|(entry, _)| {
            context.suite_records[entry.address.suite].failed.contains(&entry.name)
        }),
    })
}

/// Where targets gave different results, one that fails a case is not hidden by one that passes.
fn reuse_worst(context: &Context, task: &Task, stored: Vec<Stored>) -> Option<Judgement> {
    let judgements = stored
        .into_iter()
        .map(|stored| reuse(context, task, stored))
        .collect::<Option<Vec<_>>>()?;
    judgements.into_iter().max_by_key(|judgement| {
        judgement.reports.iter().filter(|(_, report)| report.result.is_red()).count()
    })
}

/// `None` if it has to run after all, as when an output that is needed is damaged or gone.
fn reuse(
    context: &Context,
    task: &Task,
    Stored { target, recipe, key, record }: Stored,
) -> Option<Judgement> {
    let demand = context.workload.demand(task.action);
    let known: HashMap<_, _> = record.passed.iter().map(|pass| (pass.key, &pass.seen)).collect();
    let (mut passed, mut unchecked) = (Vec::new(), Vec::new());
    for &case in &demand.cases {
        match known
            .get(&verdict_key(context.workload.cases[case].run()))
            .filter(|_| !context.awaits_references(case))
        {
            Some(seen) => passed.push((case, judge::passed_before(context, case, seen))),
            None => unchecked.push(case),
        }
    }

    let needs_blobs = !unchecked.is_empty()
        || demand.first_as_step.is_some()
        || context.options.kept_outputs == KeptOutputs::All;
    let blobs = if needs_blobs { load_blobs(context, &record.outcome)? } else { Blobs::default() };
    let judge::Judged { mut reports, passes } =
        judge::judge(context, task, &unchecked, &record.outcome, &blobs);
    // Only a fresh run leaves its workings, or takes a second sample.
    let wants_workings =
        context.options.keeps_workings && context.places[target].target.backend.can_debug();
    if reports.iter().any(|(_, report)| {
        report.may_have_failed_by_chance() || wants_workings && report.result.is_red()
    }) {
        return None;
    }
    judge::keep_if_wanted(context, task, &reports, &blobs).ok()?;
    let (outcome, observed) = (Arc::new(record.outcome.clone()), record.observed.clone());
    context.results.observer.note_used(&observed);
    context.results.add_verdicts(&key, record, passes, demand.cases.len());

    reports.extend(passed);
    for (_, report) in &mut reports {
        (report.cached, report.seconds) = (true, 0.0);
    }
    context.places[target].target.backend.reused();
    let tail = |Content { digest, size }| match blobs.get(&digest) {
        Some(blob) => Some(blob.tail().into_owned()),
        None => (size <= SHOWN_STREAM_BYTES)
            .then(|| Some(context.cache.blob(&digest)?.tail().into_owned()))?,
    };
    let action = context.workload.action(task.action);
    let command =
        context.options.is_detailed.then(|| command_report::of_outcome(action, &outcome, tail));
    Some(Judgement {
        outcome,
        recipe,
        reports,
        workings: Vec::new(),
        command,
        failure: None,
        observed,
        origin: Origin::Cache,
    })
}

/// An output that equals an input is in the plan or kept already.
fn load_blobs(context: &Context, outcome: &Outcome) -> Option<Blobs> {
    let is_stream = |digest| outcome.last_words() == Some(digest);
    let needed = outcome
        .contents()
        .map(|content| content.digest)
        .filter(|&digest| is_stream(digest) || context.size(&digest).is_none());
    needed.map(|digest| Some((digest, context.cache.blob(&digest)?))).collect()
}
