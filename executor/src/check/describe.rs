//! What an assertion says, in one line.

use plan::text::short;
use plan::{Assertion, CifCheck, Literal, Question, Rows, Test, TextSource, TextTest};

pub fn describe(assertion: &Assertion) -> String {
    match assertion {
        Assertion::Status(status) => format!("the status is {status}"),
        Assertion::Cif(check) => cif(check),
        Assertion::Compare(comparison) => {
            format!("the output equals {}", comparison.reference_path)
        }
        Assertion::Text(source, test) => format!("{} {}", self::source(source), text(test)),
        Assertion::Sbml(_) => "the output matches the expected results".into(),
    }
}

fn cif(CifCheck { name, lookup, question, place }: &CifCheck) -> String {
    let rows =
        if lookup.is_empty() { String::new() } else { format!(" where {}", conditions(lookup)) };
    let block = place.block.as_ref().map(|block| format!(" in block {block}")).unwrap_or_default();
    match question {
        Question::Missing => format!("{name}{block} is missing"),
        Question::RowCount(range) => {
            format!("the number of rows of {name}{block}{rows} is {range}")
        }
        Question::Values(Rows::All, test) => {
            format!("every {name}{block}{rows} {}", self::test(test))
        }
        Question::Values(Rows::Any, test) => {
            format!("some {name}{block}{rows} {}", self::test(test))
        }
        Question::Values(_, test) => format!("{name}{block}{rows} {}", self::test(test)),
    }
}

pub(super) fn conditions(lookup: &[(String, Literal)]) -> String {
    lookup.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(" and ")
}

pub(super) fn test(test: &Test) -> String {
    match test {
        Test::Match(value) => format!("is {value}"),
        Test::NonMatch(value) => format!("is not {value}"),
        Test::Within(range) => format!("is {range}"),
        Test::WithinSu { expected, multiple } => format!("is within {multiple} s.u. of {expected}"),
        Test::Contain(part) => contains(part),
        Test::Regex(pattern) => matches(pattern),
        Test::Present { .. } => "is present".into(),
    }
}

pub(super) fn source(source: &TextSource) -> String {
    match source {
        TextSource::Stdout => "stdout".into(),
        TextSource::Stderr => "stderr".into(),
        TextSource::Error => "the error message".into(),
        TextSource::Output(name) => format!("the output {name}"),
    }
}

pub(super) fn text(test: &TextTest) -> String {
    match test {
        TextTest::Contain(part) => contains(part),
        TextTest::Regex(pattern) => matches(pattern),
        TextTest::Match(whole) => format!("is \"{}\"", short(whole.trim())),
    }
}

fn contains(part: &str) -> String {
    format!("contains \"{}\"", short(part))
}

fn matches(pattern: &str) -> String {
    format!("matches /{}/", short(pattern))
}
