//! The end of `execute`, `run` and `merge`: the summary and the report files.

use crate::cli::ReportArgs;
use crate::github;
use crate::outputs::{Outputs, among};
use anyhow::{Context, Result, anyhow};
use executor::report::terminal::Terminal;
use executor::report::{self, Exit, FileFormat, Report};
use plan::finding::github::SHOWN_ANNOTATIONS;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::Path;

pub fn read(path: &Path) -> Result<Report> {
    let name = path.display();
    let bytes = plan::disk::read(path).with_context(|| format!("cannot read {name}"))?;
    report::read(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|misfit| anyhow!("{name} {misfit}"))
}

/// To be called before any report is written or removed.
pub fn baseline(args: &ReportArgs) -> Result<Option<Baseline>> {
    let Some(path) = &args.baseline else { return Ok(None) };
    // A run that replaced its own baseline would excuse its failures the next time.
    Outputs::of_reports(args).refuse_inputs(among(std::slice::from_ref(path)))?;
    Ok(Some(Baseline { file: path.display().to_string(), report: read(path)? }))
}

pub struct Baseline {
    file: String,
    report: Report,
}

impl Baseline {
    /// `cases` are the suites and names of all that were compiled.
    pub fn apply<'a>(&self, report: &mut Report, cases: impl Iterator<Item = (&'a str, &'a str)>) {
        let cases: HashSet<_> = cases.collect();
        let suites: HashSet<_> = cases.iter().map(|(suite, _)| *suite).collect();
        report::hold_against(report, &self.report, self.file.clone(), |suite, name| {
            // Another suite file, or the folder of another SBML case.
            let is_left_out = || {
                !suites.contains(suite) && Path::new(suite).is_file()
                    || Path::new(suite).join(name).is_dir()
            };
            cases.contains(&(suite, name)) || is_left_out()
        });
    }
}

pub fn finish(report: &Report, args: &ReportArgs, mut terminal: Terminal) -> Result<Exit> {
    terminal.finish(report);
    if github::is_running_us() {
        let annotations = report::annotations(report);
        annotations
            .iter()
            .take(SHOWN_ANNOTATIONS)
            .for_each(|annotation| terminal.say(&annotation.command()));
        github::add_to_summary(&report.summary.in_words(), &annotations);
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
