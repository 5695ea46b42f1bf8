//! The files that a command is asked to write, and what keeps them from replacing any other.

use crate::cli::{DEFAULT_PLAN, ExecutionArgs, ReportArgs};
use anyhow::{Context, Result, bail, ensure};
use executor::report::{self, FileFormat};
use plan::disk::{head, is_stream, real_path};
use plan::file::Plan;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Plan,
    Report(FileFormat),
    Zip,
}

struct Output<'a> {
    option: &'static str,
    path: &'a Path,
    kind: Kind,
}

#[derive(Default)]
pub struct Outputs<'a> {
    files: Vec<Output<'a>>,
    /// A dry run writes only its plan.
    is_dry_run: bool,
}

impl<'a> Outputs<'a> {
    pub fn of_reports(args: &'a ReportArgs) -> Self {
        let all = [
            ("--report-json", &args.report_json, FileFormat::Json),
            ("--junit", &args.junit, FileFormat::Junit),
            ("--html", &args.html, FileFormat::Html),
        ];
        let files = all.into_iter().filter_map(|(option, path, format)| {
            Some(Output { option, path: path.as_deref()?, kind: Kind::Report(format) })
        });
        Outputs { files: files.collect(), is_dry_run: false }
    }

    pub fn of_execution(args: &'a ExecutionArgs) -> Self {
        let mut outputs =
            Outputs { is_dry_run: args.dry_run, ..Outputs::of_reports(&args.reports) };
        outputs.files.extend(args.zip.as_deref().map(|path| Output {
            option: "--zip",
            path,
            kind: Kind::Zip,
        }));
        outputs
    }

    pub fn with_plan(mut self, path: &'a Path) -> Self {
        self.files.push(Output { option: "-o", path, kind: Kind::Plan });
        self
    }

    pub fn paths(&self) -> impl Iterator<Item = &'a Path> {
        self.files.iter().map(|output| output.path)
    }

    pub fn reports(&self) -> impl Iterator<Item = (&'a Path, FileFormat)> {
        self.files.iter().filter_map(|output| match output.kind {
            Kind::Report(format) => Some((output.path, format)),
            Kind::Plan | Kind::Zip => None,
        })
    }

    /// Refuses two options with one path, and a path that holds a file of another kind.
    pub fn check(&self) -> Result<()> {
        let regular: Vec<_> = self.regular().collect();
        for (index, (output, real)) in regular.iter().enumerate() {
            let (option, shown) = (output.option, output.path.display());
            if let Some((other, _)) = regular[..index].iter().find(|(_, other)| other == real) {
                bail!(
                    "{} and {option} would both write {shown}; give each a file of its own",
                    other.option
                );
            }
            ensure!(
                output.kind != Kind::Plan || !real.is_dir(),
                "{shown} is not a regular file; give -o the name of the plan to write"
            );
            let has_content = real.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
            ensure!(
                !has_content || output.kind.recognises(real),
                "{shown} is not {} of ours and may be one of the sources, so it is not overwritten; give {option} another file to write",
                output.kind.noun()
            );
        }
        Ok(())
    }

    /// `inputs` are real paths.
    pub fn refuse_inputs(&self, is_input: impl Fn(&Path) -> bool) -> Result<()> {
        match self.regular().find(|(_, real)| is_input(real)) {
            Some((Output { option, path, .. }, _)) => {
                bail!(
                    "{} is one of the sources, so it is not overwritten; give {option} another file to write",
                    path.display()
                )
            }
            None => Ok(()),
        }
    }

    /// A command that then fails must not leave an older file for CI to execute, publish or merge.
    pub fn remove_older(&self, is_input: impl Fn(&Path) -> bool) -> Result<()> {
        for (output, real) in self.regular() {
            let is_written = !self.is_dry_run || output.kind == Kind::Plan;
            if is_written && !is_input(&real) && output.kind.recognises(&real) {
                std::fs::remove_file(&real)
                    .with_context(|| format!("cannot replace {}", output.path.display()))?;
            }
        }
        Ok(())
    }

    /// The same for the plan in its usual place, which no suite reads. It can go before the inputs
    /// are known, so that not even a compile that is killed leaves it.
    pub fn remove_usual_plan(&self) -> Result<()> {
        let usual = real_path(Path::new(DEFAULT_PLAN)).ok();
        self.remove_older(|real| Some(real) != usual.as_deref())
    }

    /// With their real paths. Devices and pipes are left out, since writing replaces nothing there.
    fn regular(&self) -> impl Iterator<Item = (&Output<'a>, PathBuf)> {
        let files = self.files.iter().filter(|output| !is_stream(output.path));
        files.map(|output| (output, real_path(output.path).unwrap_or_else(|_| output.path.into())))
    }
}

impl Kind {
    fn noun(self) -> &'static str {
        match self {
            Kind::Plan => "a plan",
            Kind::Report(FileFormat::Json) => "a JSON report",
            Kind::Report(FileFormat::Junit) => "a JUnit report",
            Kind::Report(FileFormat::Html) => "an HTML report",
            Kind::Zip => "an archive",
        }
    }

    fn recognises(self, path: &Path) -> bool {
        match self {
            Kind::Plan => Plan::is_at(path),
            Kind::Report(format) => format.recognises(&head(path, 300)),
            Kind::Zip => report::is_our_zip(path),
        }
    }
}

/// Whether a file is a plan or a report.
pub fn is_ours(path: &Path) -> bool {
    let reports = [FileFormat::Json, FileFormat::Junit, FileFormat::Html].map(Kind::Report);
    path.is_file() && reports.into_iter().chain([Kind::Plan]).any(|kind| kind.recognises(path))
}

/// Whether a real path is one of these.
pub fn among(paths: &[PathBuf]) -> impl Fn(&Path) -> bool + use<> {
    let real: Vec<_> = paths.iter().filter_map(|path| real_path(path).ok()).collect();
    move |path| real.iter().any(|input| input == path)
}
