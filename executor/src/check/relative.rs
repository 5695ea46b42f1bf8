//! Tests that take a value from an input or a step.

use super::evidence::Answer;
use super::numbers::decimal;
use super::tester;
use crate::outcome::Verdict;
use cif::Number;
use plan::{Borrowed, Bound, Expectation, Literal, Range, Relative, Test};
use std::borrow::Cow;

/// Finds the value in the other file. A number has its uncertainty in brackets, and is not quoted.
pub type Lender<'l> = dyn Fn(&Borrowed) -> Answer<Literal> + 'l;

pub fn describe(expectation: &Expectation) -> String {
    match expectation {
        Expectation::Given(test) => tester::describe(test),
        Expectation::Relative(test) => describe_relative(test),
    }
}

pub fn describe_relative(test: &Relative) -> String {
    match test {
        Relative::Match(other) => format!("is {other}"),
        Relative::NonMatch(other) => format!("is not {other}"),
        Relative::Within { middle, deviation } if deviation == "0" => format!("is {middle}"),
        Relative::Within { middle, deviation } => format!("is within {deviation} of {middle}"),
        Relative::WithinSu { middle, multiple } => format!("is within {multiple} s.u. of {middle}"),
        Relative::Between { min, max } => {
            let [min, max] = [min, max].map(|bound| match bound {
                Bound::Open => None,
                Bound::Given(number) => Some(number.clone()),
                Bound::Borrowed(other) => Some(other.to_string()),
            });
            format!("is {}", Range { min, max })
        }
    }
}

pub fn test_of<'e>(expectation: &'e Expectation, lend: &Lender) -> Answer<Cow<'e, Test>> {
    Ok(match expectation {
        Expectation::Given(test) => Cow::Borrowed(test),
        Expectation::Relative(test) => Cow::Owned(resolve(test, lend)?),
    })
}

pub fn resolve(test: &Relative, lend: &Lender) -> Answer<Test> {
    let measurement = |other: &Borrowed| {
        let value = lend(other)?;
        match Number::parse(value.text.as_bytes())
            .filter(|number| !value.quoted && number.is_within_limits())
        {
            Some(_) => Ok(value.text),
            None => Err(cannot(other, format!("it is {value}, which is not a number"))),
        }
    };
    let literal = |other| {
        let Literal { text, quoted } = lend(other)?;
        Ok::<_, Verdict>(Literal {
            text: if quoted { text } else { without_brackets(text) },
            quoted,
        })
    };
    let bound = |bound: &Bound| match bound {
        Bound::Open => Ok(None),
        Bound::Given(number) => Ok(Some(number.clone())),
        Bound::Borrowed(other) => measurement(other).map(without_brackets).map(Some),
    };
    Ok(match test {
        Relative::Match(other) => Test::Match(literal(other)?),
        Relative::NonMatch(other) => Test::NonMatch(literal(other)?),
        Relative::Within { middle, deviation } => {
            let (number, deviation) = (decimal(&measurement(middle)?).zip(decimal(deviation)))
                .ok_or_else(|| cannot(middle, "it is too large"))?;
            let [min, max] =
                [&number - &deviation, number + deviation].map(|end| Some(end.to_plain_string()));
            Test::Within(Range { min, max })
        }
        Relative::WithinSu { middle, multiple } => match measurement(middle)? {
            // The output's own would let it choose its tolerance.
            exact if !exact.contains('(') => {
                return Err(cannot(middle, format!("{exact} has no uncertainty")));
            }
            expected => Test::WithinSu { expected, multiple: multiple.clone() },
        },
        Relative::Between { min, max } => {
            Test::Within(Range { min: bound(min)?, max: bound(max)? })
        }
    })
}

/// Adds what the other file has to the reason for a failure.
pub fn with_values(verdict: Verdict, test: &Test) -> Verdict {
    match verdict {
        Verdict::Failed(mut failure) => {
            failure.reason += &format!(
                ", where it should be {}",
                tester::describe(test).trim_start_matches("is ")
            );
            Verdict::Failed(failure)
        }
        other @ (Verdict::Passed(_) | Verdict::Unanswerable(_) | Verdict::NotCompared(_)) => other,
    }
}

/// A fault of the other file is none of the command's.
pub fn cannot(other: &Borrowed, why: impl std::fmt::Display) -> Verdict {
    Verdict::Unanswerable(format!("the value cannot be taken from {}: {why}", other.from))
}

fn without_brackets(mut number: String) -> String {
    if Number::parse(number.as_bytes()).is_some() {
        number.truncate(number.find('(').unwrap_or(number.len()));
    }
    number
}
