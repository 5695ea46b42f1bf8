//! `result_type: structure_compare`.

use super::place::{self, Place};
use super::reference::{self, Reference};
use super::value_test::SU;
use crate::files::{Loader, Role};
use crate::format::Kind::{Number, Texts};
use crate::format::{Field, Shape, Vocabulary, keys, optional, words};
use crate::yaml::{Node, Text};
use plan::finding::Span;
use plan::{Assertion, Shifts, StructureComparison};

words!(Part { Hydrogens = "hydrogens", Adps = "adps" });

#[rustfmt::skip]
pub const SHAPE: Shape = Shape { noun: "a `structure_compare` check", keys: &[place::KEYS, &[
    reference::KEY,
    optional(keys::ALLOWED_SHIFT, Number, "How far an atom may move, in Å."),
    optional(keys::ALLOWED_HYDROGEN_SHIFT, Number, "The same for hydrogen atoms, in place of `allowed_shift`."),
    optional(keys::ALLOWED_ADP_SHIFT, Number, "How far U, or any of its components, may be off, in Å²."),
    optional(keys::ALLOWED_OCCUPANCY_SHIFT, Number, "How far an occupancy may be off."),
    optional(keys::ALLOWED_CELL_SHIFT, Number, "How far a cell edge may be off, in Å."),
    optional(keys::ALLOWED_CELL_ANGLE_SHIFT, Number, "How far a cell angle may be off, in degrees."),
    SU,
    optional(keys::IGNORE, Texts, "What to leave out: `hydrogens`, `adps` or both."),
]]};

pub struct StructureCompare<'a> {
    pub place: Place<'a>,
    pub reference: Option<Reference<'a>>,
    /// In the order of the shape.
    pub shifts: [Field<Text<'a>>; 7],
    pub ignore: Vec<Text<'a>>,
}

impl<'a> StructureCompare<'a> {
    pub fn parse(node: &'a Node<'a>, files: &Loader) -> Self {
        let shifts = [
            keys::ALLOWED_SHIFT,
            keys::ALLOWED_HYDROGEN_SHIFT,
            keys::ALLOWED_ADP_SHIFT,
            keys::ALLOWED_OCCUPANCY_SHIFT,
            keys::ALLOWED_CELL_SHIFT,
            keys::ALLOWED_CELL_ANGLE_SHIFT,
            keys::ALLOWED_SU,
        ];
        StructureCompare {
            place: Place::parse(node),
            reference: Reference::parse(node, files, Role::Reference),
            shifts: shifts.map(|key| Field::text(node, key)),
            ignore: node.texts(keys::IGNORE).collect(),
        }
    }

    pub fn lower(&self) -> Option<(Assertion, Option<Span>)> {
        let (reference, focus) = self.reference.as_ref()?.lower()?;
        let given = self
            .shifts
            .map(|field| field.str()?.parse().ok().map(|shift: f64| shift.min(f64::MAX)));
        let [position, _, adp, occupancy, cell_edge, cell_angle, su] =
            given.map(Option::unwrap_or_default);
        let ignores = |part| self.ignore.iter().any(|word| Part::parse(word.text) == Some(part));
        let shifts = Shifts {
            position,
            hydrogen: given[1],
            adp,
            occupancy,
            cell_edge,
            cell_angle,
            su,
            ignores_hydrogens: ignores(Part::Hydrogens),
            ignores_adps: ignores(Part::Adps),
        };
        let comparison = StructureComparison { place: self.place.lower(), reference, shifts };
        Some((Assertion::StructureCompare(comparison.into()), focus))
    }
}
