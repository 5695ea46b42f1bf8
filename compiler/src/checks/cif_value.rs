//! `result_type: cif_value` and `cif_loop_value`.

use super::place::{self, Place};
use super::text::{self, Search};
use crate::format::Kind::{
    Bool, Bound, Choice, Expectation, List, Measurement, Name, Number, Object, Word,
};
use crate::format::{
    Field, Key, Located, Shape, Vocabulary, decimal, infinity, keys, optional, required, words,
};
use crate::yaml::{Node, Text};
use plan::finding::Span;
use plan::{Assertion, CifCheck, Question, Range, Rows};

words!(TestType {
    Match = "match",
    NonMatch = "non-match",
    Within = "within",
    AtLeast = "at_least",
    AtMost = "at_most",
    Contain = "contain",
    Regex = "regex",
    Present = "present",
    Missing = "missing",
    RowCount = "row_count",
});
words!(Quantifier { All = "all", Any = "any" });

pub use shapes::{DEVIATION, LOOP_SHAPE, SHAPE, SU};

#[rustfmt::skip]
mod shapes {
    use super::*;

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
        required(keys::ROW_ENTRY_VALUE, Expectation, "The value that the row has in that column."),
    ]]};

    const ENTRY: &[Key] = &[required(keys::CIF_ENTRY_NAME, Name, "The data name, with its underscore.")];
    pub const DEVIATION: Key = optional(keys::ALLOWED_DEVIATION, Number, "How far a number may be off.");
    pub const SU: Key = optional(keys::ALLOWED_SU, Number, "How far a number may be off, in standard uncertainties.");
    const MIN: Key = optional(keys::MIN_VALUE, Bound, "The lowest number that passes.");
    const MAX: Key = optional(keys::MAX_VALUE, Bound, "The highest number that passes.");
    const FORBIDDEN: Key = optional(keys::FORBIDDEN_VALUE, Expectation, "The value that it must not have.");

    type Test = (&'static str, Shape);
    const MATCH: Test = (TestType::Match.word(), Shape { noun: "a `match` test", keys: &[&[
        required(keys::EXPECTED_VALUE, Expectation, "Quoted, it is text. Unquoted, an equal number passes too."),
    ]]});
    const NON_MATCH: Test = (TestType::NonMatch.word(), Shape { noun: "a `non-match` test", keys: &[&[Key { required: true, ..FORBIDDEN }]] });
    const LOOP_NON_MATCH: Test = (TestType::NonMatch.word(), Shape { noun: "a `non-match` test", keys: &[&[
        FORBIDDEN,
        optional(keys::EXPECTED_VALUE, Expectation, "Another spelling of `forbidden_value`."),
    ]]});
    const WITHIN: Test = (TestType::Within.word(), Shape { noun: "a `within` test", keys: &[&[
        optional(keys::EXPECTED_VALUE, Measurement, "The middle of the range. For `allowed_su` it may have an uncertainty, as in `5.640(1)`."),
        DEVIATION, SU, MIN, MAX,
    ]]});
    const AT_LEAST: Test = (TestType::AtLeast.word(), Shape { noun: "an `at_least` test", keys: &[&[Key { required: true, ..MIN }]] });
    const AT_MOST: Test = (TestType::AtMost.word(), Shape { noun: "an `at_most` test", keys: &[&[Key { required: true, ..MAX }]] });
    const CONTAIN: Test = (TestType::Contain.word(), text::CONTAIN);
    const REGEX: Test = (TestType::Regex.word(), text::REGEX);
    const PRESENT: Test = (TestType::Present.word(), Shape { noun: "a `present` test", keys: &[&[
        optional(keys::ALLOW_UNKNOWN, Bool, "Whether `?` and `.` count as present."),
    ]]});
    const MISSING: Test = (TestType::Missing.word(), Shape { noun: "a `missing` test", keys: &[] });
    const ROW_COUNT: Test = (TestType::RowCount.word(), Shape { noun: "a `row_count` test", keys: &[&[
        optional(keys::EXPECTED_VALUE, Number, "The number of selected rows."), DEVIATION, MIN, MAX,
    ]]});
}

pub struct CifValue<'a> {
    pub place: Place<'a>,
    pub name: Field<Text<'a>>,
    /// `None` in a `cif_value`.
    pub selection: Option<Selection<'a>>,
    /// At the place of its type. `None` if that has a finding.
    pub test: Option<Located<Test<'a>>>,
}

pub struct Selection<'a> {
    pub lookup: Field<Vec<Condition<'a>>>,
    pub rows: Field<Located<Quantifier>>,
}

pub struct Condition<'a> {
    pub name: Field<Text<'a>>,
    pub value: Field<Text<'a>>,
}

pub enum Test<'a> {
    Match(Field<Text<'a>>),
    NonMatch {
        forbidden: Field<Text<'a>>,
        other_spelling: Field<Text<'a>>,
    },
    Within(Limits<'a>),
    /// `at_least` or `at_most`.
    OneBound(Limits<'a>),
    Search(Search<'a>),
    Present {
        allow_unknown: bool,
    },
    Missing,
    RowCount(Limits<'a>),
}

/// The several ways to state a range, of which a check may use one.
pub struct Limits<'a> {
    pub expected: Field<Text<'a>>,
    pub deviation: Field<Text<'a>>,
    pub su: Field<Text<'a>>,
    pub min: Field<Text<'a>>,
    pub max: Field<Text<'a>>,
}

impl<'a> CifValue<'a> {
    pub fn parse_item(node: &'a Node<'a>) -> Self {
        let test_type = Field::word(node, keys::TEST_TYPE).get();
        let test = test_type
            .map(|Located { value, span }| Located { value: Test::parse(value, node), span });
        CifValue {
            place: Place::parse(node),
            name: Field::text(node, keys::CIF_ENTRY_NAME),
            selection: None,
            test,
        }
    }

    pub fn parse_loop(node: &'a Node<'a>) -> Self {
        let condition = |node| Condition {
            name: Field::text(node, keys::ROW_ENTRY_NAME),
            value: Field::text(node, keys::ROW_ENTRY_VALUE),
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

    pub fn lower(&self) -> Option<(Assertion, Option<Span>)> {
        let condition = |condition: &Condition| {
            Some((condition.name.owned()?, condition.value.get()?.literal()))
        };
        let lookup = self.conditions().iter().map(condition).collect::<Option<_>>()?;
        let rows = match self.selection.as_ref().map(|selection| selection.rows.value()) {
            None => Rows::Item,
            Some(None) => Rows::One,
            Some(Some(Quantifier::All)) => Rows::All,
            Some(Some(Quantifier::Any)) => Rows::Any,
        };
        let (question, focus) = self.test.as_ref()?.value.lower(rows)?;
        let check =
            CifCheck { place: self.place.lower(), name: self.name.owned()?, lookup, question };
        Some((Assertion::Cif(check), focus.or(self.name.span())))
    }
}

impl<'a> Test<'a> {
    fn parse(test_type: TestType, node: &'a Node<'a>) -> Self {
        let text = |key| Field::text(node, key);
        let limits = || Limits {
            expected: text(keys::EXPECTED_VALUE),
            deviation: text(keys::ALLOWED_DEVIATION),
            su: text(keys::ALLOWED_SU),
            min: text(keys::MIN_VALUE),
            max: text(keys::MAX_VALUE),
        };
        match test_type {
            TestType::Match => Test::Match(text(keys::EXPECTED_VALUE)),
            TestType::NonMatch => Test::NonMatch {
                forbidden: text(keys::FORBIDDEN_VALUE),
                other_spelling: text(keys::EXPECTED_VALUE),
            },
            TestType::Within => Test::Within(limits()),
            TestType::AtLeast | TestType::AtMost => Test::OneBound(limits()),
            TestType::Contain => Test::Search(Search::contain(node)),
            TestType::Regex => Test::Search(Search::regex(node)),
            TestType::Present => {
                Test::Present { allow_unknown: node.flag(keys::ALLOW_UNKNOWN).unwrap_or(false) }
            }
            TestType::Missing => Test::Missing,
            TestType::RowCount => Test::RowCount(limits()),
        }
    }

    pub fn search(&self) -> Option<&Search<'a>> {
        match self {
            Test::Search(search) => Some(search),
            Test::Match(_)
            | Test::NonMatch { .. }
            | Test::Within(_)
            | Test::OneBound(_)
            | Test::Present { .. }
            | Test::Missing
            | Test::RowCount(_) => None,
        }
    }

    fn lower(&self, rows: Rows) -> Option<(Question, Option<Span>)> {
        let (test, focus) = match self {
            Test::Missing => return Some((Question::Missing, None)),
            Test::RowCount(limits) => {
                return Some((Question::RowCount(limits.range()?), limits.focus()));
            }
            Test::Match(expected) => {
                (plan::Test::Match(expected.get()?.literal()), expected.span())
            }
            Test::NonMatch { forbidden, other_spelling } => {
                let given = if forbidden.is_absent() { other_spelling } else { forbidden };
                (plan::Test::NonMatch(given.get()?.literal()), given.span())
            }
            Test::Within(limits) | Test::OneBound(limits) => match limits.su.owned() {
                Some(multiple) => (
                    plan::Test::WithinSu { expected: limits.expected.owned()?, multiple },
                    limits.focus(),
                ),
                None => (plan::Test::Within(limits.range()?), limits.focus()),
            },
            Test::Search(Search::Contain(part)) => {
                (plan::Test::Contain(part.owned()?), part.span())
            }
            Test::Search(Search::Regex(pattern)) => {
                (plan::Test::Regex(pattern.owned()?), pattern.span())
            }
            Test::Present { allow_unknown } => {
                (plan::Test::Present { allow_unknown: *allow_unknown }, None)
            }
        };
        Some((Question::Values(rows, test), focus))
    }
}

impl Limits<'_> {
    fn focus(&self) -> Option<Span> {
        self.expected.span().or(self.min.span()).or(self.max.span())
    }

    /// `None` if it states no limit at all.
    fn range(&self) -> Option<Range> {
        let bound = |field: &Field<Text>| field.owned().filter(|text| infinity(text).is_none());
        match (self.expected.str(), self.deviation.str()) {
            (None, _) => {
                self.focus().map(|_| Range { min: bound(&self.min), max: bound(&self.max) })
            }
            (Some(only), None) => Some(Range { min: Some(only.into()), max: Some(only.into()) }),
            (Some(middle), Some(deviation)) => {
                let (middle, deviation) = (decimal(middle)?, decimal(deviation)?);
                let (min, max) = (&middle - &deviation, middle + deviation);
                Some(Range { min: Some(min.to_plain_string()), max: Some(max.to_plain_string()) })
            }
        }
    }
}
