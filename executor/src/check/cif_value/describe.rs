//! What a check of CIF values says, in one line.

use crate::check::text::{describe_contain, describe_regex};
use plan::{CifCheck, Literal, Question, Rows, Test};

pub fn describe(CifCheck { name, lookup, question, place }: &CifCheck) -> String {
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
        Question::Values(Rows::Item | Rows::One, test) => {
            format!("{name}{block}{rows} {}", self::test(test))
        }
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
        Test::Contain(part) => describe_contain(part),
        Test::Regex(pattern) => describe_regex(pattern),
        Test::Present { .. } => "is present".into(),
    }
}
