//! `cif_value` and `cif_loop_value`.

use super::numbers::{approximate, decimal, su_column, uncertainty};
use super::text::{self, require_utf8};
use super::{Checked, Failure, Outputs, blocks, describe, failure, rows, shown};
use crate::report::Figure;
use cif::{Column, Kind, Number, Value, Wanted};
use plan::text::count;
use plan::{CifCheck, Question, Range, Rows, Test};

struct Located<'a> {
    column: Column<'a>,
    keys: Vec<Column<'a>>,
}

pub(super) fn check_all(checks: &[&CifCheck], outputs: &Outputs) -> Vec<Checked> {
    let located: Vec<_> = checks.iter().map(|check| locate(check, outputs)).collect();
    let keys = located
        .iter()
        .map(|located| if let Ok(Some(located)) = located { &located.keys[..] } else { &[] });
    let selected =
        rows::select(&keys.zip(checks.iter().map(|check| &check.lookup[..])).collect::<Vec<_>>());
    let answers = checks.iter().zip(located).zip(selected);
    answers
        .map(|((check, located), rows)| {
            located?.map_or(Ok(()), |located| answer(check, &located, &rows))
        })
        .collect()
}

/// `None` is a name that is rightly missing.
fn locate<'a>(check: &CifCheck, outputs: &'a Outputs) -> Result<Option<Located<'a>>, Box<Failure>> {
    let blocks = blocks(outputs.document(&check.place)?, check.place.block.as_deref(), "output")?;
    if check.question == Question::Missing {
        return Ok(
            rows::column(blocks, &check.name).map(|column| Located { column, keys: Vec::new() })
        );
    }
    let column = rows::required_column(blocks, &check.name)?;
    Ok(Some(Located { keys: rows::keys(&column, &check.lookup)?, column }))
}

fn answer(check: &CifCheck, Located { column, keys }: &Located, selected: &[usize]) -> Checked {
    let total = if keys.is_empty() { column.rows() } else { selected.len() };
    let rows = (0..total).map(|index| if keys.is_empty() { index } else { selected[index] });
    let (scope, test) = match &check.question {
        Question::Missing => {
            let actual = if column.rows() == 1 {
                shown(&column.value(0))
            } else {
                format!("a column of {}", count(column.rows(), "row"))
            };
            return Err(failure("the output has it").comparing("no such name", actual));
        }
        Question::RowCount(range) => {
            let text = total.to_string();
            let is_within =
                Number::parse(text.as_bytes()).is_some_and(|number| contains(range, &number));
            return if is_within {
                Ok(())
            } else {
                Err(failure(format!("it is {total}")).comparing(range, total))
            };
        }
        Question::Values(Rows::Item, test @ Test::Present { .. }) if total > 1 => (Rows::Any, test),
        Question::Values(scope, test) => (*scope, test),
    };
    match (scope, total) {
        (_, 0) if keys.is_empty() => return Err(failure("its loop has no rows")),
        (_, 0) => return Err(rows::no_row(keys, &check.lookup)),
        (Rows::Item, 2..) => {
            let help = "use `result_type: cif_loop_value` with a `row_lookup`, or with `rows: all` or `rows: any`";
            return Err(failure(format!("it is a column of {total} rows, not one value"))
                .help(Some(help.into())));
        }
        (Rows::One, 2..) => {
            let help = "add a condition to `row_lookup`, or write `rows: all` or `rows: any`";
            return Err(failure(format!("{total} rows fit the lookup, which must select one"))
                .help(Some(help.into())));
        }
        _ => {}
    }

    let su_column = matches!(test, Test::WithinSu { .. }).then(|| su_column(column)).flatten();
    let mut su_items = su_column.map(|su| su.values_at(rows.clone()));
    let tester = Tester::new(test);
    let (mut failed, mut first) = (0, None);
    for (row, value) in rows.clone().zip(column.values_at(rows)) {
        let su_item = su_items.as_mut().and_then(Iterator::next);
        match tester.test(&value, su_item.as_ref()) {
            Ok(()) if scope == Rows::Any => return Ok(()),
            Ok(()) => {}
            Err(miss) => {
                failed += 1;
                first.get_or_insert((row, value, miss));
            }
        }
    }
    let Some((row, value, miss)) = first else { return Ok(()) };
    let mut failure = explain(test, &value, miss);
    if matches!(scope, Rows::All | Rows::Any) {
        let label = column
            .loop_columns()
            .next()
            .map(|key| format!("{} = {}", key.name(), shown(&key.value(row))));
        failure.reason = format!(
            "{failed} of {} fail; in row {} ({}) {}",
            count(total, "row"),
            row + 1,
            label.unwrap_or_default(),
            failure.reason
        );
    }
    Err(failure)
}

/// Why one value fails. Cheap, since a column may have a million of them.
enum Miss {
    Differs,
    NotNumber,
    TooLarge,
    NoUncertainty,
    OutsideSu(Range),
    Other(Box<Failure>),
}

struct Tester<'a> {
    test: &'a Test,
    needs_utf8: bool,
    regex: Option<regex::bytes::Regex>,
}

impl<'a> Tester<'a> {
    fn new(test: &'a Test) -> Self {
        let expectation = match test {
            Test::Match(literal) | Test::NonMatch(literal) => &literal.text,
            Test::Contain(text) | Test::Regex(text) => text,
            _ => "",
        };
        let regex =
            matches!(test, Test::Regex(_)).then(|| plan::text::regex(expectation)).flatten();
        Tester { test, needs_utf8: !expectation.is_ascii(), regex }
    }

    fn test(&self, value: &Value, su_item: Option<&Value>) -> Result<(), Miss> {
        if self.needs_utf8 {
            require_utf8(&value.text()).map_err(Miss::Other)?;
        }
        let passes = match self.test {
            Test::Match(wanted) => Wanted::new(&wanted.text, wanted.quoted).matches(value),
            // A forbidden number is forbidden in quotes too.
            Test::NonMatch(forbidden) => !Wanted::new(&forbidden.text, forbidden.quoted)
                .matches_text(value.text().trim_ascii(), true),
            Test::Within(range) => contains(range, &value.number().ok_or(Miss::NotNumber)?),
            Test::WithinSu { expected, multiple } => {
                let number = value.number().ok_or(Miss::NotNumber)?;
                let (actual, (expected, multiple)) = number
                    .exact()
                    .zip(decimal(expected).zip(decimal(multiple)))
                    .ok_or(Miss::TooLarge)?;
                let allowed = uncertainty(&number, su_item).ok_or(Miss::NoUncertainty)? * multiple;
                if (actual - &expected).abs() > allowed {
                    let (min, max) = (&expected - &allowed, expected + allowed);
                    return Err(Miss::OutsideSu(Range {
                        min: Some(min.to_plain_string()),
                        max: Some(max.to_plain_string()),
                    }));
                }
                true
            }
            Test::Contain(part) => text::contains(&value.text(), part),
            Test::Regex(_) => {
                self.regex.as_ref().is_some_and(|regex| regex.is_match(value.text().trim_ascii()))
            }
            Test::Present { allow_unknown } => *allow_unknown || !value.is_placeholder(),
        };
        if passes { Ok(()) } else { Err(Miss::Differs) }
    }
}

/// A bound that is not a number admits nothing.
fn contains(Range { min, max }: &Range, number: &Number) -> bool {
    let holds = |bound: &Option<String>, side: fn(&Number, &Number) -> bool| {
        bound.as_ref().is_none_or(|bound| {
            Number::parse(bound.as_bytes()).is_some_and(|bound| side(number, &bound))
        })
    };
    holds(min, |number, min| number >= min) && holds(max, |number, max| number <= max)
}

fn explain(test: &Test, value: &Value, miss: Miss) -> Box<Failure> {
    let actual = shown(value);
    let mut expected = describe::test(test).trim_start_matches("is ").to_owned();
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
    let plain = || failure(format!("it is {actual}"));
    let failure = match (miss, test) {
        (Miss::Other(failure), _) => failure,
        (Miss::NotNumber, _) if is_quoted_number => {
            failure(format!("it is {actual}, which is quoted and so is text, not a number"))
        }
        (Miss::NotNumber, _) => failure(format!("it is {actual}, which is not a number")),
        (Miss::TooLarge, _) => failure(format!(
            "it is {actual}, whose exponent or length is past the limit of {}",
            cif::MAX_EXPONENT
        )),
        (Miss::NoUncertainty, _) => failure(format!(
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
        (Miss::Differs, _) => plain(),
    };
    failure.comparing(expected, actual)
}
