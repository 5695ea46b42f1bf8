//! Marks the YAML line of each failed check in GitHub Actions.

use super::Report;
use plan::finding::Severity;
use plan::finding::github::{Place, annotation};

pub fn annotations(report: &Report) -> impl Iterator<Item = String> {
    report.cases.iter().filter(|case| case.result.is_red()).flat_map(|case| {
        case.failed_checks().filter_map(|check| {
            let source = check.failure.as_ref()?.source.as_ref()?;
            let place = Place { file: &case.suite, line: source.line, column: source.column };
            Some(annotation(Severity::Error, place, &case.name, &check.message))
        })
    })
}
