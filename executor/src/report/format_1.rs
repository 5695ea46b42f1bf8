//! The JSON report as release 0.1.0 wrote it. These types never change.

use crate::outcome as live;
use serde::Deserialize;
use std::sync::Arc;

#[derive(Deserialize)]
pub struct Report {
    summary: Summary,
    run: Run,
    cases: Vec<Case>,
    timeline: Vec<SlotUse>,
}

/// The other counts follow from the cases.
#[derive(Deserialize)]
struct Summary {
    executed: usize,
}

#[derive(Deserialize)]
struct Run {
    plan: String,
    selected: usize,
    selection: String,
    shard: Option<Shard>,
    interrupted: bool,
    collected: bool,
    seconds: f64,
    warnings: Vec<String>,
    notes: Vec<String>,
}

#[derive(Deserialize)]
struct Shard {
    index: usize,
    count: usize,
}

#[derive(Deserialize)]
struct Case {
    suite: Arc<str>,
    name: String,
    result: CaseResult,
    cached: bool,
    seconds: f64,
    message: Option<String>,
    checks: Vec<Check>,
    index: usize,
    details: Option<Details>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum CaseResult {
    Passed,
    Skipped,
    Blocked,
    Error,
    Failed,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    description: Option<String>,
    tags: Vec<String>,
    warnings: Vec<String>,
    preconditions: Vec<String>,
    why: Vec<String>,
    cancelled: bool,
}

#[derive(Deserialize)]
struct Check {
    passed: bool,
    message: String,
    failure: Option<Failure>,
}

#[derive(Deserialize)]
struct Failure {
    expected: Option<String>,
    actual: Option<String>,
    help: Option<String>,
    source: Option<Excerpt>,
    figure: Option<Figure>,
}

#[derive(Deserialize)]
struct Excerpt {
    line: usize,
    column: usize,
    first_line: usize,
    text: String,
    marked: Span,
}

#[derive(Deserialize)]
struct Span {
    start: u32,
    end: u32,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Figure {
    Range {
        min: Option<f64>,
        max: Option<f64>,
        actual: f64,
    },
    Differences {
        total: usize,
        rows: Vec<Difference>,
    },
    Curve {
        variable: String,
        worst: usize,
        time: Points,
        expected: Points,
        delivered: Points,
        low: Points,
        high: Points,
    },
}

type Points = Vec<Option<f64>>;

#[derive(Deserialize)]
struct Difference {
    name: String,
    row: String,
    expected: String,
    actual: String,
}

#[derive(Deserialize)]
struct SlotUse {
    slot: String,
    label: String,
    case: usize,
    start: f64,
    seconds: f64,
}

impl From<Report> for super::Report {
    fn from(Report { summary, run, cases, timeline }: Report) -> Self {
        let Run {
            plan,
            selected,
            selection,
            shard,
            interrupted,
            collected,
            seconds,
            warnings,
            notes,
        } = run;
        let shard = shard.map(|Shard { index, count }| super::Shard { index, count });
        let remarks = live::Remarks { warnings, notes };
        let run = super::RunFacts {
            plan,
            selected,
            selection,
            shard,
            interrupted,
            collected,
            seconds,
            remarks,
            ..Default::default()
        };
        let timeline = timeline.into_iter().map(|SlotUse { slot, label, case, start, seconds }| {
            live::SlotUse { slot, label, case, start, seconds }
        });
        let report = super::Report::new(
            run,
            cases.into_iter().map(case).collect(),
            summary.executed,
            timeline.collect(),
        );
        super::Report { format: 1, ..report }
    }
}

fn case(
    Case { suite, name, result, cached, seconds, message, checks, index, details }: Case,
) -> live::CaseReport {
    let result = match result {
        CaseResult::Passed => live::CaseResult::Passed,
        CaseResult::Skipped => live::CaseResult::Skipped,
        CaseResult::Blocked => live::CaseResult::Blocked,
        CaseResult::Error => live::CaseResult::Error,
        CaseResult::Failed => live::CaseResult::Failed,
    };
    let details =
        details.map(|Details { description, tags, warnings, preconditions, why, cancelled }| {
            Box::new(live::Details {
                description,
                tags,
                warnings,
                preconditions,
                why,
                cancelled,
                ..Default::default()
            })
        });
    let check = |Check { passed, message, failure }| {
        Arc::new(live::CheckReport {
            passed,
            message,
            failure: failure.map(self::failure),
            ..Default::default()
        })
    };
    live::CaseReport {
        command: None,
        suite,
        name,
        result,
        cached,
        seconds,
        message,
        checks: checks.into_iter().map(check).collect(),
        index,
        details,
    }
}

fn failure(Failure { expected, actual, help, source, figure }: Failure) -> Box<live::CheckFailure> {
    let source = source.map(|Excerpt { line, column, first_line, text, marked }| {
        let marked = plan::finding::Span { start: marked.start, end: marked.end };
        plan::finding::Excerpt { line, column, first_line, text, marked }
    });
    let difference = |Difference { name, row, expected, actual }| {
        live::Difference::new(name, row, expected, actual)
    };
    let figure = figure.map(|figure| match figure {
        Figure::Range { min, max, actual } => live::Figure::Range { min, max, actual },
        Figure::Differences { total, rows } => {
            let rows = rows.into_iter().map(difference).collect();
            live::Figure::Differences(live::Differences { total, rows, categories: Vec::new() })
        }
        Figure::Curve { variable, worst, time, expected, delivered, low, high } => {
            let curve = live::Curve {
                variable,
                worst,
                failing: Vec::new(),
                time,
                expected,
                delivered,
                low,
                high,
            };
            live::Figure::Curve { first: curve.into(), others: Vec::new() }
        }
    });
    Box::new(live::CheckFailure { expected, actual, help, source, figure, ..Default::default() })
}
