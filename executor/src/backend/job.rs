//! One attempt to run one action, and the ways in which it can come to nothing.

use super::Build;
use crate::outcome::{Blob, Content, IoContext, IoError, Produced};
use crate::process::{Cancelled, Deadline, ProcessError, Stop, Trace, Unobserved};
use plan::file::PlanError;
use plan::spec::Misfits;
use plan::{Action, Digest, Source};
use std::cell::{Cell, RefCell};
use std::error::Error;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub struct Job<'a> {
    pub action: &'a Action,
    pub stop: &'a Stop,
    /// Of the fingerprint. A worker from another revision may hold old code.
    pub revision: Option<Digest>,
    /// Whether what its programs read is wanted.
    pub is_observed: bool,
    /// The command gets the terminal, and what it leaves in its folder is copied here.
    pub foreground: Option<&'a Path>,
    /// Whether the files that were made on the way are wanted.
    pub keeps_workings: bool,
    workings: RefCell<Vec<(PathBuf, Blob)>>,
    traces: RefCell<Vec<Arc<Trace>>>,
    timeout: Duration,
    host: &'a dyn Host,
    started: Cell<Option<Instant>>,
    ended: Cell<Option<Instant>>,
    made_by: RefCell<MadeBy>,
}

/// What a running job needs from the runtime.
pub trait Host {
    fn content(&self, source: &Source) -> Content;
    fn copy(&self, content: Content, to: &mut dyn Write) -> Result<(), PlanError>;
    fn command_started(&self);
    fn slot_freed(&self);
    /// Whether it fails a check, but only as a correct program does now and then.
    fn fails_by_chance(&self, produced: &Produced) -> bool;
}

/// The build that ran a command.
#[derive(Clone, Default)]
pub enum MadeBy {
    /// The one that its target named.
    #[default]
    Target,
    Build(Build),
    /// One that no later run will meet again.
    Transient,
}

/// There is no outcome, and the command under test is not to blame.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("its target is busy")]
    Busy(Busy),
    /// This target can run nothing more. Another may take the action.
    #[error("{0}")]
    Unavailable(String),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    #[error(transparent)]
    Other(Box<dyn Error + Send + Sync>),
}

/// Nothing was started, so the action can be tried again.
#[derive(Debug)]
pub enum Busy {
    /// With this run's own commands, which will end.
    Ours,
    /// With something that may never end. This completes "stayed busy with".
    Stuck(String),
}

impl RunError {
    pub fn other(error: impl Error + Send + Sync + 'static) -> Self {
        RunError::Other(Box::new(error))
    }
}

impl From<IoError> for RunError {
    fn from(error: IoError) -> Self {
        RunError::other(error)
    }
}

impl From<Misfits> for RunError {
    fn from(error: Misfits) -> Self {
        RunError::other(error)
    }
}

impl From<ProcessError> for RunError {
    fn from(error: ProcessError) -> Self {
        match error {
            ProcessError::Cancelled(cancelled) => cancelled.into(),
            ProcessError::Io(_) | ProcessError::NoProgram(_) => RunError::other(error),
        }
    }
}

impl<'a> Job<'a> {
    pub fn new(
        action: &'a Action,
        timeout: Duration,
        revision: Option<Digest>,
        stop: &'a Stop,
        host: &'a dyn Host,
    ) -> Self {
        let (started, ended, made_by, traces, workings) = Default::default();
        Job {
            action,
            stop,
            revision,
            timeout,
            host,
            started,
            ended,
            made_by,
            traces,
            workings,
            is_observed: false,
            foreground: None,
            keeps_workings: false,
        }
    }

    /// To be called when the command starts. Its timeout counts from here.
    pub fn start(&self) -> Deadline<'a> {
        let deadline = Deadline::after(self.timeout, self.stop);
        if self.started.replace(Some(deadline.started)).is_none() {
            self.host.command_started();
        }
        deadline
    }

    /// Lets the next command start while this one's outputs are still being fetched.
    pub fn free_slot(&self) {
        if self.ended.get().is_none() {
            self.ended.set(Some(Instant::now()));
            self.host.slot_freed();
        }
    }

    pub fn fails_by_chance(&self, produced: &Produced) -> bool {
        self.host.fails_by_chance(produced)
    }

    /// `path` is relative, and has plain names.
    pub fn add_working(&self, path: impl Into<PathBuf>, blob: impl Into<Blob>) {
        if !self.keeps_workings {
            return;
        }
        let (path, mut workings) = (path.into(), self.workings.borrow_mut());
        // From an attempt that was given up.
        workings.retain(|(earlier, _)| *earlier != path);
        workings.push((path, blob.into()));
    }

    pub fn workings(&self) -> Vec<(PathBuf, Blob)> {
        self.workings.take()
    }

    pub fn saw(&self, traces: impl IntoIterator<Item = Arc<Trace>>) {
        self.traces.borrow_mut().extend(traces);
    }

    /// Why one of its programs was ended, to be run again without being observed.
    pub fn obstacle(&self) -> Option<Unobserved> {
        self.traces.borrow().iter().find_map(|trace| trace.obstacle().cloned())
    }

    pub fn traces(&self) -> Vec<Arc<Trace>> {
        self.traces.take()
    }

    pub fn ran_on(&self, build: MadeBy) {
        self.made_by.replace(build);
    }

    pub fn made_by(&self) -> MadeBy {
        self.made_by.take()
    }

    /// A command that was seen to end did so before its timeout, even if we heard just after.
    pub fn duration(&self) -> Duration {
        let ended = self.ended.get().unwrap_or_else(Instant::now);
        self.started.get().map_or(Duration::ZERO, |started| (ended - started).min(self.timeout))
    }

    pub fn content(&self, source: &Source) -> Content {
        self.host.content(source)
    }

    /// `name` is what an error calls the destination.
    pub fn copy_input(
        &self,
        source: &Source,
        to: &mut dyn Write,
        name: &Path,
    ) -> Result<(), RunError> {
        match self.host.copy(self.content(source), to) {
            Ok(()) => Ok(()),
            Err(PlanError::Unwritable(cause)) => Ok(Err(cause).cannot("write", name.display())?),
            Err(error) => Err(RunError::other(error)),
        }
    }

    /// Writes every file argument into a folder, under its own name.
    pub fn stage(&self, folder: &Path) -> Result<(), RunError> {
        for (filename, source) in self.action.files() {
            let path = folder.join(filename);
            self.copy_input(
                source,
                &mut File::create(&path).cannot("write", path.display())?,
                &path,
            )?;
        }
        Ok(())
    }
}
