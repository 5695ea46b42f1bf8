//! What a plan stores, in each version of its format.
//!
//! A released version has frozen types of its own, and a conversion to the live ones in `model`.
//! The version in use shares its leaves with the live types until it is released. A golden test
//! pins its bytes meanwhile.

pub mod codec;
pub mod v1;
pub mod v2;

pub const VERSION: u32 = 2;
