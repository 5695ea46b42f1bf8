use crate::rules::prelude::*;
use plan::spec::MisfitKind;

pub static RULE: Rule = Rule {
    name: "parameter-type",
    severity: Severity::Error,
    reason: "The container converts each value with Python's `int()`, `float()` or `bool()`, so \
        `2.7` would become 2 and the text `false` would become true.",
    example: Example::Call,
    wrong: "command_name: refine
input_parameters:
  - {name: cycles, value: 2.7}",
    right: "command_name: refine
input_parameters:
  - {name: cycles, value: 3}",
    check: Subject::Call(check),
};

fn check(call: &Call, found: &mut Mistakes) {
    found.extend(RULE.misfits(call, MisfitKind::Type));
}
