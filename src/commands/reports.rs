//! The report files that `execute`, `run` and `merge` write.

use crate::cli::{ExecutionArgs, ReportArgs};
use crate::output;
use anyhow::{Context, Result, ensure};
use executor::report::terminal::Terminal;
use executor::report::{self, Exit, Report};
use plan::text::printable;
use std::path::{Path, PathBuf};

type Renderer = fn(&Report) -> String;

/// Every report that is a file, with where it was asked for.
fn formats(args: &ReportArgs) -> impl Iterator<Item = (&PathBuf, Renderer)> {
    let all: [(_, Renderer); 3] = [
        (&args.report_json, report::json),
        (&args.junit, report::junit),
        (&args.html, report::html),
    ];
    all.into_iter().filter_map(|(path, render)| Some((path.as_ref()?, render)))
}

/// Everything that this run may write, apart from the plan and the cache.
pub fn written_paths(args: &ExecutionArgs) -> impl Iterator<Item = &PathBuf> {
    formats(&args.reports).map(|(path, _)| path).chain(&args.zip)
}

/// Prints the summary and writes the reports.
pub fn finish(report: &Report, args: &ReportArgs, mut terminal: Terminal) -> Result<Exit> {
    terminal.finish(report);
    if std::env::var("GITHUB_ACTIONS").is_ok_and(|value| value == "true") {
        report::annotations(report).for_each(|line| terminal.say(&printable(&line)));
    }
    let written: Vec<_> = formats(args)
        .map(|(path, render)| output::write_file(path, render(report).as_bytes()))
        .collect();
    written.into_iter().collect::<Result<()>>().map(|()| report.exit())
}

pub fn prepare_run(args: &ExecutionArgs) -> Result<()> {
    args.zip.iter().try_for_each(|path| refuse_source(path))?;
    if args.dry_run { Ok(()) } else { prepare(&args.reports, &[]) }
}

/// A command that then fails must not leave an older report for CI to publish or merge.
pub fn prepare(args: &ReportArgs, inputs: &[PathBuf]) -> Result<()> {
    for (path, _) in formats(args) {
        refuse_source(path)?;
        let is_input =
            || inputs.iter().any(|input| input.canonicalize().ok() == path.canonicalize().ok());
        if report::is_report(path) && !is_input() {
            std::fs::remove_file(path)
                .with_context(|| format!("cannot replace {}", path.display()))?;
        }
    }
    Ok(())
}

/// In `--junit suites/*.yaml`, the option swallows the first suite.
pub fn refuse_source(path: &Path) -> Result<()> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let is_source = ["yaml", "yml", "cif", "csv"].iter().any(|source| extension == *source);
    ensure!(
        !(is_source && path.exists()),
        "{} looks like one of the sources, so it is not overwritten; name another file to write",
        path.display()
    );
    Ok(())
}
