use crate::rules::prelude::*;
use plan::spec::MisfitKind;

pub static RULE: Rule = Rule {
    name: "missing-parameter",
    severity: Severity::Error,
    reason: "QCrBox requires every parameter. A `default_value` only fills in its web form.",
    example: Example::Call,
    wrong: "command_name: refine",
    right: "command_name: refine
input_parameters:
  - {name: cycles, value: 5}",
    check: Subject::Call(check),
};

fn check(call: &Call, found: &mut Mistakes) {
    found.extend(RULE.misfits(call, MisfitKind::MissingParameter));
}
