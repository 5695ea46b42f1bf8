//! Executes a plan: scheduling, backends, the cache, checks and reports.

mod backend;
pub mod cache;
mod check;
mod identity;
mod outcome;
mod process;
pub mod report;
mod schedule;
mod settings;
mod stop;

pub use backend::fingerprinted_files;
pub use check::{describe, pick_blocks, pick_rows};
pub use schedule::{Execution, Shard, execute};
pub use settings::*;
pub use stop::{abort, interrupt, is_interrupted};

/// Why nothing could be executed. Trouble with one case is that case's result instead.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Plan(#[from] plan::file::PlanError),
    /// Bad usage or configuration, with the fix.
    #[error("{0}")]
    Setup(String),
}
