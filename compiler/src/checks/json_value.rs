//! `result_type: json_value`.

use super::value_test::{
    AT_LEAST, AT_MOST, CONTAIN, Lowered, MATCH, MISSING, NON_MATCH, PRESENT, REGEX, ValueTest,
    WITHIN,
};
use crate::format::Kind::{Choice, Name};
use crate::format::{Field, Shape, keys, required};
use crate::yaml::{Node, Text};
use plan::finding::Span;
use plan::{Assertion, JsonCheck};

#[rustfmt::skip]
pub const SHAPE: Shape = Shape { noun: "a `json_value` check", keys: &[&[
    required(keys::OUTPUT, Name, "The output that holds the JSON."),
    required(keys::POINTER, Name, "The keys and positions that lead to the value, such as `/cycles/0/r1`."),
    required(keys::TEST_TYPE, Choice(&[MATCH, NON_MATCH, WITHIN, AT_LEAST, AT_MOST, CONTAIN, REGEX, PRESENT, MISSING]), "What to test."),
]]};

pub struct JsonValue<'a> {
    pub output: Field<Text<'a>>,
    pub pointer: Field<Text<'a>>,
    /// `None` if its type has a finding.
    pub test: Option<ValueTest<'a>>,
}

impl<'a> JsonValue<'a> {
    pub fn parse(node: &'a Node<'a>) -> Self {
        JsonValue {
            output: Field::text(node, keys::OUTPUT),
            pointer: Field::text(node, keys::POINTER),
            test: ValueTest::parse(node),
        }
    }

    pub fn lower(&self) -> Option<(Assertion, Option<Span>)> {
        let (test, focus) = self.test.as_ref()?.lower()?;
        let expectation = match test {
            Lowered::Value(expectation) => Some(expectation),
            Lowered::Missing => None,
            Lowered::RowCount(_) => return None,
        };
        let check =
            JsonCheck { output: self.output.owned()?, pointer: self.pointer.owned()?, expectation };
        Some((Assertion::Json(check.into()), focus.or(self.pointer.span())))
    }
}
