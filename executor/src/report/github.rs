//! What keeps a run from passing, for GitHub Actions.

use super::Report;
use crate::outcome::{CaseReport, CaseResult, Change};
use plan::finding::Severity;
use plan::finding::github::Annotation;
use std::cmp::Reverse;

/// So many of each kind come first, so that ten failures hide no crash and no error.
const LEADING: usize = 3;

/// The worst first, and one for every case before a second for any.
pub fn annotations(report: &Report) -> Vec<Annotation> {
    let counts = |case: &&CaseReport| match report.run.baseline {
        Some(_) => case.details().change == Some(Change::Worse),
        None => case.result.is_red(),
    };
    let (mut ranked, mut errors) = (Vec::new(), foldhash::HashSet::default());
    let mut of_kind = std::collections::BTreeMap::new();
    for case in report.cases.iter().filter(counts) {
        // A server that is down says the same for every case.
        let is_repeat = case.result != CaseResult::Failed && !errors.insert(&case.message);
        // A crash leaves no check to fail.
        let kind = (Reverse(case.result), !case.checks.is_empty());
        let earlier = of_kind.entry(kind).or_insert(0);
        *earlier += 1;
        let rank = |place: usize| (is_repeat, place, *earlier > LEADING, kind);
        ranked.extend(
            of_case(case, report)
                .into_iter()
                .enumerate()
                .map(|(place, annotation)| (rank(place), annotation)),
        );
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, annotation)| annotation).collect()
}

fn of_case(case: &CaseReport, report: &Report) -> Vec<Annotation> {
    let annotation = |check: Option<&crate::outcome::CheckReport>, message: &str| Annotation {
        severity: Severity::Error,
        file: Some(
            report
                .run
                .repository_paths
                .get(&*case.suite)
                .map_or(&*case.suite, String::as_str)
                .into(),
        ),
        position: check
            .and_then(|check| check.failure.as_ref()?.source.as_ref())
            .map(|source| (source.line, source.column)),
        title: case.name.clone(),
        message: message.into(),
    };
    let own: Vec<_> = case
        .failed_checks()
        .filter(|check| !check.is_moot)
        .map(|check| annotation(Some(check), &check.message))
        .collect();
    if own.is_empty() {
        vec![annotation(
            case.failed_checks().next(),
            case.message.as_deref().unwrap_or(case.result.word()),
        )]
    } else {
        own
    }
}
