use crate::checks::value_test::{Limits, Test};
use crate::format::{decimal, infinity};
use crate::rules::prelude::*;
use cif::Number;

pub static RULE: Rule = Rule {
    name: "range",
    severity: Severity::Error,
    reason: "No value lies in a range whose minimum is above its maximum, and no loop has half a \
        row.",
    example: Example::Check,
    wrong: "result_type: cif_value
test_type: within
cif_entry_name: _cell.length_a
min_value: 11
max_value: 10",
    right: "result_type: cif_value
test_type: within
cif_entry_name: _cell.length_a
min_value: 10
max_value: 11",
    check: Subject::Check(check),
};

fn check(check: &Check, found: &mut Mistakes) {
    match &check.body {
        Body::Compare(check) => {
            let by_name = check.by_name.iter().map(|(_, own)| own);
            by_name.chain([&check.deviations]).for_each(|given| deviations(&given.0, found));
        }
        Body::TextCompare(check) => deviations(&check.deviations.0, found),
        Body::StructureCompare(check) => deviations(&check.shifts, found),
        Body::Status(_)
        | Body::CifValue(_)
        | Body::StructureValid(_)
        | Body::Geometry(_)
        | Body::Text(_)
        | Body::JsonValue(_) => {}
    }
    match check.body.parts().value_test.map(|test| &test.kind) {
        Some(Test::Within(limits) | Test::OneBound(limits)) => bounds(limits, found),
        Some(Test::RowCount(limits)) => {
            bounds(limits, found);
            counts(limits, found);
        }
        Some(
            Test::Match(_)
            | Test::NonMatch { .. }
            | Test::Search(_)
            | Test::Present { .. }
            | Test::Missing,
        )
        | None => {}
    }
}

fn is_negative(number: &Text) -> bool {
    number.text.starts_with('-')
        && Number::parse_plain(number.text)
            .is_some_and(|number| Some(number) < Number::parse_plain("0"))
}

fn deviations(fields: &[Field<Text>], found: &mut Mistakes) {
    for field in fields {
        if let Some(value) = field.get().filter(is_negative) {
            let help = format!("write `{}`; it applies on both sides", short(&value.text[1..]));
            found.push(RULE.at(value.span, format!("`{}` is negative: {value}", field.key), help));
        }
    }
}

fn bounds(limits: &Limits, found: &mut Mistakes) {
    deviations(&[limits.deviation, limits.su], found);
    for (field, closed_side) in [(limits.min, true), (limits.max, false)] {
        if let Some(bound) = field.get().filter(|bound| infinity(bound.text) == Some(closed_side)) {
            let help = "an open end is `min_value: -.inf` or `max_value: .inf`";
            found.push(RULE.at(
                bound.span,
                format!("no number is within `{}: {bound}`", field.key),
                help,
            ));
        }
    }
    if let (Some(min), Some(max)) = (limits.min.get(), limits.max.get())
        && Number::parse_plain(min.text)
            .zip(Number::parse_plain(max.text))
            .is_some_and(|(min, max)| min > max)
    {
        found.push(RULE.at(
            min.span,
            format!("`min_value` {min} is above `max_value` {max}"),
            "swap them",
        ));
    }
}

fn counts(limits: &Limits, found: &mut Mistakes) {
    let is_fraction = |count: &Text| decimal(count.text).is_some_and(|count| !count.is_integer());
    let given =
        [limits.expected, limits.min, limits.max].into_iter().filter_map(|field| field.get());
    for count in given.filter(|count| is_negative(count) || is_fraction(count)) {
        found.push(RULE.at(
            count.span,
            format!("a `row_count` cannot be {count}"),
            "write a whole number, 0 or more",
        ));
    }
}
