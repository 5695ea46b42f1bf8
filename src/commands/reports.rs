//! The end of `execute`, `run` and `merge`: the summary and the report files.

use crate::cli::ReportArgs;
use crate::outputs::Outputs;
use anyhow::{Context, Result};
use executor::report::terminal::Terminal;
use executor::report::{self, Exit, FileFormat, Report};
use plan::text::printable;
use std::fs::{self, File};
use std::io;
use std::path::Path;

pub fn finish(report: &Report, args: &ReportArgs, mut terminal: Terminal) -> Result<Exit> {
    terminal.finish(report);
    if std::env::var("GITHUB_ACTIONS").is_ok_and(|value| value == "true") {
        report::annotations(report).for_each(|line| terminal.say(&printable(&line)));
    }
    // One file that cannot be written does not cost the others.
    let outputs = Outputs::of_reports(args);
    let written = outputs.reports().map(|(path, format)| {
        write(path, format, report).with_context(|| format!("cannot write {}", path.display()))
    });
    written.fold(Ok(()), Result::and).map(|()| report.exit())
}

/// In place, since the path may be a link, a device or a file that is mounted on its own.
fn write(path: &Path, format: FileFormat, report: &Report) -> io::Result<()> {
    fs::create_dir_all(plan::disk::folder_of(path))?;
    let is_stream = plan::disk::is_stream(path);
    let mut file = File::options()
        .write(true)
        .create(true)
        .append(is_stream)
        .truncate(!is_stream)
        .open(path)?;
    format.write(report, &mut file)
}
