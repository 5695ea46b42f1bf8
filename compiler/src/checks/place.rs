//! Where a CIF check looks.

use crate::format::Kind::Name;
use crate::format::{Field, Key, keys, optional};
use crate::yaml::{Node, Text};

#[rustfmt::skip]
pub const KEYS: &[Key] = &[
    optional(keys::DATA_BLOCK, Name, "The block to read. The default is the first that has a value for the name."),
    OUTPUT,
];

pub const OUTPUT: Key =
    optional(keys::OUTPUT, Name, "One of several outputs. The default is the output CIF.");

pub struct Place<'a> {
    pub output: Field<Text<'a>>,
    pub block: Field<Text<'a>>,
}

impl<'a> Place<'a> {
    pub fn parse(node: &'a Node<'a>) -> Self {
        Place {
            output: Field::text(node, keys::OUTPUT),
            block: Field::text(node, keys::DATA_BLOCK),
        }
    }

    pub fn lower(&self) -> plan::Place {
        plan::Place { output: self.output.owned(), block: self.block.owned() }
    }
}
