//! The types that a plan stores.
//!
//! Their fields and variants are the file format, in order. A new variant goes at the end of its
//! enum. Any other change needs a new format version, with the old types kept for reading.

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
