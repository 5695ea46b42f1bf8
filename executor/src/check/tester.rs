//! Tests one value, and says why it fails.

use crate::check::numbers::{approximate, decimal, uncertainty};
use crate::check::text::{self, describe_contain, describe_regex, require_utf8};
use crate::check::wording::shown;
use crate::outcome::{Failure, Figure};
use cif::{Kind, Number, Value, Wanted};
use plan::{Range, Test};

/// The largest uncertainty that the rule of 19 lets a number be published with, in units of its
/// last digit. An output that claims more must not widen its own tolerance.
const LARGEST_SU: u32 = 19;

/// Why one value fails. Cheap, since a column may have a million of them.
pub enum Miss {
    Differs,
    NotNumber,
    TooLarge,
    NoUncertainty,
    OutsideSu(Range),
    Other(Box<Failure>),
}

pub struct Tester<'a> {
    test: &'a Test,
    needs_utf8: bool,
    regex: Option<regex::bytes::Regex>,
}

impl<'a> Tester<'a> {
    pub fn new(test: &'a Test) -> Self {
        let expectation = match test {
            Test::Match(literal) | Test::NonMatch(literal) => &literal.text,
            Test::Contain(text) | Test::Regex(text) => text,
            Test::Within(_) | Test::WithinSu { .. } | Test::Present { .. } => "",
        };
        let regex =
            matches!(test, Test::Regex(_)).then(|| plan::text::regex(expectation)).flatten();
        Tester { test, needs_utf8: !expectation.is_ascii(), regex }
    }

    pub fn test(&self, value: &Value, su_item: Option<&Value>) -> Result<(), Miss> {
        if self.needs_utf8 {
            require_utf8(&value.text()).map_err(Miss::Other)?;
        }
        let passes = match self.test {
            Test::Match(wanted) => {
                Wanted::new(&wanted.text, wanted.quoted).matches(value)
                    || is_measurement(&wanted.text, value, su_item)
            }
            // A forbidden number is forbidden in quotes too.
            Test::NonMatch(forbidden) => {
                !is_measurement(&forbidden.text, value, su_item)
                    && !Wanted::new(&forbidden.text, forbidden.quoted)
                        .matches_text(value.text().trim_ascii(), true)
            }
            Test::Within(range) => contains(range, &value.number().ok_or(Miss::NotNumber)?),
            Test::WithinSu { expected, multiple } => {
                return within_su(value, su_item, expected, multiple);
            }
            Test::Contain(part) => text::contains(&value.text(), part),
            Test::Regex(_) => self.regex.as_ref().is_some_and(|regex| {
                text::matches(regex, &value.content()) || text::matches(regex, &value.text())
            }),
            Test::Present { allow_unknown } => *allow_unknown || !value.is_placeholder(),
        };
        if passes { Ok(()) } else { Err(Miss::Differs) }
    }
}

/// Whether a value and its `_su` item are the one that an expectation has with brackets.
fn is_measurement(expected: &str, value: &Value, su_item: Option<&Value>) -> bool {
    let expected =
        su_item.and_then(|_| Number::parse(expected.as_bytes())).filter(Number::has_uncertainty);
    expected.zip(value.number()).is_some_and(|(expected, actual)| {
        expected == actual && expected.uncertainty() == uncertainty(&actual, su_item)
    })
}

fn within_su(
    value: &Value,
    su_item: Option<&Value>,
    expected: &str,
    multiple: &str,
) -> Result<(), Miss> {
    let (number, expected) =
        value.number().zip(Number::parse(expected.as_bytes())).ok_or(Miss::NotNumber)?;
    let (Some(actual), Some(middle), Some(multiple), Some(largest)) =
        (number.exact(), expected.exact(), decimal(multiple), expected.units(LARGEST_SU))
    else {
        return Err(Miss::TooLarge);
    };
    let su = match expected.uncertainty() {
        Some(given) => given,
        None => uncertainty(&number, su_item).ok_or(Miss::NoUncertainty)?.min(largest),
    };
    let allowed = su * multiple;
    if (actual - &middle).abs() <= allowed {
        return Ok(());
    }
    let (min, max) = (&middle - &allowed, middle + allowed);
    Err(Miss::OutsideSu(Range {
        min: Some(min.to_plain_string()),
        max: Some(max.to_plain_string()),
    }))
}

/// A bound that is not a number admits nothing.
pub fn contains(Range { min, max }: &Range, number: &Number) -> bool {
    let holds = |bound: &Option<String>, side: fn(&Number, &Number) -> bool| {
        bound.as_ref().is_none_or(|bound| {
            Number::parse(bound.as_bytes()).is_some_and(|bound| side(number, &bound))
        })
    };
    holds(min, |number, min| number >= min) && holds(max, |number, max| number <= max)
}

pub fn explain(test: &Test, value: &Value, miss: Miss) -> Box<Failure> {
    let actual = shown(value);
    let mut expected = describe(test).trim_start_matches("is ").to_owned();
    let picture = |range: &Range| {
        let end =
            |bound: &Option<String>| bound.as_ref().and_then(|bound| approximate(bound.as_bytes()));
        Some(Figure::Range {
            min: end(&range.min),
            max: end(&range.max),
            actual: approximate(&value.text())?,
        })
    };
    let is_quoted_number =
        value.kind() != Kind::Bare && Number::parse(value.text().trim_ascii()).is_some();
    let plain = || Failure::new(format!("it is {actual}"));
    let failure = match (miss, test) {
        (Miss::Other(failure), _) => failure,
        (Miss::NotNumber, _) if is_quoted_number => {
            Failure::new(format!("it is {actual}, which is quoted and so is text, not a number"))
        }
        (Miss::NotNumber, _) => Failure::new(format!("it is {actual}, which is not a number")),
        (Miss::TooLarge, _) => Failure::new(format!(
            "it is {actual}, whose exponent or length is past the limit of {}",
            cif::MAX_EXPONENT
        )),
        (Miss::NoUncertainty, _) => Failure::new(format!(
            "it is {actual}, with no standard uncertainty in brackets or in a `_su` item"
        ))
        .help(Some("use `allowed_deviation` for a value without one".into())),
        (Miss::OutsideSu(range), _) => {
            expected += &format!(" ({range})");
            plain().figure(picture(&range))
        }
        (Miss::Differs, Test::Within(range)) => plain().figure(picture(range)),
        (Miss::Differs, Test::Present { .. }) => {
            plain().help(Some("write `allow_unknown: true` to accept `?` and `.`".into()))
        }
        (Miss::Differs, Test::Match(wanted))
            if wanted.quoted && Wanted::new(&wanted.text, false).matches(value) =>
        {
            plain().help(Some(
                "a quoted expectation is text; remove its quotes to compare values".into(),
            ))
        }
        (Miss::Differs, Test::Match(wanted)) if !wanted.quoted && value.number().is_some() => {
            let only = Number::parse_plain(&wanted.text).map(|_| wanted.text.clone());
            plain().figure(
                only.and_then(|only| picture(&Range { min: Some(only.clone()), max: Some(only) })),
            )
        }
        (Miss::Differs, Test::Match(wanted)) => plain().figure(super::contrast::figure([
            wanted.text.trim().as_bytes(),
            value.text().trim_ascii(),
        ])),
        (Miss::Differs, _) => plain(),
    };
    failure.comparing(expected, actual)
}

pub fn describe(test: &Test) -> String {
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
