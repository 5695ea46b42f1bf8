use crate::rules::prelude::*;
use plan::spec::MisfitKind;

pub static RULE: Rule = Rule {
    name: "unknown-command",
    severity: Severity::Error,
    reason: "The spec must declare the command, in the same letter case, and it must not be \
        interactive.",
    example: Example::Call,
    wrong: "command_name: Refine
input_parameters:
  - {name: cycles, value: 5}",
    right: "command_name: refine
input_parameters:
  - {name: cycles, value: 5}",
    check: Subject::Call(check),
};

fn check(call: &Call, found: &mut Mistakes) {
    found.extend(RULE.misfits(call, MisfitKind::Command));
}
