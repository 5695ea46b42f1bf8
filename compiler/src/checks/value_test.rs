//! The tests of one value, which CIF items, geometry and JSON share.

use super::reference::{BORROWED, Origin};
use super::text::{self, Search};
use crate::format::Kind::{Bool, Bound, Expectation, Measurement, Number, OrMap};
use crate::format::{
    Field, Key, Located, Shape, decimal, infinity, keys, optional, required, words,
};
use crate::yaml::{Node, Text};
use plan::finding::Span;
use plan::{Range, Relative};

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

pub use shapes::*;

#[rustfmt::skip]
mod shapes {
    use super::{Bool, Bound, Expectation, Key, Measurement, Number, OrMap, Shape, TestType, BORROWED, keys, optional, required, text};

    pub const DEVIATION: Key = optional(keys::ALLOWED_DEVIATION, Number, "How far a number may be off.");
    pub const SU: Key = optional(keys::ALLOWED_SU, Number, "How far a number may be off, in standard uncertainties.");
    const MIN: Key = optional(keys::MIN_VALUE, OrMap(&Bound, &BORROWED), "The lowest number that passes.");
    const MAX: Key = optional(keys::MAX_VALUE, OrMap(&Bound, &BORROWED), "The highest number that passes.");
    const FORBIDDEN: Key = optional(keys::FORBIDDEN_VALUE, OrMap(&Expectation, &BORROWED), "The value that it must not have.");

    type Test = (&'static str, Shape);
    pub const MATCH: Test = (TestType::Match.word(), Shape { noun: "a `match` test", keys: &[&[
        required(keys::EXPECTED_VALUE, OrMap(&Expectation, &BORROWED), "Quoted, it is text. Unquoted, an equal number passes too."),
    ]]});
    pub const NON_MATCH: Test = (TestType::NonMatch.word(), Shape { noun: "a `non-match` test", keys: &[&[Key { required: true, ..FORBIDDEN }]] });
    pub const LOOP_NON_MATCH: Test = (TestType::NonMatch.word(), Shape { noun: "a `non-match` test", keys: &[&[
        FORBIDDEN,
        optional(keys::EXPECTED_VALUE, OrMap(&Expectation, &BORROWED), "Another spelling of `forbidden_value`."),
    ]]});
    pub const WITHIN: Test = (TestType::Within.word(), Shape { noun: "a `within` test", keys: &[&[
        optional(keys::EXPECTED_VALUE, OrMap(&Measurement, &BORROWED), "The middle of the range. For `allowed_su` it may have an uncertainty, as in `5.640(1)`."),
        DEVIATION, SU, MIN, MAX,
    ]]});
    pub const AT_LEAST: Test = (TestType::AtLeast.word(), Shape { noun: "an `at_least` test", keys: &[&[Key { required: true, ..MIN }]] });
    pub const AT_MOST: Test = (TestType::AtMost.word(), Shape { noun: "an `at_most` test", keys: &[&[Key { required: true, ..MAX }]] });
    pub const CONTAIN: Test = (TestType::Contain.word(), text::CONTAIN);
    pub const REGEX: Test = (TestType::Regex.word(), text::REGEX);
    pub const PRESENT: Test = (TestType::Present.word(), Shape { noun: "a `present` test", keys: &[&[
        optional(keys::ALLOW_UNKNOWN, Bool, "Whether `?` and `.` count as present."),
    ]]});
    pub const MISSING: Test = (TestType::Missing.word(), Shape { noun: "a `missing` test", keys: &[] });
    pub const ROW_COUNT: Test = (TestType::RowCount.word(), Shape { noun: "a `row_count` test", keys: &[&[
        optional(keys::EXPECTED_VALUE, OrMap(&Number, &BORROWED), "The number of selected rows."), DEVIATION, MIN, MAX,
    ]]});
}

pub struct ValueTest<'a> {
    pub kind: Test<'a>,
    /// Of its type.
    pub span: Span,
    /// Where the expected or forbidden value comes from, if not from the suite. Then the bounds'.
    origins: [Option<Origin<'a>>; 3],
}

pub enum Lowered {
    Missing,
    RowCount(plan::Expectation),
    Value(plan::Expectation),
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

impl<'a> ValueTest<'a> {
    /// `None` if its type has a finding.
    pub fn parse(node: &'a Node<'a>) -> Option<Self> {
        let Located { value, span } = Field::word(node, keys::TEST_TYPE).get()?;
        let origin = |key| Origin::parse(node.get(key)?);
        let value_origin = origin(keys::EXPECTED_VALUE).or_else(|| origin(keys::FORBIDDEN_VALUE));
        let origins = [value_origin, origin(keys::MIN_VALUE), origin(keys::MAX_VALUE)];
        Some(ValueTest { kind: Test::parse(value, node), span, origins })
    }

    pub fn origins(&self) -> impl Iterator<Item = &Origin<'a>> {
        self.origins.iter().flatten()
    }

    /// With the part that states the expectation.
    pub fn lower(&self) -> Option<(Lowered, Option<Span>)> {
        let (expectation, focus) = match self.origins().next() {
            _ if matches!(self.kind, Test::Missing) => return Some((Lowered::Missing, None)),
            Some(origin) => {
                (plan::Expectation::Relative(self.relative()?.into()), Some(origin.span))
            }
            None => {
                self.kind.given().map(|(test, focus)| (plan::Expectation::Given(test), focus))?
            }
        };
        let counts_rows = matches!(self.kind, Test::RowCount(_));
        Some((
            if counts_rows { Lowered::RowCount(expectation) } else { Lowered::Value(expectation) },
            focus,
        ))
    }

    fn relative(&self) -> Option<Relative> {
        let [value, min, max] = &self.origins;
        let bound = |origin: &Option<Origin>, given: &Field<Text>| match (origin, finite(given)) {
            (Some(origin), _) => origin.borrowed().map(plan::Bound::Borrowed),
            (None, given) => Some(given.map_or(plan::Bound::Open, plan::Bound::Given)),
        };
        let value = value.as_ref().and_then(Origin::borrowed);
        match &self.kind {
            Test::Match(_) => value.map(Relative::Match),
            Test::NonMatch { .. } => value.map(Relative::NonMatch),
            Test::Within(limits) | Test::OneBound(limits) | Test::RowCount(limits) => {
                Some(match limits.su.owned() {
                    _ if limits.expected.is_absent() => Relative::Between {
                        min: bound(min, &limits.min)?,
                        max: bound(max, &limits.max)?,
                    },
                    Some(multiple) => Relative::WithinSu { middle: value?, multiple },
                    None => Relative::Within {
                        middle: value?,
                        deviation: limits.deviation.owned().unwrap_or("0".into()),
                    },
                })
            }
            Test::Search(_) | Test::Present { .. } | Test::Missing => None,
        }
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

    /// Where the suite gives all its values.
    fn given(&self) -> Option<(plan::Test, Option<Span>)> {
        Some(match self {
            Test::Missing => return None,
            Test::Match(expected) => {
                (plan::Test::Match(expected.get()?.literal()), expected.span())
            }
            Test::NonMatch { forbidden, other_spelling } => {
                let given = if forbidden.is_absent() { other_spelling } else { forbidden };
                (plan::Test::NonMatch(given.get()?.literal()), given.span())
            }
            Test::Within(limits) | Test::OneBound(limits) | Test::RowCount(limits) => {
                match limits.su.owned() {
                    Some(multiple) => (
                        plan::Test::WithinSu { expected: limits.expected.owned()?, multiple },
                        limits.focus(),
                    ),
                    None => (plan::Test::Within(limits.range()?), limits.focus()),
                }
            }
            Test::Search(Search::Contain(part)) => {
                (plan::Test::Contain(part.owned()?), part.span())
            }
            Test::Search(Search::Regex(pattern)) => {
                (plan::Test::Regex(pattern.owned()?), pattern.span())
            }
            Test::Present { allow_unknown } => {
                (plan::Test::Present { allow_unknown: *allow_unknown }, None)
            }
        })
    }
}

fn finite(bound: &Field<Text>) -> Option<String> {
    bound.owned().filter(|text| infinity(text).is_none())
}

impl Limits<'_> {
    fn focus(&self) -> Option<Span> {
        self.expected.span().or(self.min.span()).or(self.max.span())
    }

    /// `None` if it states no limit at all.
    fn range(&self) -> Option<Range> {
        match (self.expected.str(), self.deviation.str()) {
            (None, _) => {
                self.focus().map(|_| Range { min: finite(&self.min), max: finite(&self.max) })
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
