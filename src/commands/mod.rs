//! One module for each command, or pair of them.

pub mod cache;
pub mod compile;
pub mod diff;
pub mod execute;
pub mod init;
pub mod inspect;
pub mod merge;
pub mod query;
pub mod reference;
mod reports;
pub mod run;
mod watch;
