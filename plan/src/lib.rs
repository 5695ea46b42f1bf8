//! What `compile` and `execute` share: the plan and its file, application specs as plain data,
//! and findings.

pub mod disk;
pub mod file;
pub mod finding;
pub mod format;
pub mod glob;
mod graph;
pub mod limits;
mod model;
mod recipe;
pub mod saved;
pub mod spec;
pub mod sync;
pub mod text;

pub use graph::{ActionGraph, ActionIndex, Contents};
pub use model::*;
pub use recipe::Recipe;
