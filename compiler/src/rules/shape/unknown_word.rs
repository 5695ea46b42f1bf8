use crate::format::spellings;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "unknown-word",
    severity: Severity::Error,
    reason: "Some keys take one word from a fixed list.",
    example: Example::Check,
    wrong: "result_type: status
expected: success",
    right: "result_type: status
expected: successful",
    check: Subject::Slot(check),
};

fn check(field: &mut Slot, found: &mut Mistakes) {
    let words = field.kind.words();
    let Some(value) = words.clone().next().and(field.node.text()) else { return };
    if words.clone().any(|word| word == value.text) || field.is_pending() {
        return;
    }
    let meant = spellings::meant(spellings::WORDS, value.text, words.clone())
        .or_else(|| nearest(value.text, words.clone()));
    let help = match meant {
        Some(meant) => format!("did you mean `{meant}`? It takes {}", one_of(words)),
        None => format!("write {}", one_of(words)),
    };
    found.push(RULE.at(value.span, format!("`{}` cannot be `{value}`", field.key), help));
    // A guess at a parameter's type or a status could set off findings of its own.
    field.node.value = match meant.filter(|_| matches!(field.kind, crate::format::Kind::Choice(_)))
    {
        Some(meant) => Value::Scalar { text: meant.into(), quoted: false },
        None => Value::Invalid,
    };
}
