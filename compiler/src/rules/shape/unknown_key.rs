use crate::format::Shape;
use crate::format::spellings;
use crate::parse::grammar::SUITE;
use crate::parse::shape::Form;
use crate::rules::prelude::*;
use foldhash::HashMap;
use std::sync::LazyLock;

pub static RULE: Rule = Rule {
    name: "unknown-key",
    severity: Severity::Error,
    reason: "A key that is misspelt, or that belongs to another kind of check, would be ignored, \
        and the check would test less than it seems to.",
    example: Example::Check,
    wrong: "result_type: cif_value
test_type: present
cif_entry_name: _cell.length_a
allow_unkown: true",
    right: "result_type: cif_value
test_type: present
cif_entry_name: _cell.length_a
allow_unknown: true",
    check: Subject::Object(check),
};

/// The first shape that takes each key.
static HOMES: LazyLock<HashMap<&str, &Shape>> = LazyLock::new(|| {
    let shapes = SUITE.family(true).into_iter().rev();
    shapes.flat_map(|shape| shape.own_keys().map(move |key| (key.name, shape))).collect()
});

fn check(object: &mut Object, found: &mut Mistakes) {
    let Some(form) = object.form else { return };
    let is_suite = std::ptr::eq(form.root, &SUITE);
    let mut absent: Option<Vec<&'static str>> = None;
    for index in 0..object.entries.len() {
        let entry = &object.entries[index];
        let key = entry.key_text();
        let is_reported = matches!(entry.node.value, Value::Invalid);
        if form.key(key.text).is_some()
            || is_reported
            || is_suite && key.text.starts_with(keys::EXTENSION_PREFIX)
        {
            continue;
        }
        // Until its `test_type` is known, a check may have the keys of any test.
        let possible = || {
            form.keys()
                .chain(form.narrowest().family(false).into_iter().flat_map(Shape::own_keys))
                .map(|key| key.name)
        };
        if possible().any(|name| name == key.text) {
            continue;
        }
        let absent = absent.get_or_insert_with(|| {
            possible()
                .filter(|name| object.entries.iter().all(|entry| entry.key != *name))
                .collect()
        });
        let home = HOMES.get(key.text).copied();
        let meant = spellings::meant(spellings::KEYS, key.text, absent.iter().copied())
            .or_else(|| nearest(key.text, absent.iter().copied()).filter(|_| home.is_none()));
        // Between braces, `value: C,H` is the value C and a key H with no value.
        let follows_comma = matches!(entry.node.value, Value::Null)
            && !is_suite
            && object.entries[..index].last().is_some_and(|before| {
                key.span.start <= before.node.span.end.max(before.key_span.end) + 2
            });
        let (message, help) = match (meant, home) {
            (None, None) if follows_comma => (
                format!("unknown key `{key}` in {}", form.narrowest().noun),
                "if it is part of the value before the comma, put that whole value in quotes"
                    .into(),
            ),
            (Some(meant), _) => (
                format!("unknown key `{key}` in {}", form.narrowest().noun),
                format!("did you mean `{meant}`?"),
            ),
            (None, Some(home)) => misplaced(key, form, home),
            (None, None) => (
                format!("unknown key `{key}` in {}", form.narrowest().noun),
                accepted(key, form, is_suite),
            ),
        };
        found.push(RULE.at(key.span, message, help));
        let entry = &mut object.entries[index];
        match meant {
            Some(meant) => {
                absent.retain(|name| *name != meant);
                entry.key = meant.into();
            }
            // Under no name, so that nothing takes it for the key that it is elsewhere.
            None => {
                (entry.key, entry.node.value) =
                    (format!("{}{index}", keys::UNKNOWN_PREFIX).into(), Value::Invalid)
            }
        }
    }
}

fn misplaced(key: Text, form: &Form, home: &'static Shape) -> (String, String) {
    let has_key = |shape: &&'static Shape| shape.own_keys().any(|other| other.name == key.text);
    // The nearest relative that takes the key, and the shape here that it differs from.
    let relative = form
        .shapes()
        .windows(2)
        .rev()
        .find_map(|pair| Some((pair[1], pair[0].family(false).into_iter().find(has_key)?)));
    match relative {
        Some((here, there)) => (
            format!("`{key}` does not apply to {}", here.noun),
            format!("remove it, or make this {}", there.noun),
        ),
        None => (
            format!("`{key}` does not belong in {}", form.root.noun),
            format!("it is a key of {}; move it there, or check its indentation", home.noun),
        ),
    }
}

fn accepted(key: Text, form: &Form, is_suite: bool) -> String {
    if key.text.contains('\u{A0}') {
        return "it holds a no-break space; type the line's spaces again".into();
    }
    let anchors =
        if is_suite { "; a key that only holds anchors must start with `x-`" } else { "" };
    format!("remove it, or use {}{anchors}", one_of(form.keys().map(|key| key.name)))
}
