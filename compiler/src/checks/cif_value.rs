//! `result_type: cif_value` and `cif_loop_value`.

use super::place::{self, Place};
use super::value_test::{Lowered, ValueTest};
use crate::format::Kind::{Choice, Expectation, List, Name, Object, Word};
use crate::format::{Field, Key, Located, Shape, Vocabulary, keys, optional, required, words};
use crate::yaml::{Node, Text};
use plan::finding::Span;
use plan::{Assertion, CifCheck, Notation, Question, Rows};

words!(Quantifier { All = "all", Any = "any" });

pub use shapes::{LOOP_SHAPE, SHAPE};

#[rustfmt::skip]
mod shapes {
    use super::*;
    use crate::checks::value_test::{AT_LEAST, AT_MOST, CONTAIN, LOOP_NON_MATCH, MATCH, MISSING, NON_MATCH, PRESENT, REGEX, ROW_COUNT, WITHIN};

    pub const SHAPE: Shape = Shape { noun: "a `cif_value` check", keys: &[ENTRY, place::KEYS, &[
        required(keys::TEST_TYPE, Choice(&[MATCH, NON_MATCH, WITHIN, AT_LEAST, AT_MOST, CONTAIN, REGEX, PRESENT, MISSING]), "What to test."),
    ]]};

    pub const LOOP_SHAPE: Shape = Shape { noun: "a `cif_loop_value` check", keys: &[ENTRY, place::KEYS, &[
        required(keys::TEST_TYPE, Choice(&[MATCH, LOOP_NON_MATCH, WITHIN, AT_LEAST, AT_MOST, CONTAIN, REGEX, PRESENT, MISSING, ROW_COUNT]), "What to test."),
        optional(keys::ROW_LOOKUP, List(&Object(&LOOKUP)), "Conditions that together select the row."),
        optional(keys::ROWS, Word(Quantifier::WORDS), "Test all or any of the selected rows, and not exactly one."),
    ]]};

    const LOOKUP: Shape = Shape { noun: "a row lookup", keys: &[&[
        required(keys::ROW_ENTRY_NAME, Name, "A column of the same loop."),
        optional(keys::ROW_ENTRY_VALUE, Expectation, "The value that the row has in that column."),
        optional(keys::ROW_ENTRY_PATTERN, Name, "In place of a value, a pattern with `*` and `?`, such as `H*`."),
    ]]};

    const ENTRY: &[Key] = &[required(keys::CIF_ENTRY_NAME, Name, "The data name, with its underscore. For `missing`, it may be a pattern.")];
}

pub struct CifValue<'a> {
    pub place: Place<'a>,
    pub name: Field<Text<'a>>,
    /// `None` in a `cif_value`.
    pub selection: Option<Selection<'a>>,
    /// `None` if its type has a finding.
    pub test: Option<ValueTest<'a>>,
}

pub struct Selection<'a> {
    pub lookup: Field<Vec<Condition<'a>>>,
    pub rows: Field<Located<Quantifier>>,
}

pub struct Condition<'a> {
    pub name: Field<Text<'a>>,
    pub value: Field<Text<'a>>,
    pub pattern: Field<Text<'a>>,
}

impl<'a> CifValue<'a> {
    pub fn parse_item(node: &'a Node<'a>) -> Self {
        CifValue {
            place: Place::parse(node),
            name: Field::text(node, keys::CIF_ENTRY_NAME),
            selection: None,
            test: ValueTest::parse(node),
        }
    }

    pub fn parse_loop(node: &'a Node<'a>) -> Self {
        let condition = |node| Condition {
            name: Field::text(node, keys::ROW_ENTRY_NAME),
            value: Field::text(node, keys::ROW_ENTRY_VALUE),
            pattern: Field::text(node, keys::ROW_ENTRY_PATTERN),
        };
        let selection = Selection {
            lookup: Field::list(node, keys::ROW_LOOKUP, condition),
            rows: Field::word(node, keys::ROWS),
        };
        CifValue { selection: Some(selection), ..CifValue::parse_item(node) }
    }

    pub fn conditions(&self) -> &[Condition<'a>] {
        self.selection.as_ref().map_or(&[], |selection| selection.lookup.items())
    }

    pub fn lower(&self, notation: Notation) -> Option<(Assertion, Option<Span>)> {
        let (mut lookup, mut lookup_patterns) = (Vec::new(), Vec::new());
        for Condition { name, value, pattern } in self.conditions() {
            match pattern.owned() {
                Some(pattern) => lookup_patterns.push((name.owned()?, pattern)),
                None => lookup.push((name.owned()?, value.get()?.literal())),
            }
        }
        let rows = match self.selection.as_ref().map(|selection| selection.rows.value()) {
            None => Rows::Item,
            Some(None) => Rows::One,
            Some(Some(Quantifier::All)) => Rows::All,
            Some(Some(Quantifier::Any)) => Rows::Any,
        };
        let (test, focus) = self.test.as_ref()?.lower()?;
        let question = match test {
            Lowered::Missing => Question::Missing,
            Lowered::Value(plan::Expectation::Given(test)) => Question::Values(rows, test),
            Lowered::Value(plan::Expectation::Relative(test)) => {
                Question::RelativeValues(rows, test)
            }
            Lowered::RowCount(plan::Expectation::Given(plan::Test::Within(range))) => {
                Question::RowCount(range)
            }
            Lowered::RowCount(plan::Expectation::Given(_)) => return None,
            Lowered::RowCount(plan::Expectation::Relative(test)) => {
                Question::RelativeRowCount(test)
            }
        };
        let (place, name) = (self.place.lower(), self.name.owned()?);
        let check = CifCheck { place, name, lookup, lookup_patterns, question, notation };
        Some((Assertion::Cif(check.into()), focus.or(self.name.span())))
    }
}
