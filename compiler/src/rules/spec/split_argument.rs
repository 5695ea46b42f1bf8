use crate::rules::prelude::*;
use plan::spec::{Implementation, pattern};

pub static RULE: Rule = Rule {
    name: "split-argument",
    severity: Severity::Warning,
    reason: "QCrBox pastes values into a `call_pattern` without quoting them, so the shell splits \
        or expands them. A local run passes each as one piece, and would hide that.",
    example: Example::Call,
    wrong: "command_name: notify
input_parameters: [{name: label, value: all done}]",
    right: "command_name: notify
input_parameters: [{name: label, value: all_done}]",
    check: Subject::Call(check),
};

fn check(call: &Call, found: &mut Mistakes) {
    let Some(Implementation::Cli { pieces }) = call.command.map(|command| &command.implementation)
    else {
        return;
    };
    for placeholder in pattern::placeholders(pieces) {
        let name = placeholder.name();
        let Some(parameter) = call
            .parameters
            .iter()
            .find(|parameter| parameter.name.is_some_and(|own| own.text == name))
        else {
            continue;
        };
        let text = parameter
            .upload_name()
            .or(parameter.written.filter(|_| matches!(parameter.value, Some(plan::Value::Str(_)))));
        if let Some(value) = text.filter(|value| placeholder.disturbs(value.text)) {
            let message = format!(
                "a QCrBox server would let the shell split or change `{value}`, the value of `{name}`"
            );
            let help = format!(
                "use a value without blanks and shell characters, or write '{{{name}}}' in the spec's `call_pattern`"
            );
            found.push(RULE.at(value.span, message, help));
        }
    }
}
