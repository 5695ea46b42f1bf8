//! Crystal structures: whether one is sound, how two differ, and the geometry of one.

mod adp;
mod cell;
pub mod compare;
mod element;
pub mod geometry;
mod measured;
mod neighbours;
mod operator;
mod read;
pub mod rules;
pub mod scene;
mod structure;
mod symmetry;

pub use element::Element;
pub use operator::Operator;
pub use read::{Unreadable, has_sites, read, read_symmetry, structure_blocks};
pub use structure::Structure;
pub use symmetry::Symmetry;

#[cfg(test)]
mod samples;
