//! The live types of a plan. `format` says how they are stored.

mod action;
mod check;
mod digest;
mod file_check;
mod literal;
mod place;
mod sbml;
mod suite;
mod tags;
mod value_check;

pub use action::*;
pub use check::*;
pub use digest::Digest;
pub use file_check::*;
pub use literal::Literal;
pub use place::*;
pub use sbml::*;
pub use suite::*;
pub use tags::*;
pub use value_check::*;
