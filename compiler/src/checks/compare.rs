//! `result_type: cif_compare`.

use super::place::{self, Place};
use super::reference::{self, Reference};
use super::value_test::{DEVIATION, SU};
use crate::files::{Loader, Role};
use crate::format::Kind::{List, Number, Object, Texts};
use crate::format::{Field, Key, Shape, keys, optional, required};
use crate::yaml::{Node, Text};
use plan::finding::Span;
use plan::{Assertion, Comparison, Notation};

#[rustfmt::skip]
pub const SHAPE: Shape = Shape { noun: "a `cif_compare` check", keys: &[place::KEYS, &[
    reference::KEY,
    optional(keys::ENTRIES, Texts, "Compare only the names that match these patterns, such as `_cell.*`."),
    optional(keys::IGNORE, Texts, "Leave out the names that match these patterns."),
    RELATIVE, DEVIATION, SU,
    optional(keys::TOLERANCES, List(&Object(&BY_NAME)), "Other tolerances for some names. The first entry that fits a name counts."),
]]};

#[rustfmt::skip]
const BY_NAME: Shape = Shape { noun: "an entry of `tolerances`", keys: &[&[
    required(keys::ENTRIES, Texts, "Patterns of the names that it is for."),
    RELATIVE, DEVIATION, SU,
]]};

#[rustfmt::skip]
pub const RELATIVE: Key = optional(keys::RELATIVE_DEVIATION, Number, "How far a number may be off, as a fraction of the reference's.");

pub struct Compare<'a> {
    pub place: Place<'a>,
    pub reference: Option<Reference<'a>>,
    pub entries: Vec<Text<'a>>,
    pub ignore: Vec<Text<'a>>,
    pub deviations: Deviations<'a>,
    pub by_name: Vec<(Vec<Text<'a>>, Deviations<'a>)>,
}

/// Absolute, relative, and in uncertainties.
pub struct Deviations<'a>(pub [Field<Text<'a>>; 3]);

impl<'a> Deviations<'a> {
    pub fn parse(node: &'a Node<'a>) -> Self {
        let keys = [keys::ALLOWED_DEVIATION, keys::RELATIVE_DEVIATION, keys::ALLOWED_SU];
        Deviations(keys.map(|key| Field::text(node, key)))
    }

    pub fn lower(&self) -> plan::Deviations {
        let [absolute, relative, su] = self.0.map(|field| field.owned());
        plan::Deviations { absolute, relative, su }
    }
}

impl<'a> Compare<'a> {
    pub fn parse(node: &'a Node<'a>, files: &Loader) -> Self {
        let by_name =
            |entry: &'a Node<'a>| (entry.texts(keys::ENTRIES).collect(), Deviations::parse(entry));
        Compare {
            place: Place::parse(node),
            reference: Reference::parse(node, files, Role::Reference),
            entries: node.texts(keys::ENTRIES).collect(),
            ignore: node.texts(keys::IGNORE).collect(),
            deviations: Deviations::parse(node),
            by_name: node.list(keys::TOLERANCES).iter().map(by_name).collect(),
        }
    }

    pub fn patterns(&self) -> impl Iterator<Item = &Text<'a>> {
        self.entries
            .iter()
            .chain(&self.ignore)
            .chain(self.by_name.iter().flat_map(|(names, _)| names))
    }

    pub fn lower(&self, notation: Notation) -> Option<(Assertion, Option<Span>)> {
        let (reference, focus) = self.reference.as_ref()?.lower()?;
        let comparison = Comparison {
            place: self.place.lower(),
            reference,
            notation,
            entries: Text::owned(&self.entries),
            ignore: Text::owned(&self.ignore),
            deviations: self.deviations.lower(),
            by_name: self
                .by_name
                .iter()
                .map(|(names, own)| (Text::owned(names), own.lower()))
                .collect(),
        };
        Some((Assertion::Compare(comparison.into()), focus))
    }
}
