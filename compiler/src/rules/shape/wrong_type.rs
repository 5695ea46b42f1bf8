use crate::format::Kind;
use crate::format::infinity;
use crate::rules::prelude::*;
use cif::{MAX_EXPONENT, Number};

pub static RULE: Rule = Rule {
    name: "wrong-type",
    severity: Severity::Error,
    reason: "Each key takes one kind of value: text, a number, a boolean, a list or a mapping.",
    example: Example::CaseKeys,
    wrong: "timeout_seconds: 5 minutes",
    right: "timeout_seconds: 300",
    check: Subject::Slot(check),
};

fn check(field: &mut Slot, found: &mut Mistakes) {
    if fits(field) {
        return;
    }
    let key =
        if field.key.is_empty() { "the file".into() } else { format!("`{}`", short(field.key)) };
    let (wanted, help) = expectation(field);
    let (span, message) = match &field.node.value {
        Value::Null if field.key_span != field.node.span => {
            (field.key_span, format!("{key} has no value"))
        }
        Value::Null => (field.key_span, format!("{key} has an empty entry")),
        Value::Scalar { text, .. } if text.trim().is_empty() => {
            (field.node.span, format!("{key} is empty"))
        }
        Value::Scalar { text, .. } => {
            (field.node.span, format!("{key} must be {wanted}, not `{}`", short(text)))
        }
        Value::List(items) if items.is_empty() => {
            (field.node.span, format!("{key} is an empty list"))
        }
        Value::List(_) => (field.node.span, format!("{key} must be {wanted}, not a list")),
        _ => (field.node.span, format!("{key} must be {wanted}, not a mapping")),
    };
    found.push(RULE.at(span, message, help));
    field.node.value = Value::Invalid;
}

fn fits(field: &Slot) -> bool {
    let is_number =
        |text| Number::parse_plain(text).is_some_and(|number| number.is_within_limits());
    match (field.kind, &field.node.value) {
        (_, Value::Invalid)
        | (Kind::Object(_) | Kind::Named(_), Value::Map(_))
        | (Kind::List(_), Value::List(_)) => true,
        (Kind::Texts, Value::List(items)) => !items.is_empty() || field.key != keys::ENTRIES,
        (Kind::NonEmptyList(_), Value::List(items)) => !items.is_empty(),
        (
            Kind::Scalar | Kind::Expectation | Kind::Word(_) | Kind::Choice(_),
            Value::Scalar { .. },
        ) => true,
        (Kind::Name | Kind::Texts, Value::Scalar { text, .. }) => !text.trim().is_empty(),
        (Kind::Bool, Value::Scalar { text, .. }) => {
            plan::Literal::bool(text).is_some() || field.is_pending()
        }
        (Kind::Number, Value::Scalar { text, .. }) => is_number(text) || field.is_pending(),
        (Kind::Measurement, Value::Scalar { text, .. }) => {
            Number::parse(text.as_bytes()).is_some_and(|number| number.is_within_limits())
                || field.is_pending()
        }
        (Kind::Bound, Value::Scalar { text, .. }) => {
            is_number(text) || infinity(text).is_some() || field.is_pending()
        }
        _ => false,
    }
}

fn expectation(field: &Slot) -> (&'static str, String) {
    let number = field.node.text().and_then(|value| Number::parse(value.text.as_bytes()));
    match field.kind {
        Kind::Number | Kind::Bound | Kind::Measurement => match number {
            Some(number) if !number.is_within_limits() => ("a smaller number", format!("keep its exponent and its digits within {MAX_EXPONENT}")),
            Some(_) => ("a plain number", "leave out the uncertainty in brackets".into()),
            None if matches!(field.kind, Kind::Bound) => ("a number", "write a number such as `0.25`, or `.inf` for an open end".into()),
            None => ("a number", "write a number such as `0.25` or `1e-3`, without a unit".into()),
        },
        Kind::Bool => ("a boolean", "write `true` or `false`".into()),
        Kind::Word(_) | Kind::Choice(_) => ("a word", format!("write {}", one_of(field.kind.words()))),
        Kind::NonEmptyList(Kind::OrMap(Kind::Scalar, Kind::Named(_))) if field.node.text().is_some_and(|value| value.text.contains('*')) => ("a list", "for the files that match a pattern, write `{files: PATTERN}`".into()),
        Kind::List(_) | Kind::NonEmptyList(_) => ("a list", "give at least one entry, each on a line that starts with `- `".into()),
        Kind::Object(shape) => {
            let required = shape.own_keys().filter(|key| key.required).map(|key| format!("`{}:`", key.name));
            (shape.noun, format!("{} has the keys {}", shape.noun, required.collect::<Vec<_>>().join(", ")))
        }
        Kind::Named(_) => ("a mapping", "write `name: value` on indented lines, without `- `".into()),
        _ => ("text", "write the value after the colon, in quotes if it is `null` or holds `: `, `#`, `[` or `{`".into()),
    }
}
