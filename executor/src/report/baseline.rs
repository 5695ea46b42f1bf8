//! `--baseline`: holds a run against an earlier one.

use super::Report;
use super::model::Baseline;
use crate::outcome::{CaseReport, CaseResult, Change, CheckReport, Figure};
use foldhash::HashMap;

/// `exists` says whether a suite still has a case of some name, though this run may not have it.
pub fn hold_against(
    report: &mut Report,
    earlier: &Report,
    file: String,
    exists: impl Fn(&str, &str) -> bool,
) {
    let before: HashMap<_, _> =
        earlier.cases.iter().map(|case| ((&*case.suite, &*case.name), case)).collect();
    for case in &mut report.cases {
        if let Some(change) = change(before.get(&(&*case.suite, &*case.name)).copied(), case) {
            case.details_mut().change = Some(change);
        }
    }
    let names = earlier.cases.iter().map(|case| (&*case.suite, &*case.name));
    let gone = names
        .filter(|(suite, name)| !exists(suite, name))
        .map(|(suite, name)| (suite.into(), name.into()));
    report.run.baseline = Some(Baseline { file, gone: gone.collect() });
}

fn change(before: Option<&CaseReport>, now: &CaseReport) -> Option<Change> {
    use CaseResult::{Blocked, Error, Failed, KnownFailure, Passed, Skipped};
    // One that never ran excuses nothing.
    let Some(before) = before.filter(|before| !before.details().cancelled) else {
        return now.result.is_red().then_some(Change::Worse);
    };
    let is_worse = match (before.result, now.result) {
        (Failed | Error | Blocked | KnownFailure, Passed) => return Some(Change::Mended),
        (_, Passed | Skipped | KnownFailure) => false,
        (Passed | Skipped | KnownFailure, Failed | Error | Blocked) => true,
        // Its failure may have grown, or hide behind the error.
        (Failed, Error | Blocked) => true,
        (Failed, Failed) => fails_more(before, now),
        (Error | Blocked, Failed | Error | Blocked) => now.details().cancelled,
    };
    is_worse.then_some(Change::Worse)
}

/// Whether a check finds more faults than it did, or more of them fail, or none is reached any more.
fn fails_more(before: &CaseReport, now: &CaseReport) -> bool {
    let has_same_checks = before.checks.len() == now.checks.len();
    let mut pairs = before.checks.iter().zip(&now.checks);
    has_same_checks && pairs.any(|(before, now)| faults(now) > faults(before))
        || now.failed_checks().count() > before.failed_checks().count() && !before.checks.is_empty()
        || now.checks.is_empty() && !before.checks.is_empty()
}

/// One comparison covers a whole file, so its failing once must not excuse all of that.
fn faults(check: &CheckReport) -> usize {
    let Some(failure) = &check.failure else { return usize::from(!check.passed) };
    match &failure.figure {
        _ if check.is_moot => usize::MAX,
        Some(Figure::Differences(differences)) => differences.total.max(1),
        Some(Figure::Breaches { total, .. }) => (*total).max(1),
        Some(Figure::Range { .. } | Figure::Curve { .. }) => 1,
        None if failure.actual.is_some() => 1,
        // It found nothing to look at.
        None => usize::MAX - 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case(result: CaseResult, checks: &[bool]) -> CaseReport {
        let checks = checks
            .iter()
            .map(|&passed| CheckReport { passed, ..CheckReport::default() }.into())
            .collect();
        CaseReport { checks, ..CaseReport::new("s".into(), "a".into(), 0, result) }
    }

    #[test]
    fn an_old_failure_excuses_no_new_one_in_the_same_case() {
        let before = case(CaseResult::Failed, &[true, false]);
        assert_eq!(change(Some(&before), &before), None);
        for checks in [&[false, true][..], &[false, false], &[true, false, false], &[]] {
            assert_eq!(
                change(Some(&before), &case(CaseResult::Failed, checks)),
                Some(Change::Worse)
            );
        }
        assert_eq!(change(Some(&before), &case(CaseResult::Error, &[])), Some(Change::Worse));
    }
}
