use crate::rules::prelude::*;
use plan::spec::MisfitKind;

pub static RULE: Rule = Rule {
    name: "output-name",
    severity: Severity::Warning,
    reason: "The 2025 generation takes the output CIF's name as a parameter, and the latest refuses \
        it. The runner drops or supplies it as the server needs.",
    example: Example::Call,
    wrong: "command_name: refine
input_parameters:
  - {name: cycles, value: 5}
  - {name: output_cif_name, value: out.cif}",
    right: "command_name: refine
input_parameters:
  - {name: cycles, value: 5}",
    check: Subject::Call(check),
};

fn check(call: &Call, found: &mut Mistakes) {
    found.extend(RULE.misfits(call, MisfitKind::OutputName));
}
