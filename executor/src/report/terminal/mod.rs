//! What people see while a run goes on, and after it.

mod case;
mod progress;
mod summary;
mod table;

pub use summary::reference_change;
pub use table::differences;

pub(super) use case::explanation;

use super::Report;
use crate::outcome::{CaseReport, CaseResult, Event};
use anstyle::{AnsiColor, Style};
use plan::text::{count, printable};
use progress::Progress;
use std::fmt::Write as _;
use std::io::Write;
use std::sync::Arc;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const GREEN: Style = AnsiColor::Green.on_default().bold();
const RED: Style = AnsiColor::Red.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

/// Of a table of differences or faults.
pub const SHOWN_ROWS: usize = 12;

const PENDING_BYTES: usize = 1 << 20;

pub struct View {
    pub verbosity: Verbosity,
    /// The command line that reruns a case once a filter is added to it.
    pub rerun: Option<String>,
    /// Not where a program or a question has the terminal.
    pub shows_progress: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verbosity {
    /// Only the cases that keep the run from being green.
    Quiet,
    Normal,
    /// Also the cases that passed from the cache, and how known failures failed.
    Verbose,
}

pub struct Terminal {
    out: Box<dyn Write>,
    view: View,
    progress: Progress,
    /// Text that waits for the next pause, since a write per case would slow a large run.
    pending: String,
    suite: Option<Arc<str>>,
    unlisted: usize,
    last_error: Option<String>,
}

impl Terminal {
    /// `out` must strip or pass colours as its destination needs.
    pub fn new(out: Box<dyn Write>, view: View) -> Self {
        Terminal {
            out,
            view,
            progress: Progress::default(),
            pending: String::new(),
            suite: None,
            unlisted: 0,
            last_error: None,
        }
    }

    pub fn observe(&mut self, event: Event) {
        match event {
            Event::Started { .. } if !self.view.shows_progress => {}
            Event::Concluded(case) => self.case(case),
            Event::Progress { .. } => {
                self.progress.observe(&event);
                self.flush();
            }
            Event::Planned { .. } | Event::Started { .. } | Event::Ended { .. } => {
                self.progress.observe(&event)
            }
        }
    }

    pub fn case(&mut self, case: &CaseReport) {
        if self.view.verbosity == Verbosity::Quiet
            && !case.result.is_red()
            && case.details().warnings.is_empty()
        {
            return;
        }
        if self.suite.as_ref() != Some(&case.suite) {
            self.end_suite();
            self.line(format_args!("{BOLD}{}{BOLD:#}", printable(&case.suite)));
            self.suite = Some(case.suite.clone());
        }
        if case.result == CaseResult::Passed
            && case.cached
            && self.view.verbosity != Verbosity::Verbose
            && case.details().warnings.is_empty()
            && case.details().why.is_empty()
        {
            self.unlisted += 1;
            return;
        }
        // A server that is down says the same for every case.
        let error = case
            .message
            .clone()
            .filter(|_| matches!(case.result, CaseResult::Error | CaseResult::Blocked));
        let is_repeat = error.is_some() && error == self.last_error;
        self.pending += &case::render(case, is_repeat, &self.view);
        self.last_error = error;
        if self.pending.len() > PENDING_BYTES {
            self.flush();
        }
    }

    pub fn finish(&mut self, report: &Report) {
        self.end_suite();
        self.progress.clear();
        self.pending += &summary::render(report, self.view.verbosity);
        self.flush();
    }

    /// The end of `--dry-run`, which has no results to sum up.
    pub fn finish_dry_run(&mut self, report: &Report) {
        self.end_suite();
        self.progress.clear();
        let to_run = report.cases.iter().filter(|case| case.details().would_run).count();
        self.pending += &summary::remarks(report);
        self.line(format_args!(
            "{} would run, and {} would come from the cache. Nothing was run.",
            count(to_run, "case"),
            report.summary.cached
        ));
        self.flush();
    }

    pub fn say(&mut self, line: &str) {
        self.line(format_args!("{line}"));
        self.flush();
    }

    fn end_suite(&mut self) {
        let unlisted = std::mem::take(&mut self.unlisted);
        if unlisted > 0 {
            self.line(format_args!(
                "  {GREEN}PASS{GREEN:#}    {} {DIM}(cached){DIM:#}",
                count(unlisted, "unchanged case")
            ));
        }
        self.suite = None;
    }

    fn line(&mut self, text: std::fmt::Arguments) {
        writeln!(self.pending, "{text}").expect("strings grow");
    }

    fn flush(&mut self) {
        if !self.pending.is_empty() {
            let text = std::mem::take(&mut self.pending);
            // A closed pipe must not cost the run its clean-up, its reports or its exit code.
            let _ = self
                .progress
                .suspend(|| self.out.write_all(text.as_bytes()).and_then(|()| self.out.flush()));
        }
    }
}
