//! The last lines of a run.

use super::{BOLD, DIM, GREEN, RED, Verbosity, YELLOW};
use crate::outcome::{CaseResult, Change, ReferenceChange};
use crate::report::{Exit, Report, Summary};
use plan::text::{count, printable};

/// A longer table of tags is cut down to those with red cases.
const TAG_ROWS: usize = 20;

pub fn render(report: &Report, verbosity: Verbosity) -> String {
    let Summary { executed, cached, .. } = report.summary;
    let (style, ending) = match report.exit() {
        Exit::Passed => (GREEN, ""),
        Exit::Interrupted => (RED, " Interrupted."),
        _ if report.summary.checked() == 0 => (RED, " Nothing was checked."),
        _ => (RED, ""),
    };
    let (ran, seconds) = (count(executed, "command"), report.run.seconds);
    format!(
        "\n{}{}{}{}{}{style}{}{style:#} in {seconds:.2} s: {ran} ran, {} from the cache.{ending}\n",
        if verbosity == Verbosity::Quiet {
            String::new()
        } else {
            tags(report, verbosity == Verbosity::Verbose)
        },
        references(report),
        baseline(report),
        simulator(report),
        remarks(report),
        report.summary.in_words(),
        count(cached, "case")
    )
}

fn references(report: &Report) -> String {
    let told = |change: &ReferenceChange| {
        let verb = if change.is_written { "wrote" } else { "would write" };
        format!("{BOLD}note:{BOLD:#} {verb} the reference {}", reference_change(change))
    };
    report.run.references.iter().map(told).collect()
}

/// Its path, and a table of what changes in it.
pub fn reference_change(
    ReferenceChange { path, is_new, differences, .. }: &ReferenceChange,
) -> String {
    let what = match differences {
        _ if *is_new => ", which is new".into(),
        Some(all) if all.total > 0 => {
            let table = super::differences(all, ["old", "new"], super::SHOWN_ROWS).join("\n  ");
            format!(", with {}\n  {table}", count(all.total, "change"))
        }
        Some(_) | None => String::new(),
    };
    format!("{}{what}\n", printable(path))
}

/// A plan does not say which simulator it was run with, or how.
fn simulator(report: &Report) -> String {
    let settings = report.run.settings.iter().map(|(name, value)| format!("{name}: {value}"));
    let line = settings.rev().collect::<Vec<_>>().join("; ");
    if report.run.settings.contains_key("simulator") {
        format!("{DIM}{}{DIM:#}\n", printable(&line))
    } else {
        String::new()
    }
}

fn baseline(report: &Report) -> String {
    let Some(baseline) = &report.run.baseline else { return String::new() };
    let names =
        |change| report.changed(change).map(|case| (&*case.suite, &*case.name)).collect::<Vec<_>>();
    let gone = baseline.gone.iter().map(|(suite, name)| (&**suite, &**name)).collect();
    let groups = [
        (DIM, "gone", gone),
        (YELLOW, "now skipped", names(Change::Skipped)),
        (GREEN, "mended", names(Change::Mended)),
        (RED, "worse", names(Change::Worse)),
    ];
    let mut text = String::new();
    for (style, word, cases) in &groups {
        text.extend(cases.iter().map(|(suite, name)| {
            format!("{style}{word}:{style:#} {}::{}\n", printable(suite), printable(name))
        }));
    }
    let [gone, skipped, mended, worse] = groups.map(|(.., cases)| cases.len());
    let skipped = if skipped > 0 { format!(", {skipped} now skipped") } else { String::new() };
    text + &format!(
        "Against {}: {worse} worse, {mended} mended, {gone} gone{skipped}.\n",
        printable(&baseline.file)
    )
}

pub fn remarks(report: &Report) -> String {
    // What goes wrong in a known failure is expected, and not shown.
    let shown = report.cases.iter().filter(|case| case.result != CaseResult::KnownFailure);
    let warned = shown.filter(|case| !case.details().warnings.is_empty()).count();
    let of_cases = (warned > 0)
        .then(|| format!("a CIF conversion failed in {}; see above", count(warned, "case")));
    let warnings = of_cases
        .iter()
        .chain(&report.run.remarks.warnings)
        .map(|warning| format!("{YELLOW}warning:{YELLOW:#} {}\n", printable(warning)));
    warnings
        .chain(
            report
                .run
                .remarks
                .notes
                .iter()
                .map(|note| format!("{BOLD}note:{BOLD:#} {}\n", printable(note))),
        )
        .collect()
}

/// The tags with the largest share of red cases point at the broken feature. They come last, since
/// the top of a long table scrolls out of sight.
fn tags(report: &Report, verbose: bool) -> String {
    let red = |tally: &Summary| tally.failed + tally.error + tally.blocked;
    let share = |tally: &Summary| red(tally) * 1000 / (red(tally) + tally.passed).max(1);
    let mut tags: Vec<_> = report.by_tag().into_iter().collect();
    tags.sort_by_key(|(_, tally)| (share(tally), red(tally)));
    let total = tags.len();
    tags.retain(|(_, tally)| verbose || total <= TAG_ROWS || red(tally) > 0);
    let rest = match total - tags.len() {
        0 => String::new(),
        hidden => {
            format!("No failure or error under {}; --verbose lists them.\n", count(hidden, "tag"))
        }
    };
    let Some(width) = tags.iter().map(|(tag, _)| tag.len().min(60)).max() else {
        return rest;
    };
    let row = |(tag, tally): &(&str, Summary)| {
        let style = if red(tally) > 0 { RED } else { anstyle::Style::new() };
        format!(
            "{style}{:width$}{style:#} {:7} {:7} {:7} {:7} {:7}\n",
            printable(tag),
            tally.passed,
            tally.failed,
            tally.error + tally.blocked,
            tally.known_failure,
            tally.skipped
        )
    };
    format!(
        "{BOLD}{:width$}  passed  failed   error   known skipped{BOLD:#}\n{}{rest}\n",
        "tag",
        tags.iter().map(row).collect::<String>()
    )
}
