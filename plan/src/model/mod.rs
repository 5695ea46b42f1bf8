//! The live types of a plan. `format` says how they are stored.

mod action;
mod check;
mod digest;
mod literal;
mod sbml;
mod suite;

pub use action::*;
pub use check::*;
pub use digest::Digest;
pub use literal::Literal;
pub use sbml::*;
pub use suite::*;
