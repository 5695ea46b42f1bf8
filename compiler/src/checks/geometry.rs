//! `result_type: geometry`.

use super::place::{self, Place};
use super::value_test::{AT_LEAST, AT_MOST, Lowered, ValueTest, WITHIN};
use crate::format::Kind::{Choice, Name, NonEmptyList};
use crate::format::{Field, Shape, keys, optional, required};
use crate::yaml::{Node, Text};
use plan::finding::Span;
use plan::{Assertion, GeometryCheck, Quantity};

#[rustfmt::skip]
pub const SHAPE: Shape = Shape { noun: "a `geometry` check", keys: &[place::KEYS, &[
    required(keys::TEST_TYPE, Choice(&[WITHIN, AT_LEAST, AT_MOST]), "What to test."),
    optional(keys::ATOMS, NonEmptyList(&Name), "Two labels for a distance, three for an angle or four for a torsion. A mate is `O1 2_655` or `O1 -x,y,z`."),
    optional(keys::BONDS, Name, "Two elements, such as `C-H`, for every bond between them."),
]]};

pub struct Geometry<'a> {
    pub place: Place<'a>,
    pub atoms: Field<Vec<Option<Text<'a>>>>,
    pub bonds: Field<Text<'a>>,
    /// `None` if its type has a finding.
    pub test: Option<ValueTest<'a>>,
}

impl<'a> Geometry<'a> {
    pub fn parse(node: &'a Node<'a>) -> Self {
        Geometry {
            place: Place::parse(node),
            atoms: Field::list(node, keys::ATOMS, Node::text),
            bonds: Field::text(node, keys::BONDS),
            test: ValueTest::parse(node),
        }
    }

    pub fn elements(&self) -> Option<[crystal::Element; 2]> {
        let (one, other) = self.bonds.str()?.split_once(['-', '–'])?;
        Some([
            crystal::Element::from_symbol(one.trim())?,
            crystal::Element::from_symbol(other.trim())?,
        ])
    }

    pub fn lower(&self) -> Option<(Assertion, Option<Span>)> {
        let quantity = match self.atoms.as_ref() {
            Some(atoms) => Quantity::Atoms(
                atoms
                    .iter()
                    .map(|atom| atom.map(|atom| atom.text.into()))
                    .collect::<Option<_>>()?,
            ),
            None => Quantity::Bonds(self.elements()?.map(|element| element.symbol().into())),
        };
        let (Lowered::Value(expectation), focus) = self.test.as_ref()?.lower()? else {
            return None;
        };
        let check = GeometryCheck { place: self.place.lower(), quantity, expectation };
        Some((Assertion::Geometry(check.into()), focus))
    }
}
