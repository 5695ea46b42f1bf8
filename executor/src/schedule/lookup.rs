//! Answers a task from the cache, if that can be trusted.

use super::judge::{self, verdict_key};
use super::task::{Judgement, Lookup, Miss, Shared, Task, Venue};
use crate::cache::Record;
use crate::outcome::Blobs;
use foldhash::HashSet;
use plan::{Digest, Recipe, Status};

/// `venues` are the sites that could run it. A result from any of their builds will do.
pub fn look_up(shared: &Shared, task: &Task, venues: &[Venue]) -> Lookup {
    let (mut miss, mut likely) = (None, None);
    for venue in venues {
        let build = venue.identity.likely();
        let recipe = task.recipe(shared, &*venue.backend, build);
        let key = recipe.digest();
        let mut cause = Miss::Absent;
        let usable = |record: &Record| {
            obstacle(shared, task, record).inspect(|found| cause = *found).is_none()
        };
        let record = build.filter(|_| task.may_reuse).and_then(|_| {
            shared.cache.record(&key).filter(usable).or_else(|| {
                shared.cache.fetch(&key).filter(|record| obstacle(shared, task, record).is_none())
            })
        });
        match record {
            Some(record) if venue.identity.confirmed().is_none() => {
                likely.get_or_insert(Lookup::Likely {
                    site: venue.id,
                    duration: record.outcome.duration,
                });
            }
            record => match record.and_then(|record| reuse(shared, task, &key, record, &recipe)) {
                Some(judgement) => return Lookup::Hit(judgement),
                None => drop(miss.get_or_insert(Lookup::Miss(recipe, cause))),
            },
        }
    }
    likely.or(miss).unwrap_or(Lookup::Miss(Recipe::default(), Miss::Absent))
}

fn obstacle(shared: &Shared, task: &Task, Record { outcome, .. }: &Record) -> Option<Miss> {
    let expects_failure = |&case| shared.entry(case).run().expects_failure();
    if outcome.status == Status::Failed && (task.is_step || !task.cases.iter().all(expects_failure))
    {
        Some(Miss::Failed)
    } else {
        (outcome.duration > task.timeout).then_some(Miss::TooSlow)
    }
}

/// `None` if an output that is needed is damaged or gone.
fn reuse(
    shared: &Shared,
    task: &Task,
    key: &Digest,
    mut record: Record,
    recipe: &Recipe,
) -> Option<Judgement> {
    let known: HashSet<_> = record.passed.iter().copied().collect();
    let has_passed = |case| {
        !shared.awaits_renewal(case) && known.contains(&verdict_key(shared.entry(case).run()))
    };
    let (passed, unchecked): (Vec<_>, Vec<_>) =
        task.cases.iter().copied().partition(|&case| has_passed(case));
    let mut blobs = Blobs::default();
    if !unchecked.is_empty() || task.is_step || shared.settings.wanted.all_outputs {
        let inputs: Vec<_> = shared
            .action(task.action)
            .files()
            .filter_map(|(_, source)| task.digest(source))
            .collect();
        for digest in record.outcome.digests() {
            let as_input = inputs.contains(&digest).then(|| shared.kept(&digest).ok()).flatten();
            blobs.insert(digest, as_input.or_else(|| shared.cache.blob(&digest))?);
        }
    }
    let (mut reports, newly_passed) =
        judge::judge(shared, task, &unchecked, &record.outcome, &blobs).ok()?;
    reports.extend(
        passed.into_iter().map(|case| (case, judge::passed_before(shared, case, &record.outcome))),
    );
    reports.iter_mut().for_each(|(_, report)| (report.cached, report.seconds) = (true, 0.0));
    if shared.settings.dry_run {
        // It leaves no trace.
    } else if newly_passed.is_empty() {
        shared.cache.publish_if_absent(key, &record);
    } else {
        // Room for this run's verdicts and some of other branches', but not for every edit ever made.
        let kept = record.passed.len().min(task.cases.len() + 32);
        record.passed = [&record.passed[record.passed.len() - kept..], &newly_passed].concat();
        shared.cache.store(key, &record);
    }
    Some(Judgement { outcome: record.outcome.into(), recipe: recipe.clone(), reports })
}
