//! Turns an outcome into the reports of its cases.

use super::task::{Judgement, Pending, Shared, Storage, Task, Venue};
use super::workload::CaseId;
use crate::cache::Record;
use crate::check::{self, Evidence, Verdict, describe};
use crate::outcome::{Blobs, Completed, Outcome, with_tail};
use crate::report::{CaseReport, CaseResult, CheckFailure, CheckReport};
use plan::file::codec;
use plan::{Assertion, Digest, Run, Status};
use std::time::Instant;

/// Names a list of checks under this exact build of the checker.
pub fn verdict_key(run: &Run) -> Digest {
    let assertions: Vec<_> = run.checks.iter().map(|check| &check.assertion).collect();
    Digest::of(&codec::encode(&(crate::identity::checker(), assertions)))
}

/// Checks a result that was just made, and stores it under the build that made it.
pub fn fresh(
    shared: &Shared,
    task: &Task,
    venue: &Venue,
    completed: Completed,
    finished: Instant,
) -> Result<(Judgement, Storage), String> {
    let Completed { outcome, blobs, inbox } = completed;
    let (reports, passed) = judge(shared, task, &task.cases, &outcome, &blobs)?;
    let build = venue.identity.of_result(inbox.as_deref());
    let recipe = task.recipe(shared, &*venue.backend, build);
    let mut storage = Storage::Unstored;
    if build.is_some() && task.may_store {
        if venue.backend.caches_outputs() {
            shared.cache.store_blobs(&outcome, &blobs);
        }
        let (key, record) = (recipe.digest(), Record { outcome: outcome.clone(), passed });
        storage = match venue.identity.reading() {
            Some(reading) => Storage::Pending(Pending { key, record, reading, finished }.into()),
            None => {
                shared.cache.store(&key, &record);
                Storage::Stored
            }
        };
    }
    Ok((Judgement { outcome: outcome.into(), recipe, reports }, storage))
}

type Reports = Vec<(CaseId, CaseReport)>;

/// Also gives the verdict keys of the cases that passed, and keeps the blobs that are needed later.
pub fn judge(
    shared: &Shared,
    task: &Task,
    cases: &[CaseId],
    outcome: &Outcome,
    blobs: &Blobs,
) -> Result<(Reports, Vec<Digest>), String> {
    let (deferred, cases): (Vec<CaseId>, Vec<CaseId>) =
        cases.iter().partition(|&&case| shared.awaits_renewal(case));
    let checks: Vec<Vec<_>> = cases
        .iter()
        .map(|&case| shared.entry(case).run().checks.iter().map(|check| &check.assertion).collect())
        .collect();
    let mut reports: Reports =
        cases.iter().copied().zip(reports(shared, &cases, &checks, outcome, blobs)).collect();
    let passed = reports
        .iter()
        .filter(|(_, report)| task.may_store && report.result == CaseResult::Passed)
        .map(|(case, _)| verdict_key(shared.entry(*case).run()))
        .collect();

    let wanted = shared.settings.wanted;
    let has_trouble = || reports.iter().any(|(_, report)| report.result.is_trouble());
    if task.is_step
        || wanted.all_outputs
        || !deferred.is_empty()
        || wanted.failed_outputs && has_trouble()
    {
        let keep = |(digest, bytes): (&Digest, &Vec<u8>)| shared.scratch.put(*digest, bytes);
        blobs
            .iter()
            .try_for_each(keep)
            .map_err(|error| format!("cannot keep its output in the temporary folder: {error}"))?;
    }
    // These only say when and whether it ran. The verdict follows once the references are written.
    let unjudged = |case| {
        (
            case,
            CaseReport {
                seconds: outcome.duration.as_secs_f64(),
                ..shared.entry(case).report(CaseResult::Error, None)
            },
        )
    };
    reports.extend(deferred.into_iter().map(unjudged));
    Ok((reports, passed))
}

/// `checks` holds the assertions of each case.
pub fn reports(
    shared: &Shared,
    cases: &[CaseId],
    checks: &[Vec<&Assertion>],
    outcome: &Outcome,
    blobs: &Blobs,
) -> Vec<CaseReport> {
    let evidence = Evidence {
        outcome,
        blobs,
        stored: &|digest| shared.kept(digest),
        repeats: shared.settings.sbml.repeats,
    };
    let mut verdicts = check::judge(&checks.concat(), &evidence).into_iter();
    let failure =
        || command_failure(outcome, outcome.last_words().map_or(&[], |stream| &blobs[&stream]));
    cases
        .iter()
        .zip(checks)
        .map(|(&case, own)| {
            report(shared, case, verdicts.by_ref().take(own.len()).collect(), outcome, failure)
        })
        .collect()
}

pub fn passed_before(shared: &Shared, case: CaseId, outcome: &Outcome) -> CaseReport {
    let verdicts = shared.entry(case).run().checks.iter().map(|_| Verdict::Passed).collect();
    report(shared, case, verdicts, outcome, String::new)
}

pub fn passed_checks(run: &Run) -> impl Iterator<Item = CheckReport> {
    run.checks.iter().map(|check| CheckReport {
        passed: true,
        message: describe(&check.assertion),
        failure: None,
    })
}

pub fn command_failure(outcome: &Outcome, printed: &[u8]) -> String {
    match &outcome.error {
        Some(error) => with_tail(format!("the command failed: {error}"), printed),
        None => "the command failed; QCrBox gives no reason for a Python command, so see its container's log".into(),
    }
}

fn report(
    shared: &Shared,
    case: CaseId,
    verdicts: Vec<Verdict>,
    outcome: &Outcome,
    command_failure: impl Fn() -> String,
) -> CaseReport {
    let entry = shared.entry(case);
    let run = entry.run();
    let result_of = |verdict: &Verdict| match verdict {
        Verdict::Passed => CaseResult::Passed,
        Verdict::NotCompared(_) => CaseResult::Skipped,
        Verdict::Unanswerable(_) => CaseResult::Error,
        Verdict::Failed(_) => CaseResult::Failed,
    };
    let mut result = verdicts.iter().map(result_of).max().unwrap_or(CaseResult::Error);
    // What a command printed before it crashed may satisfy every check.
    if result == CaseResult::Passed && outcome.status == Status::Failed && !run.expects_failure() {
        result = CaseResult::Failed;
    }
    let (mut checks, mut message) = (Vec::new(), None);
    if result != CaseResult::Passed || shared.settings.wanted.passed_checks {
        for ((check, mut report), verdict) in
            run.checks.iter().zip(passed_checks(run)).zip(verdicts)
        {
            let is_decisive = result_of(&verdict) == result;
            let source = || {
                shared
                    .source(entry.address.suite)
                    .map(|source| source.excerpt(check.focus, check.span))
            };
            match verdict {
                Verdict::Passed => {}
                Verdict::NotCompared(reason) => {
                    message.get_or_insert(reason);
                    continue;
                }
                Verdict::Unanswerable(reason) => report
                    .fail(&reason, CheckFailure { source: source(), ..CheckFailure::default() }),
                Verdict::Failed(failure) => {
                    let check::Failure { reason, expected, actual, help, figure } = *failure;
                    report.fail(
                        &reason,
                        CheckFailure { expected, actual, help, figure, source: source() },
                    );
                }
            }
            if is_decisive && !report.passed {
                message.get_or_insert_with(|| report.message.clone());
            }
            checks.push(report);
        }
    }
    if result == CaseResult::Failed && outcome.status == Status::Failed {
        let advice = if message.is_none() {
            "\nIf it should fail, add a status check with `expected: failed`."
        } else {
            ""
        };
        message = Some(command_failure() + advice);
    }
    CaseReport { checks, seconds: outcome.duration.as_secs_f64(), ..entry.report(result, message) }
}

impl CheckReport {
    fn fail(&mut self, reason: &str, failure: CheckFailure) {
        (self.passed, self.failure) = (false, Some(failure.into()));
        self.message = format!("expected that {}, but {reason}", self.message);
    }
}
