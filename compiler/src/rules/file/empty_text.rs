use crate::checks::text::Search;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "empty-text",
    severity: Severity::Warning,
    reason: "Every text contains the empty one, so the check only shows that there is a value. It \
        often comes from a variable that was left empty.",
    example: Example::Check,
    wrong: "result_type: cif_value\ntest_type: contain\ncif_entry_name: _chemical.name_common\nexpected_value: ''",
    right: "result_type: cif_value\ntest_type: present\ncif_entry_name: _chemical.name_common",
    check: Subject::Check(check),
};

fn check(check: &Check, found: &mut Mistakes) {
    if let Some(Search::Contain(part)) = check.body.parts().search
        && let Some(value) = part.get().filter(|value| value.text.is_empty())
    {
        let effect = if part.key == keys::FORBIDDEN_VALUE {
            "`not_contain` fails"
        } else {
            "`contain` passes"
        };
        let message = format!("`{}` is empty, so {effect} on any text", part.key);
        found.push(RULE.at(value.span, message, "write the text to look for, or use `present`"));
    }
}
