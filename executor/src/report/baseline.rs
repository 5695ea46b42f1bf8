//! `--baseline`: holds a run against an earlier one.

use super::Report;
use super::model::Baseline;
use crate::outcome::{
    Breach, CaseReport, CaseResult, Change, CheckFailure, CheckReport, Curve, Difference,
    DifferenceKind, Figure,
};
use foldhash::{HashMap, HashSet};
use std::hash::Hash;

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
        (Passed, Skipped) => return Some(Change::Skipped),
        (_, Passed | Skipped | KnownFailure) => false,
        (Passed | Skipped | KnownFailure, Failed | Error | Blocked) => true,
        // Its failure may have grown, or hide behind the error.
        (Failed, Error | Blocked) => true,
        // Only its mark, which has to go, can make a known failure count as failed.
        (_, Failed) if now.details().known_failure.is_some() => true,
        (Failed, Failed) | (Error | Blocked, Failed | Error | Blocked) => {
            now.details().cancelled || !excuses_case(before, now)
        }
    };
    is_worse.then_some(Change::Worse)
}

/// Neither has passed.
fn excuses_case(before: &CaseReport, now: &CaseReport) -> bool {
    if before.checks.is_empty() {
        // It never got as far as its checks, and nothing is worse than that.
        return true;
    } else if now.failed_checks().next().is_none() {
        // So it is the command that is at fault.
        return before.failed_checks().next().is_none();
    }
    let mut namesakes = HashMap::<_, Vec<_>>::default();
    for check in before.checks.iter().rev() {
        namesakes.entry(check.claim()).or_default().push(check);
    }
    let has_as_many = before.checks.len() == now.checks.len();
    now.checks.iter().enumerate().all(|(place, check)| {
        // A check that has been edited is known by its place.
        let partner = (namesakes.get_mut(check.claim()).and_then(Vec::pop))
            .or_else(|| before.checks.get(place).filter(|_| has_as_many));
        check.passed || partner.is_some_and(|partner| excuses_check(partner, check))
    })
}

/// `now` has failed.
fn excuses_check(before: &CheckReport, now: &CheckReport) -> bool {
    match (before.failure.as_deref(), now.failure.as_deref()) {
        _ if before.passed => false,
        _ if before.is_moot || now.is_moot => before.is_moot,
        (Some(before), Some(now)) if has_compared(before) => {
            has_compared(now) && has_no_new_fault(before, now)
        }
        _ => true,
    }
}

/// Whether it found something to look at.
fn has_compared(failure: &CheckFailure) -> bool {
    failure.figure.is_some() || failure.actual.is_some()
}

/// One comparison covers a whole file, so its failing once must not excuse all of that.
fn has_no_new_fault(before: &CheckFailure, now: &CheckFailure) -> bool {
    match (&before.figure, &now.figure) {
        (Some(Figure::Differences(before)), Some(Figure::Differences(now)))
            if before.rows.len() == before.total =>
        {
            now.total <= before.total && is_subset(&now.rows, &before.rows, place_of_difference)
        }
        (
            Some(Figure::Breaches { total, rows }),
            Some(Figure::Breaches { total: more, rows: new }),
        ) if rows.len() == *total => {
            more <= total && is_subset(new, rows, |Breach { rule, atoms, .. }| (rule, atoms))
        }
        (
            Some(Figure::Curve { first, others }),
            Some(Figure::Curve { first: one, others: more }),
        ) => {
            let known = failing_points([&**first].into_iter().chain(others));
            let is_lost_anywhere = known.iter().any(|(.., is_lost)| *is_lost);
            let is_known = |(variable, row, is_lost): (_, _, bool)| match now.is_random {
                // Another sample misses at other points.
                true => is_lost_anywhere || !is_lost,
                false => {
                    known.contains(&(variable, row, is_lost))
                        || known.contains(&(variable, row, true))
                }
            };
            // Reports of format 1 list no points.
            known.is_empty()
                || failing_points([&**one].into_iter().chain(more)).into_iter().all(is_known)
        }
        (before, now) => count_faults(now.as_ref()) <= count_faults(before.as_ref()),
    }
}

/// A value that was changed and is now lost has another place.
fn place_of_difference(difference: &Difference) -> (&str, &str, bool) {
    let is_lost = difference.kind == Some(DifferenceKind::Lost);
    (&difference.name, &difference.row, is_lost)
}

/// Each with its variable, its row, and whether it is lost to NaN or an infinity.
fn failing_points<'a>(curves: impl Iterator<Item = &'a Curve>) -> HashSet<(&'a str, usize, bool)> {
    let of_curve = |curve: &'a Curve| {
        let is_lost = |row: usize| curve.delivered.get(row).is_none_or(Option::is_none);
        curve.failing.iter().map(move |point| (&*curve.variable, point.row, is_lost(point.row)))
    };
    curves.flat_map(of_curve).collect()
}

fn count_faults(figure: Option<&Figure>) -> usize {
    match figure {
        Some(Figure::Differences(differences)) => differences.total.max(1),
        Some(Figure::Breaches { total, .. }) => (*total).max(1),
        Some(Figure::Range { .. } | Figure::Curve { .. }) | None => 1,
    }
}

fn is_subset<'a, T, K: Eq + Hash>(part: &'a [T], whole: &'a [T], key: impl Fn(&'a T) -> K) -> bool {
    let known: HashSet<_> = whole.iter().map(&key).collect();
    part.iter().all(|item| known.contains(&key(item)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::outcome::{Differences, FailingPoint};

    /// Each check is a letter, and a capital one fails.
    fn case(result: CaseResult, checks: &str) -> CaseReport {
        let check = |letter: char| CheckReport {
            passed: letter.is_lowercase(),
            message: letter.to_lowercase().collect(),
            ..CheckReport::default()
        };
        let checks = checks.chars().map(|letter| check(letter).into()).collect();
        CaseReport { checks, ..CaseReport::new("s".into(), "a".into(), 0, result) }
    }

    fn is_excused(before: Figure, now: Figure, is_random: bool) -> bool {
        let failure =
            |figure| CheckFailure { figure: Some(figure), is_random, ..Default::default() };
        has_no_new_fault(&failure(before), &failure(now))
    }

    #[test]
    fn an_old_failure_excuses_no_new_one_in_the_same_case() {
        for result in [CaseResult::Failed, CaseResult::Error] {
            let after = |checks| change(Some(&case(result, "aB")), &case(result, checks));
            for checks in ["aB", "Ba", "B", "acB", "aC"] {
                assert_eq!(after(checks), None, "{checks}");
            }
            for checks in ["Ab", "AB", "aBC", "A", "ab", ""] {
                assert_eq!(after(checks), Some(Change::Worse), "{checks}");
            }
        }
        let [failed, error] = [case(CaseResult::Failed, "aB"), case(CaseResult::Error, "")];
        assert_eq!(change(Some(&failed), &error), Some(Change::Worse));
        assert_eq!(change(Some(&error), &failed), None);
    }

    #[test]
    fn fewer_differences_are_worse_if_one_is_new() {
        let of = |names: &str| {
            let rows: Vec<_> = names.chars().map(|name| Difference::new(name, "", 1, 2)).collect();
            Figure::Differences(Differences { total: rows.len(), rows, categories: Vec::new() })
        };
        assert!(is_excused(of("abc"), of("ca"), false));
        assert!(!is_excused(of("abc"), of("d"), false));
    }

    #[test]
    fn a_curve_may_fail_at_no_new_point_unless_it_is_a_sample() {
        let of = |rows: &[usize], value| {
            let point = |&row| FailingPoint { row, expected: "0".into(), delivered: "1".into() };
            let first = Curve {
                failing: rows.iter().map(point).collect(),
                delivered: vec![value; 3],
                ..Curve::default()
            };
            Figure::Curve { first: first.into(), others: Vec::new() }
        };
        for is_random in [false, true] {
            assert!(is_excused(of(&[0, 1], Some(1.0)), of(&[1], Some(2.0)), is_random));
            assert!(is_excused(of(&[1], None), of(&[1], Some(2.0)), is_random));
            assert!(!is_excused(of(&[1], Some(1.0)), of(&[1], None), is_random));
            assert_eq!(is_excused(of(&[1], Some(1.0)), of(&[2], Some(1.0)), is_random), is_random);
        }
    }
}
