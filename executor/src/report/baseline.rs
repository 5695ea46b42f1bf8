//! `--baseline`: holds a run against an earlier one.

use super::Report;
use super::model::Baseline;
use crate::outcome::{
    Breach, CaseReport, CaseResult, Change, CheckFailure, CheckReport, Curve, Difference,
    DifferenceKind, Figure,
};
use foldhash::{HashMap, HashSet};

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
    let blames_command = |check: &CheckReport| {
        check.is_moot || check.failure.as_ref().is_some_and(|failure| failure.is_unreached)
    };
    match (before.failure.as_deref(), now.failure.as_deref()) {
        _ if before.passed => false,
        // Reports of format 1 tell too little of a failure to hold another against it.
        (Some(before), _) if before.claim.is_empty() => true,
        _ if blames_command(before) || blames_command(now) => blames_command(before),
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
    let (known, found) = (faults(before), faults(now));
    if now.is_random {
        // Another sample misses at other points.
        let has_loss = |faults: &[Fault]| faults.iter().any(|fault| fault.is_lost);
        return has_loss(&known) || !has_loss(&found);
    }
    let [allowed, total] = [(before, &known), (now, &found)].map(|(of, listed)| count(of, listed));
    // Without all their places, only their number can be held against the new one.
    let is_placed = known.len() == allowed;
    let known: HashSet<_> = known.into_iter().collect();
    let is_known =
        |fault: Fault| known.contains(&fault) || known.contains(&Fault { is_lost: true, ..fault });
    total <= allowed && (!is_placed || found.into_iter().all(is_known))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Fault<'a> {
    place: Place<'a>,
    /// The value is gone or not finite, which is worse than a wrong one.
    is_lost: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place<'a> {
    Item { name: &'a str, row: &'a str },
    Atoms { rule: &'a str, atoms: &'a [String] },
    Point { variable: &'a str, row: usize },
}

/// Those that it lists.
fn faults(failure: &CheckFailure) -> Vec<Fault<'_>> {
    let wrong = |place| Fault { place, is_lost: false };
    match (&failure.place, &failure.figure) {
        (Some([name, row]), _) => vec![wrong(Place::Item { name, row })],
        (None, Some(Figure::Differences(all))) => all.rows.iter().map(of_difference).collect(),
        (None, Some(Figure::Breaches { rows, .. })) => rows
            .iter()
            .map(|Breach { rule, atoms, .. }| wrong(Place::Atoms { rule, atoms }))
            .collect(),
        (None, Some(Figure::Curve { first, others })) => {
            [&**first].into_iter().chain(others).flat_map(of_curve).collect()
        }
        (None, Some(Figure::Range { .. }) | None) => Vec::new(),
    }
}

fn of_difference(Difference { name, row, kind, .. }: &Difference) -> Fault<'_> {
    Fault { place: Place::Item { name, row }, is_lost: *kind == Some(DifferenceKind::Lost) }
}

fn of_curve(curve: &Curve) -> impl Iterator<Item = Fault<'_>> {
    curve.failing.iter().map(|point| Fault {
        place: Place::Point { variable: &curve.variable, row: point.row },
        is_lost: curve.delivered.get(point.row).is_none_or(Option::is_none),
    })
}

/// With those that are not listed.
fn count(failure: &CheckFailure, listed: &[Fault]) -> usize {
    match &failure.figure {
        Some(Figure::Differences(differences)) => differences.total,
        Some(Figure::Breaches { total, .. }) => *total,
        Some(Figure::Range { .. } | Figure::Curve { .. }) | None => listed.len().max(1),
    }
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
    fn one_failing_row_excuses_no_other() {
        let at = |row: &str| CheckFailure {
            place: Some(["_a", row].map(String::from)),
            ..Default::default()
        };
        assert!(has_no_new_fault(&at("O1"), &at("O1")));
        assert!(!has_no_new_fault(&at("O1"), &at("N1")));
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
