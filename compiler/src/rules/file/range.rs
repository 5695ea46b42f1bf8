use crate::rules::prelude::*;
use crate::suite::lower::{decimal, infinity};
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
    let node = check.node;
    let is_negative = |text: &str| {
        text.starts_with('-')
            && Number::parse_plain(text)
                .is_some_and(|number| Some(number) < Number::parse_plain("0"))
    };
    for key in ["allowed_deviation", "relative_deviation", "allowed_su"] {
        if let Some(value) = node.field(key).filter(|value| is_negative(value.text)) {
            let help = format!("write `{}`; it applies on both sides", short(&value.text[1..]));
            found.push(RULE.at(value.span, format!("`{key}` is negative: {value}"), help));
        }
    }
    let (min, max) = (node.field("min_value"), node.field("max_value"));
    for (key, bound, closed_side) in [("min_value", min, true), ("max_value", max, false)] {
        if let Some(bound) = bound.filter(|bound| infinity(bound.text) == Some(closed_side)) {
            let help = "an open end is `min_value: -.inf` or `max_value: .inf`";
            found.push(RULE.at(bound.span, format!("no number is within `{key}: {bound}`"), help));
        }
    }
    if let (Some(min), Some(max)) = (min, max)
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
    if node.word("test_type") == Some("row_count") {
        let counts = [node.field("expected_value"), min, max].into_iter().flatten();
        for count in counts.filter(|count| {
            is_negative(count.text) || decimal(count.text).is_some_and(|count| !count.is_integer())
        }) {
            found.push(RULE.at(
                count.span,
                format!("a `row_count` cannot be {count}"),
                "write a whole number, 0 or more",
            ));
        }
    }
}
