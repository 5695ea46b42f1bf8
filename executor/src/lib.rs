//! Executes a plan. Each module may use only those that are declared above it.

/// How a command ended, what it left, and the verdicts on it.
pub mod outcome;

/// Starting and ending programs.
pub mod process;

/// An outcome and a check give a verdict.
pub mod check;

/// An action gives an outcome, and the build that made it.
pub mod backend;

/// Build identities, keys, the cache, and why something ran.
pub mod reuse;

/// A pure state machine over ids.
mod schedule;

/// The threads and channels that carry out what the scheduler decides.
mod runtime;

/// Views of the results.
pub mod report;

/// Select, connect, schedule, report.
pub mod run;
