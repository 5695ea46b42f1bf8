//! Views of the results.

mod baseline;
mod debug;
mod files;
mod format_1;
mod github;
mod html;
mod junit;
mod merge;
mod model;
mod repeat;
mod saved;
pub mod terminal;
mod zip;

pub use self::zip::{check_zip_names, is_our_zip, write_zip};
pub use baseline::hold_against;
pub use debug::write_logs;
pub use files::FileFormat;
pub use github::annotations;
pub use merge::{MergeError, Misfit, merge, read};
pub use model::{Exit, Report, RunFacts, Shard, Summary};
pub use repeat::combine_repeats;
pub use saved::save_outputs;

use crate::outcome::Kept;

/// What a run kept of its commands' files.
pub trait KeptFiles {
    /// Of the case at this place in the report.
    fn of_case(&self, position: usize) -> Option<&Kept>;
    fn read(&self, digest: &plan::Digest) -> Option<Vec<u8>>;
}
