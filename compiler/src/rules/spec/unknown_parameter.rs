use crate::rules::prelude::*;
use plan::spec::MisfitKind;

pub static RULE: Rule = Rule {
    name: "unknown-parameter",
    severity: Severity::Error,
    reason: "QCrBox refuses a call with a parameter that the command does not have.",
    example: Example::Call,
    wrong: "command_name: refine
input_parameters:
  - {name: cycle, value: 5}",
    right: "command_name: refine
input_parameters:
  - {name: cycles, value: 5}",
    check: Subject::Call(check),
};

fn check(call: &Call, found: &mut Mistakes) {
    found.extend(RULE.misfits(call, MisfitKind::UnknownParameter));
}
