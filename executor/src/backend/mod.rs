//! The places where actions run. `connect.rs` chooses among them.

mod builtin;
mod connect;
mod local;
mod qcrbox;
mod sbml;

pub use connect::{connect, fingerprinted_files};

use crate::identity::Identity;
use crate::outcome::{Completed, Trouble};
use crate::stop::{Deadline, Stop};
use connect::{Candidate, named_files};
use plan::spec::Spec;
use plan::{Action, Digest, Recipe, Source};
use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub trait Backend: Send + Sync {
    /// The commands that it has, where actions can be held against them before anything runs.
    fn interface(&self) -> Option<&Spec>;

    fn run(&self, job: &Job) -> Result<Completed, Trouble>;

    /// Does what can be done for a job while the slot is taken. A failure shows when it runs.
    fn prefetch(&self, _job: &Job) {}

    /// Adds whatever else an action's result depends on.
    fn extend_recipe(&self, _action: &Action, _recipe: &mut Recipe) {}

    /// Whether its outputs are worth a copy in the cache.
    fn caches_outputs(&self) -> bool {
        true
    }

    /// Cleans up, and returns what the user should know.
    fn close(&self) -> Vec<String> {
        Vec::new()
    }
}

/// One system, at one place where it can run.
pub struct Site {
    pub backend: Arc<dyn Backend>,
    pub identity: Identity,
    /// The stack's address. `None` is this machine, whose `--jobs` slots all its sites share.
    pub stack: Option<String>,
}

/// The sites of one system, or why it has none.
pub type Sites = Result<Vec<Site>, String>;

pub struct Job<'a> {
    pub action: &'a Action,
    pub timeout: Duration,
    pub stop: &'a Stop,
    /// Of the fingerprint. A worker from another revision may hold old code.
    pub revision: Option<Digest>,
    pub host: &'a dyn Host,
    pub started: Cell<Option<Instant>>,
    pub ended: Cell<Option<Instant>>,
}

/// What a running job needs from the scheduler.
pub trait Host {
    fn digest(&self, source: &Source) -> Digest;
    fn read(&self, source: &Source) -> Result<Vec<u8>, Trouble>;
    fn command_started(&self);
    fn slot_freed(&self);
}

impl<'a> Job<'a> {
    /// To be called when the command starts. Its timeout counts from here.
    pub fn start(&self) -> Deadline<'a> {
        let deadline = Deadline::after(self.timeout, self.stop);
        self.started.set(Some(deadline.started));
        self.host.command_started();
        deadline
    }

    /// Lets the next command start while this one's outputs are still being fetched.
    pub fn free_slot(&self) {
        if self.ended.get().is_none() {
            self.ended.set(Some(Instant::now()));
            self.host.slot_freed();
        }
    }

    /// Writes every file argument into a folder, under its own name.
    fn stage(&self, folder: &Path) -> Result<(), Trouble> {
        for (filename, source) in self.action.files() {
            std::fs::write(folder.join(filename), self.host.read(source)?)?;
        }
        Ok(())
    }
}
