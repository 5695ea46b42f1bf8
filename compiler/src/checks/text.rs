//! `result_type: text`.

use crate::format::Kind::{Choice, Name, Scalar, Word};
use crate::format::{Field, Located, Shape, Vocabulary, keys, optional, required, words};
use crate::yaml::{Node, Text};
use plan::finding::Span;
use plan::{Assertion, TextSource, TextTest};

words!(Source { Stdout = "stdout", Stderr = "stderr", Error = "error" });
words!(TestType { Match = "match", Contain = "contain", Regex = "regex", NonMatch = "non-match", NotContain = "not_contain", NotRegex = "not_regex" });

#[rustfmt::skip]
pub const SHAPE: Shape = Shape { noun: "a `text` check", keys: &[&[
    required(keys::TEST_TYPE, Choice(&[
        (TestType::Match.word(), Shape { noun: "a `match` test", keys: &[&[
            required(keys::EXPECTED_VALUE, Scalar, "The whole text, apart from white space around it."),
        ]]}),
        (TestType::Contain.word(), CONTAIN),
        (TestType::Regex.word(), REGEX),
        (TestType::NonMatch.word(), Shape { noun: "a `non-match` test", keys: &[&[
            required(keys::FORBIDDEN_VALUE, Scalar, "What the whole text must not be."),
        ]]}),
        (TestType::NotContain.word(), Shape { noun: "a `not_contain` test", keys: &[&[
            required(keys::FORBIDDEN_VALUE, Scalar, "Text that must not occur in it, in the same letter case."),
        ]]}),
        (TestType::NotRegex.word(), Shape { noun: "a `not_regex` test", keys: &[&[
            required(keys::PATTERN, Name, "A regular expression that must match nowhere in it."),
        ]]}),
    ]), "What to test."),
    optional(keys::SOURCE, Word(Source::WORDS), "The text to test, unless `output` is given."),
    optional(keys::OUTPUT, Name, "The output file to test, unless `source` is given."),
]]};

#[rustfmt::skip]
pub const CONTAIN: Shape = Shape { noun: "a `contain` test", keys: &[&[
    required(keys::EXPECTED_VALUE, Scalar, "Text that must occur in it, in the same letter case."),
]]};

#[rustfmt::skip]
pub const REGEX: Shape = Shape { noun: "a `regex` test", keys: &[&[
    required(keys::PATTERN, Name, "A regular expression that must match somewhere in it."),
]]};

pub struct TextCheck<'a> {
    pub source: Field<Located<Source>>,
    pub output: Field<Text<'a>>,
    /// `None` if its type has a finding.
    pub test: Option<Test<'a>>,
    pub is_negated: bool,
}

pub enum Test<'a> {
    Match(Field<Text<'a>>),
    Search(Search<'a>),
}

/// The tests that CIF values have too.
pub enum Search<'a> {
    Contain(Field<Text<'a>>),
    Regex(Field<Text<'a>>),
}

impl<'a> Search<'a> {
    pub fn contain(node: &'a Node<'a>) -> Self {
        Search::Contain(Field::text(node, keys::EXPECTED_VALUE))
    }

    pub fn regex(node: &'a Node<'a>) -> Self {
        Search::Regex(Field::text(node, keys::PATTERN))
    }
}

impl<'a> Test<'a> {
    pub fn search(&self) -> Option<&Search<'a>> {
        match self {
            Test::Search(search) => Some(search),
            Test::Match(_) => None,
        }
    }
}

impl<'a> TextCheck<'a> {
    pub fn parse(node: &'a Node<'a>) -> Self {
        let test_type = Field::word(node, keys::TEST_TYPE).value();
        let forbidden = || Field::text(node, keys::FORBIDDEN_VALUE);
        let test = test_type.map(|test_type| match test_type {
            TestType::Match => Test::Match(Field::text(node, keys::EXPECTED_VALUE)),
            TestType::NonMatch => Test::Match(forbidden()),
            TestType::Contain => Test::Search(Search::contain(node)),
            TestType::NotContain => Test::Search(Search::Contain(forbidden())),
            TestType::Regex | TestType::NotRegex => Test::Search(Search::regex(node)),
        });
        TextCheck {
            source: Field::word(node, keys::SOURCE),
            output: Field::text(node, keys::OUTPUT),
            test,
            is_negated: matches!(
                test_type,
                Some(TestType::NonMatch | TestType::NotContain | TestType::NotRegex)
            ),
        }
    }

    pub fn lower(&self) -> Option<(Assertion, Option<Span>)> {
        let source = match self.source.value() {
            Some(Source::Stdout) => TextSource::Stdout,
            Some(Source::Stderr) => TextSource::Stderr,
            Some(Source::Error) => TextSource::Error,
            None => TextSource::Output(self.output.owned()?),
        };
        let (test, focus) = match self.test.as_ref()? {
            Test::Match(whole) => (TextTest::Match(whole.owned()?), whole),
            Test::Search(Search::Contain(part)) => (TextTest::Contain(part.owned()?), part),
            Test::Search(Search::Regex(pattern)) => (TextTest::Regex(pattern.owned()?), pattern),
        };
        Some((
            Assertion::Text(plan::TextCheck { source, test, is_negated: self.is_negated }),
            focus.span(),
        ))
    }
}
