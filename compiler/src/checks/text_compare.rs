//! `result_type: text_compare`.

use super::compare::{Deviations, RELATIVE};
use super::place::{self, Place};
use super::reference::{self, Reference};
use super::value_test::DEVIATION;
use crate::files::{Loader, Role};
use crate::format::Kind::Texts;
use crate::format::{Shape, keys, optional};
use crate::yaml::{Node, Text};
use plan::finding::Span;
use plan::{Assertion, TextComparison};

#[rustfmt::skip]
pub const SHAPE: Shape = Shape { noun: "a `text_compare` check", keys: &[&[
    place::OUTPUT, reference::KEY, DEVIATION, RELATIVE,
    optional(keys::IGNORE_LINES, Texts, "Leave out the lines in which one of these regular expressions matches."),
]]};

pub struct TextCompare<'a> {
    pub place: Place<'a>,
    pub reference: Option<Reference<'a>>,
    pub deviations: Deviations<'a>,
    pub ignored_lines: Vec<Text<'a>>,
}

impl<'a> TextCompare<'a> {
    pub fn parse(node: &'a Node<'a>, files: &Loader) -> Self {
        TextCompare {
            place: Place::parse(node),
            reference: Reference::parse(node, files, Role::TextReference),
            deviations: Deviations::parse(node),
            ignored_lines: node.texts(keys::IGNORE_LINES).collect(),
        }
    }

    pub fn lower(&self) -> Option<(Assertion, Option<Span>)> {
        let (reference, focus) = self.reference.as_ref()?.lower()?;
        let comparison = TextComparison {
            place: self.place.lower(),
            reference,
            ignored_lines: Text::owned(&self.ignored_lines),
            deviations: self.deviations.lower(),
        };
        Some((Assertion::TextCompare(comparison.into()), focus))
    }
}
