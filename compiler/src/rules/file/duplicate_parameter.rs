use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "duplicate-parameter",
    severity: Severity::Error,
    reason: "A command takes one value for each parameter.",
    example: Example::Parameters,
    wrong: "- {name: cycles, value: 5}
- {name: cycles, value: 8}",
    right: "- {name: cycles, value: 8}",
    check: Subject::Call(check),
};

fn check(call: &Call, found: &mut Mistakes) {
    for Repeat { again, first, .. } in
        repeats(call.parameters.iter().filter_map(|parameter| parameter.name))
    {
        let message = format!("the parameter `{again}` is given twice");
        found.push(RULE.at(again.span, message, "remove or rename one of them").first_at(first));
    }
}
