//! Turns an outcome into the reports of its cases.

use super::context::{Context, KeptOutputs};
use super::task::Task;
use crate::check::{self, Evidence, describe};
use crate::outcome::{
    Blob, Blobs, CaseReport, CaseResult, CheckFailure, CheckReport, Failure, IoContext, IoError,
    Meaning, Outcome, Seen, Verdict, with_tail,
};
use crate::reuse::{Pass, verdict_key};
use crate::schedule::CaseId;
use plan::{Check, Status};
use std::cell::OnceCell;
use std::sync::Arc;

#[derive(Default)]
pub struct Judged {
    pub reports: Vec<(CaseId, CaseReport)>,
    /// What the cache is to remember of those that passed.
    pub passes: Vec<Pass>,
}

pub fn judge(
    context: &Context,
    task: &Task,
    cases: &[CaseId],
    outcome: &Outcome,
    blobs: &Blobs,
) -> Judged {
    let checks: Vec<_> =
        cases.iter().map(|&case| &context.workload.cases[case].run().checks[..]).collect();
    judge_by(context, task, cases, &checks, outcome, blobs)
}

/// `checks` holds those of each case.
pub fn judge_by(
    context: &Context,
    task: &Task,
    cases: &[CaseId],
    checks: &[&[Arc<Check>]],
    outcome: &Outcome,
    blobs: &Blobs,
) -> Judged {
    let account = OnceCell::new();
    let account = || account.get_or_init(|| self::account(outcome, blobs)).clone();
    let without_checks = |result| {
        cases
            .iter()
            .map(|&case| context.workload.cases[case].report(result, Some(account())))
            .collect()
    };
    let mut passes = Vec::new();
    let mut reports: Vec<CaseReport> = match outcome.ending.meaning() {
        Meaning::NoVerdict => without_checks(CaseResult::Error),
        Meaning::Crash => without_checks(CaseResult::Failed),
        Meaning::Status(status) => {
            let verdicts = verdicts(context, task, checks, outcome, blobs);
            let mut tally = Tally {
                context,
                verdicts: &verdicts.distinct,
                reports: vec![None; verdicts.distinct.len()],
                passes: &mut passes,
            };
            let failure = (status == Status::Failed).then_some(&account as &dyn Fn() -> String);
            let each = cases.iter().zip(checks).zip(&verdicts.of_cases);
            each.map(|((&case, checks), indices)| tally.case(case, checks, indices, failure))
                .collect()
        }
    };
    reports.iter_mut().for_each(|report| report.seconds = outcome.duration.as_secs_f64());
    Judged { reports: cases.iter().copied().zip(reports).collect(), passes }
}

pub fn verdicts(
    context: &Context,
    task: &Task,
    checks: &[&[Arc<Check>]],
    outcome: &Outcome,
    blobs: &Blobs,
) -> check::Verdicts {
    let read = |digest: &_| context.read_among(blobs, digest);
    let argument = |name: &str| task.argument(context, name);
    check::judge(
        checks,
        &Evidence { outcome, read: &read, argument: &argument, options: context.options.checks },
    )
}

/// How a command that did not succeed ended, with the last that it printed.
pub fn account(outcome: &Outcome, blobs: &Blobs) -> String {
    let printed = outcome.last_words().and_then(|stream| blobs.get(&stream)).map(Blob::tail);
    with_tail(outcome.ending.to_string(), &printed.unwrap_or_default())
}

/// `seen` is by each of its checks.
pub fn passed_before(context: &Context, case: CaseId, seen: &[Seen]) -> CaseReport {
    let entry = &context.workload.cases[case];
    let checks = entry.run().checks.iter().zip(seen).filter(|_| context.options.is_detailed);
    let checks = checks.map(|(check, seen)| Arc::new(passed(check, seen))).collect();
    with_notes(CaseReport { checks, ..entry.report(CaseResult::Passed, None) }, seen.iter())
}

fn passed(check: &Check, seen: &Seen) -> CheckReport {
    let seen = Some(seen.text.clone()).filter(|text| !text.is_empty());
    CheckReport {
        passed: true,
        message: describe(&check.assertion),
        seen,
        ..CheckReport::default()
    }
}

fn with_notes<'a>(mut report: CaseReport, seen: impl Iterator<Item = &'a Seen>) -> CaseReport {
    seen.filter(|seen| seen.is_notable)
        .for_each(|seen| report.details_mut().notes.push(seen.text.clone()));
    report
}

/// Keeps the blobs that a later step, a reference or a report needs.
pub fn keep_if_wanted(
    context: &Context,
    task: &Task,
    reports: &[(CaseId, CaseReport)],
    blobs: &Blobs,
) -> Result<(), IoError> {
    let for_reports = match context.options.kept_outputs {
        KeptOutputs::None => false,
        // A case can also turn red later, by its timeout or a warning, and then has no outputs to show.
        KeptOutputs::OfRedCases => reports.iter().any(|(_, report)| report.result.is_red()),
        KeptOutputs::All => true,
    };
    let is_step = context.workload.demand(task.action).first_as_step.is_some();
    if for_reports || is_step || reports.iter().any(|(case, _)| context.awaits_references(*case)) {
        for (digest, blob) in blobs {
            let kept = blob.bytes().and_then(|bytes| context.scratch.put(*digest, &bytes));
            kept.cannot("keep", "its output in the temporary folder")?;
        }
    }
    Ok(())
}

/// Makes the report of each verdict once, however many cases share it.
struct Tally<'a> {
    context: &'a Context,
    verdicts: &'a [Verdict],
    reports: Vec<Option<Arc<CheckReport>>>,
    passes: &'a mut Vec<Pass>,
}

impl Tally<'_> {
    /// `failure` tells how the command failed, if it did.
    fn case(
        &mut self,
        case: CaseId,
        checks: &[Arc<Check>],
        indices: &[usize],
        failure: Option<&dyn Fn() -> String>,
    ) -> CaseReport {
        let entry = &self.context.workload.cases[case];
        let worst = indices
            .iter()
            .map(|&index| result_of(&self.verdicts[index]))
            .max()
            .unwrap_or(CaseResult::Error);
        // What a command printed before it failed may satisfy every check.
        let is_unforeseen =
            worst == CaseResult::Passed && failure.is_some() && !entry.run().expects_failure();
        let result = if is_unforeseen { CaseResult::Failed } else { worst };

        let (mut reports, mut message) = (Vec::new(), None);
        if result != CaseResult::Passed || self.context.options.is_detailed {
            for (check, &index) in checks.iter().zip(indices) {
                if let Verdict::NotCompared(reason) = &self.verdicts[index] {
                    message.get_or_insert_with(|| reason.clone());
                    continue;
                }
                let report = self.check(entry.address.suite, check, index);
                if !report.passed && result_of(&self.verdicts[index]) == result {
                    message.get_or_insert_with(|| report.message.clone());
                }
                reports.push(report);
            }
        }
        if let Some(failure) = failure.filter(|_| result == CaseResult::Failed) {
            let advice = if is_unforeseen {
                "\nIf it should fail, add a status check with `expected: failed`."
            } else {
                ""
            };
            message = Some(failure() + advice);
        }
        if failure.is_some() && !entry.run().expects_failure() {
            let failed = reports.iter_mut().filter(|report| !report.passed);
            failed.for_each(|report| Arc::make_mut(report).is_moot = true);
        }
        let seen = indices.iter().filter_map(|&index| match &self.verdicts[index] {
            Verdict::Passed(seen) => Some(seen),
            Verdict::Failed(_) | Verdict::Unanswerable(_) | Verdict::NotCompared(_) => None,
        });
        if result == CaseResult::Passed && self.context.caches {
            self.passes.push(Pass {
                key: verdict_key(entry.run()),
                seen: seen.clone().cloned().collect(),
            });
        }
        let mut report =
            with_notes(CaseReport { checks: reports, ..entry.report(result, message) }, seen);
        if indices.iter().any(|&index| result_of(&self.verdicts[index]) == CaseResult::Error) {
            report.details_mut().has_error = true;
        }
        report
    }

    fn check(&mut self, suite: usize, check: &Check, index: usize) -> Arc<CheckReport> {
        let failed = |failure: Failure| {
            let Failure {
                reason,
                expected,
                actual,
                help,
                figure,
                scene,
                place,
                is_random,
                may_be_chance,
            } = failure;
            let claim = describe(&check.assertion);
            let source =
                self.context.source(suite).map(|source| source.excerpt(check.focus, check.span));
            CheckReport {
                passed: false,
                message: format!("expected that {claim}, but {reason}"),
                failure: Some(Box::new(CheckFailure {
                    claim,
                    place,
                    is_unreached: false,
                    is_random,
                    expected,
                    actual,
                    help,
                    source,
                    figure,
                    scene,
                    may_be_chance,
                })),
                ..CheckReport::default()
            }
        };
        let make = || match &self.verdicts[index] {
            Verdict::Passed(seen) => passed(check, seen),
            Verdict::NotCompared(_) => passed(check, &Seen::default()),
            Verdict::Unanswerable(reason) => failed(*Failure::new(reason)),
            Verdict::Failed(failure) => failed((**failure).clone()),
        };
        self.reports[index].get_or_insert_with(|| Arc::new(make())).clone()
    }
}

fn result_of(verdict: &Verdict) -> CaseResult {
    match verdict {
        Verdict::Passed(_) => CaseResult::Passed,
        Verdict::NotCompared(_) => CaseResult::Skipped,
        Verdict::Unanswerable(_) => CaseResult::Error,
        Verdict::Failed(_) => CaseResult::Failed,
    }
}
