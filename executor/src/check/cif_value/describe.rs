//! What a check of CIF values says, in one line.

use crate::check::relative::describe_relative;
use crate::check::tester;
use plan::{CifCheck, Question, Rows};

pub fn describe(check: &CifCheck) -> String {
    let name = &check.name;
    let rows =
        check.keys().next().map(|_| format!(" where {}", conditions(check))).unwrap_or_default();
    let block =
        check.place.block.as_ref().map(|block| format!(" in block {block}")).unwrap_or_default();
    let of_values = |scope: &Rows, test: String| match scope {
        Rows::All => format!("every {name}{block}{rows} {test}"),
        Rows::Any => format!("some {name}{block}{rows} {test}"),
        Rows::Item | Rows::One => format!("{name}{block}{rows} {test}"),
    };
    let of_count = |test: String| format!("the number of rows of {name}{block}{rows} {test}");
    match &check.question {
        Question::Missing => format!("{name}{block} is missing"),
        Question::RowCount(range) => of_count(format!("is {range}")),
        Question::RelativeRowCount(test) => of_count(describe_relative(test)),
        Question::Values(scope, test) => of_values(scope, tester::describe(test)),
        Question::RelativeValues(scope, test) => of_values(scope, describe_relative(test)),
    }
}

pub(super) fn conditions(check: &CifCheck) -> String {
    let patterns =
        check.lookup_patterns.iter().map(|(name, pattern)| format!("{name} like {pattern}"));
    equalities(&check.lookup).into_iter().chain(patterns).collect::<Vec<_>>().join(" and ")
}

pub(super) fn equalities(lookup: &[(String, plan::Literal)]) -> Vec<String> {
    lookup.iter().map(|(name, value)| format!("{name} = {value}")).collect()
}
