//! One case, in words.

use super::{BOLD, DIM, GREEN, RED, SHOWN_ROWS, Verbosity, View, YELLOW};
use crate::outcome::{CaseReport, CaseResult, CheckReport, Figure};
use plan::text::{printable, printable_lines};

pub fn render(case: &CaseReport, repeats_error: bool, view: &View) -> String {
    let (style, word) = match case.result {
        _ if case.details().would_run => (BOLD, "RUN"),
        CaseResult::Passed => (GREEN, "PASS"),
        CaseResult::Failed => (RED, "FAIL"),
        CaseResult::Error => (RED, "ERROR"),
        CaseResult::Blocked => (YELLOW, "BLOCKED"),
        CaseResult::KnownFailure => (YELLOW, "KNOWN"),
        CaseResult::Skipped => (DIM, "SKIP"),
    };
    let remark = match (case.result, &case.message) {
        _ if case.details().would_run => String::new(),
        (CaseResult::Skipped, Some(reason)) => format!(" ({})", printable(reason)),
        (CaseResult::KnownFailure, _) => {
            format!(" ({})", printable(case.details().known_failure.as_deref().unwrap_or_default()))
        }
        _ if repeats_error => " (as above)".into(),
        _ if case.cached => " (cached)".into(),
        _ if case.seconds > 0.0 => format!(" ({:.2} s)", case.seconds),
        _ => String::new(),
    };
    let mut text =
        format!("  {style}{word:7}{style:#} {}{DIM}{remark}{DIM:#}\n", printable(&case.name));
    if case.result == CaseResult::KnownFailure && view.verbosity != Verbosity::Verbose {
        return text;
    }
    let rerun = view
        .rerun
        .as_ref()
        .filter(|_| case.result.is_red() && !repeats_error && !case.details().cancelled);
    let rerun = rerun.and_then(|start| {
        let name = shlex::try_quote(&format!("{}::{}", case.suite, case.name)).ok()?.into_owned();
        Some(format!("{DIM}rerun: {} --filter {}{DIM:#}", printable(start), printable(&name)))
    });
    for line in explanation(case, !repeats_error).lines().chain(rerun.as_deref()) {
        text.extend(["          ", line, "\n"]);
    }
    text
}

/// All that there is to say of a case beyond its result. With terminal colours.
pub fn explanation(case: &CaseReport, with_message: bool) -> String {
    let details = case.details();
    let mut lines: Vec<String> =
        details.why.iter().map(|why| format!("{DIM}why:{DIM:#} {}", printable(why))).collect();
    lines.extend(
        details
            .warnings
            .iter()
            .map(|warning| format!("{YELLOW}warning:{YELLOW:#} {}", printable(warning))),
    );
    lines.extend(details.notes.iter().map(|note| format!("{DIM}note: {}{DIM:#}", printable(note))));
    let is_said =
        |message: &&String| case.failed_checks().any(|check| check.message.ends_with(*message));
    if let Some(message) = case.message.as_ref().filter(|message| {
        with_message && case.result >= CaseResult::KnownFailure && !is_said(message)
    }) {
        // The bar also keeps a program's output from being read as a command to a CI runner.
        lines.extend(printable_lines(message).lines().map(|line| format!("{DIM}|{DIM:#} {line}")));
    }
    lines.extend(
        case.failed_checks()
            .filter(|failed| !failed.is_moot)
            .flat_map(|failed| check(failed, &case.suite)),
    );
    lines.extend(
        details
            .preconditions
            .iter()
            .map(|precondition| format!("{BOLD}precondition:{BOLD:#} {}", printable(precondition))),
    );
    lines.join("\n")
}

fn check(check: &CheckReport, suite: &str) -> Vec<String> {
    let mut lines = vec![format!("{RED}✗{RED:#} {}", printable(&check.message))];
    let Some(failure) = &check.failure else { return lines };
    lines.extend(failure.source.iter().map(|source| source.render(suite)));
    for (label, text) in
        [("expected:", &failure.expected), ("actual:", &failure.actual), ("help:", &failure.help)]
    {
        lines.extend(
            text.iter().map(|text| format!("  {BOLD}{label:9}{BOLD:#} {}", printable(text))),
        );
    }
    if let Some(Figure::Differences(all)) = &failure.figure {
        let table = super::differences(all, ["expected", "actual"], SHOWN_ROWS);
        lines.extend(table.iter().map(|line| format!("  {line}")));
    }
    if let Some(Figure::Breaches { total: total @ 2.., rows }) = &failure.figure {
        let shown = rows.iter().take(SHOWN_ROWS);
        lines.extend(shown.map(|breach| {
            format!("  {}: {}", printable(&breach.rule), printable(&breach.message))
        }));
        lines.extend((*total > SHOWN_ROWS).then(|| format!("  and {} more", total - SHOWN_ROWS)));
    }
    lines
}
