//! `result_type: structure_valid`.

use super::place::{self, Place};
use crate::format::Kind::Texts;
use crate::format::{Shape, keys, optional};
use crate::yaml::{Node, Text};
use plan::finding::Span;
use plan::{Assertion, StructureRules};

#[rustfmt::skip]
pub const SHAPE: Shape = Shape { noun: "a `structure_valid` check", keys: &[place::KEYS, &[
    optional(keys::IGNORE, Texts, "Rules to leave out, such as `u-equiv`."),
    optional(keys::INCLUDE, Texts, "Rules that apply only on request: `formula`."),
]]};

pub struct StructureValid<'a> {
    pub place: Place<'a>,
    pub ignore: Vec<Text<'a>>,
    pub include: Vec<Text<'a>>,
}

impl<'a> StructureValid<'a> {
    pub fn parse(node: &'a Node<'a>) -> Self {
        StructureValid {
            place: Place::parse(node),
            ignore: node.texts(keys::IGNORE).collect(),
            include: node.texts(keys::INCLUDE).collect(),
        }
    }

    pub fn lower(&self) -> (Assertion, Option<Span>) {
        let (ignored, included) = (Text::owned(&self.ignore), Text::owned(&self.include));
        (
            Assertion::StructureValid(StructureRules {
                place: self.place.lower(),
                ignored,
                included,
            }),
            None,
        )
    }
}
