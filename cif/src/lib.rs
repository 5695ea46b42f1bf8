//! Reads CIF 1.1 and 2.0 in place.
//!
//! [`Document::parse`] checks a whole file and keeps one entry per data name and a few checkpoints
//! per loop. Values are found again in the bytes when a [`Column`] is read.

mod aliases;
mod cursor;
mod document;
mod error;
mod lexer;
mod list;
mod lookup;
mod name;
mod number;
mod parser;
mod renames;
mod rows;
mod scan;
mod value;

pub use aliases::{Aliases, is_category};
pub use bigdecimal::BigDecimal;
pub use document::{Block, Column, Document};
pub use error::{Error, Fault};
pub use list::{Element, elements};
pub use lookup::{Wanted, find_rows};
pub use name::{fold_name, item_of};
pub use number::{Approximate, MAX_EXPONENT, Number};
pub use rows::{RowOffset, RowReader};
pub use value::{Kind, Value};
