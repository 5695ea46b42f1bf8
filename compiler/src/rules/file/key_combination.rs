use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "key-combination",
    severity: Severity::Error,
    reason: "Some checks can be stated in several ways, and take the keys of exactly one. With a \
        mixture, part of the check would be ignored.",
    example: Example::Check,
    wrong: "result_type: cif_value
test_type: within
cif_entry_name: _cell.length_a
expected_value: 10.234",
    right: "result_type: cif_value
test_type: within
cif_entry_name: _cell.length_a
expected_value: 10.234
allowed_deviation: 0.001",
    check: Subject::Check(check),
};

type Forms = &'static [&'static [&'static str]];

/// A `result_type` or `test_type`, and the sets of keys that it accepts.
const FORMS: &[(&str, Forms)] = &[
    (
        "within",
        &[
            &["expected_value", "allowed_deviation"],
            &["expected_value", "allowed_su"],
            &["min_value", "max_value"],
        ],
    ),
    (
        "row_count",
        &[
            &["expected_value"],
            &["expected_value", "allowed_deviation"],
            &["min_value", "max_value"],
            &["min_value"],
            &["max_value"],
        ],
    ),
    ("non-match", &[&["forbidden_value"], &["expected_value"]]),
    ("text", &[&["source"], &["output"]]),
];

fn check(check: &Check, found: &mut Mistakes) {
    let node = check.node;
    for kind in [node.field("result_type"), node.field("test_type")].into_iter().flatten() {
        let Some((_, forms)) = FORMS.iter().find(|(word, _)| *word == kind.text) else { continue };
        let given = || {
            node.entries()
                .iter()
                .filter(|entry| forms.iter().any(|form| form.contains(&&*entry.key)))
        };
        let holds_all = |form: &[&str]| given().all(|entry| form.contains(&&*entry.key));
        if forms.iter().any(|form| holds_all(form) && form.len() == given().count()) {
            continue;
        }
        let list = |keys: &[&str]| {
            keys.iter().map(|key| format!("`{key}`")).collect::<Vec<_>>().join(" with ")
        };
        let mut help = format!(
            "give {}",
            forms.iter().map(|form| list(form)).collect::<Vec<_>>().join(", or ")
        );
        let keys: Vec<_> = given().map(|entry| &*entry.key).collect();
        let message = match keys[..] {
            _ if !forms.iter().any(|form| holds_all(form)) => {
                format!("`{kind}` cannot take {}", list(&keys))
            }
            // An unknown key may be the one that is lacking.
            _ if node.entries().iter().any(|entry| entry.key.starts_with('?')) => continue,
            [] => format!("`{kind}` needs {}", list(forms[0])),
            _ => format!("`{kind}` needs more than {}", list(&keys)),
        };
        if let ["min_value" | "max_value"] = keys[..] {
            help += "; for one bound, use `at_least` or `at_most`";
        }
        found.push(RULE.at(
            given().next_back().map_or(kind.span, |entry| entry.key_span),
            message,
            help,
        ));
    }
}
