use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "missing-key",
    severity: Severity::Error,
    reason: "Some keys have no default.",
    example: Example::Check,
    wrong: "result_type: cif_value
test_type: match
cif_entry_name: _cell.length_a",
    right: "result_type: cif_value
test_type: match
cif_entry_name: _cell.length_a
expected_value: 10.234",
    check: Subject::Object(check),
};

fn check(object: &mut Object, found: &mut Mistakes) {
    let Some(form) = object.form else { return };
    for shape in form.shapes() {
        for key in shape.own_keys().filter(|key| key.required) {
            if object.entries.iter().any(|entry| entry.key == key.name) {
                continue;
            }
            let help = match key.kind.words().next() {
                Some(_) => format!("add `{}:` with {}", key.name, one_of(key.kind.words())),
                None => format!("add `{}:`. {}", key.name, key.doc),
            };
            found.push(RULE.at(object.span, format!("{} needs `{}`", shape.noun, key.name), help));
            let node = Node { span: object.span, value: Value::Invalid };
            object.entries.push(Entry { key: key.name.into(), key_span: object.span, node });
        }
    }
}
