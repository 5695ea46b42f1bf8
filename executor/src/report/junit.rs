//! JUnit XML, as GitHub, GitLab and Jenkins read it.

use super::Report;
use super::terminal::explanation;
use crate::outcome::{CaseReport, CaseResult};
use anstream::adapter::strip_str;
use plan::text::printable;
use quick_junit::{NonSuccessKind, Property, TestCase, TestCaseStatus, TestSuite};
use std::time::Duration;

pub fn junit(report: &Report) -> String {
    let mut xml = quick_junit::Report::new("qcrbox-suite");
    xml.set_time(duration(report.run.seconds));
    for cases in report.cases.chunk_by(|a, b| a.suite == b.suite) {
        let mut suite = TestSuite::new(&*printable(&cases[0].suite));
        suite
            .set_time(duration(cases.iter().map(|case| case.seconds).sum()))
            .add_test_cases(cases.iter().map(test_case));
        let settings = report.run.settings.iter();
        suite.add_properties(
            settings.map(|(name, value)| Property::new(&*printable(name), &*printable(value))),
        );
        xml.add_test_suite(suite);
    }
    xml.to_string().expect("it is written to memory")
}

fn test_case(case: &CaseReport) -> TestCase {
    let mut status = match case.result {
        CaseResult::Passed => TestCaseStatus::success(),
        // As pytest writes an expected failure.
        CaseResult::Skipped | CaseResult::KnownFailure => TestCaseStatus::skipped(),
        CaseResult::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        CaseResult::Error | CaseResult::Blocked => {
            TestCaseStatus::non_success(NonSuccessKind::Error)
        }
    };
    let explanation = strip_str(&explanation(case, true)).to_string();
    status.set_message(&*printable(
        case.message.as_deref().and_then(|message| message.lines().next()).unwrap_or_default(),
    ));
    if let (CaseResult::KnownFailure, Some(reason)) = (case.result, &case.details().known_failure) {
        status
            .set_type("known_failure")
            .set_message(format!("known failure: {}", printable(reason)));
    } else if case.result.is_red() {
        status.set_type(case.result.word()).set_description(explanation.as_str());
    }
    let mut test = TestCase::new(&*printable(&case.name), status);
    test.set_classname(&*printable(&case.suite)).set_time(duration(case.seconds));
    if !case.result.is_red() && !explanation.is_empty() {
        test.set_system_out(explanation);
    }
    test
}

fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}
