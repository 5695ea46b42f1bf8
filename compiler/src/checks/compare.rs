//! `result_type: cif_compare`.

use super::cif_value::{DEVIATION, SU};
use super::place::{self, Place};
use crate::files::{File, Loader, Role};
use crate::format::Kind::{Name, Number, Texts};
use crate::format::{Field, Shape, keys, optional, required};
use crate::yaml::{Node, Text};
use plan::finding::Span;
use plan::{Assertion, Comparison};

#[rustfmt::skip]
pub const SHAPE: Shape = Shape { noun: "a `cif_compare` check", keys: &[place::KEYS, &[
    required(keys::REFERENCE, Name, "The CIF to compare the output with, relative to the suite."),
    optional(keys::ENTRIES, Texts, "Compare only the names that match these patterns, such as `_cell.*`."),
    optional(keys::IGNORE, Texts, "Leave out the names that match these patterns."),
    optional(keys::RELATIVE_DEVIATION, Number, "How far a number may be off, as a fraction of the reference's."),
    DEVIATION,
    SU,
]]};

pub struct Compare<'a> {
    pub place: Place<'a>,
    pub path: Field<Text<'a>>,
    pub reference: Option<File<'a>>,
    pub entries: Vec<Text<'a>>,
    pub ignore: Vec<Text<'a>>,
    pub deviation: Field<Text<'a>>,
    pub relative_deviation: Field<Text<'a>>,
    pub su: Field<Text<'a>>,
}

impl<'a> Compare<'a> {
    pub fn parse(node: &'a Node<'a>, files: &Loader) -> Self {
        let path = Field::text(node, keys::REFERENCE);
        Compare {
            place: Place::parse(node),
            path,
            reference: path.get().map(|path| files.load(path, Role::Reference)),
            entries: node.texts(keys::ENTRIES).collect(),
            ignore: node.texts(keys::IGNORE).collect(),
            deviation: Field::text(node, keys::ALLOWED_DEVIATION),
            relative_deviation: Field::text(node, keys::RELATIVE_DEVIATION),
            su: Field::text(node, keys::ALLOWED_SU),
        }
    }

    pub fn lower(&self) -> Option<(Assertion, Option<Span>)> {
        let owned =
            |patterns: &[Text]| patterns.iter().map(|pattern| pattern.text.into()).collect();
        let comparison = Comparison {
            place: self.place.lower(),
            reference_path: self.path.owned()?,
            reference: self.reference.as_ref()?.digest(),
            entries: owned(&self.entries),
            ignore: owned(&self.ignore),
            allowed_deviation: self.deviation.owned(),
            relative_deviation: self.relative_deviation.owned(),
            allowed_su: self.su.owned(),
        };
        Some((Assertion::Compare(comparison.into()), self.path.span()))
    }
}
