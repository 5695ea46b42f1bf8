use crate::rules::prelude::*;
use plan::spec::MisfitKind;

pub static RULE: Rule = Rule {
    name: "invalid-value",
    severity: Severity::Warning,
    reason: "The spec's `valid_value` does not allow this. QCrBox does not enforce it, and a case \
        that expects failure is left alone.",
    example: Example::Call,
    wrong: "command_name: refine
input_parameters:
  - {name: cycles, value: 500}",
    right: "command_name: refine
input_parameters:
  - {name: cycles, value: 50}",
    check: Subject::Call(check),
};

fn check(call: &Call, found: &mut Mistakes) {
    if !call.expects_failure {
        found.extend(RULE.misfits(call, MisfitKind::InvalidValue));
    }
}
