use crate::format::{Kind, ParameterType};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "decimal-comma",
    severity: Severity::Error,
    reason: "CIF and YAML write decimals with a point. With a comma the value is text, or two \
        values.",
    example: Example::Check,
    wrong: "result_type: cif_value
test_type: match
cif_entry_name: _cell.length_a
expected_value: 10,234",
    right: "result_type: cif_value
test_type: match
cif_entry_name: _cell.length_a
expected_value: 10.234",
    check: Subject::Object(check),
};

fn check(object: &mut Object, found: &mut Mistakes) {
    let Some(form) = object.form else { return };
    // Between braces, `1,5` is the value 1 and a key `5` with no value.
    for index in (1..object.entries.len()).rev() {
        let [before, after] = &mut object.entries[index - 1..=index] else { continue };
        if let (Value::Scalar { text, quoted: false }, Value::Null) =
            (&mut before.node.value, &after.node.value)
            && before.node.span.end + 1 == after.key_span.start
            && with_point(&format!("{text},{}", after.key)).is_some()
        {
            *text = format!("{text},{}", after.key).into();
            before.node.span.end = after.key_span.end;
            object.entries.remove(index);
            report(&mut object.entries[index - 1], found);
        }
    }
    let is_float = object.entries.iter().any(|entry| {
        entry.key == keys::TYPE
            && entry.node.text().is_some_and(|kind| kind.text == ParameterType::Float.word())
    });
    for entry in object.entries.iter_mut() {
        let Some(value) = entry.node.text().filter(|value| value.text.contains(',')) else {
            continue;
        };
        let of_scalar = |key: &'static crate::format::Key| match &key.kind {
            Kind::OrMap(scalar, _) => *scalar,
            kind => kind,
        };
        match form.key(&entry.key).map(of_scalar) {
            Some(Kind::Number | Kind::Bound | Kind::Measurement) => report(entry, found),
            Some(Kind::Expectation) if !value.quoted => report(entry, found),
            Some(Kind::Scalar) if is_float => report(entry, found),
            _ => {}
        }
    }
}

fn with_point(text: &str) -> Option<String> {
    let mended = text.replacen(',', ".", 1);
    cif::Number::parse(mended.as_bytes()).is_some().then_some(mended)
}

fn report(entry: &mut Entry, found: &mut Mistakes) {
    if let Some(value) = entry.node.text()
        && let Some(mended) = with_point(value.text)
    {
        let help = format!("write `{}`; if it is meant as text, put it in quotes", short(&mended));
        found.push(RULE.at(
            value.span,
            format!("`{}: {value}` has a decimal comma", entry.key),
            help,
        ));
        entry.node.value = Value::Invalid;
    }
}
