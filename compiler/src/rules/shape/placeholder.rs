use crate::rules::prelude::*;
use crate::starter::PLACEHOLDER;

pub static RULE: Rule = Rule {
    name: "placeholder",
    severity: Severity::Error,
    reason: "`init` leaves a placeholder wherever the spec gives no default. A command would take \
        it for a real value.",
    example: Example::Parameters,
    wrong: r#"- {name: label, value: "<FILL IN: a label>"}"#,
    right: "- {name: label, value: first}",
    check: Subject::Slot(check),
};

fn check(field: &mut Slot, found: &mut Mistakes) {
    if let Some(value) = field.node.text().filter(|value| value.text.starts_with(PLACEHOLDER)) {
        let message = format!("`{}` is still the placeholder `{value}`", field.key);
        found.push(RULE.at(value.span, message, "replace it with a real value"));
        field.node.value = Value::Invalid;
    }
}
