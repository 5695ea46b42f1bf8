use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "no-cif-output",
    severity: Severity::Warning,
    reason: "A CIF check needs an output CIF. A Python command can return one without declaring it.",
    example: Example::Body,
    wrong: "command_name: notify
input_parameters: [{name: label, value: done}]
expected_results:
  - {result_type: cif_value, test_type: present, cif_entry_name: _cell.volume}",
    right: "command_name: notify
input_parameters: [{name: label, value: done}]
expected_results:
  - {result_type: status, expected: successful}",
    check: Subject::Case(check),
};

fn check(case: &Case, found: &mut Mistakes) {
    case.parts().for_each(|(call, checks)| check_part(call, checks, found));
}

fn check_part(call: &Call, checks: &[&Check], found: &mut Mistakes) {
    let Some(command) = call.command.filter(|command| command.main_output_name().is_none()) else {
        return;
    };
    let reads_main_cif =
        |check: &&&Check| check.body.parts().place.is_some_and(|place| place.output.is_absent());
    if let Some(kind) = checks.iter().find(reads_main_cif).map(|check| check.result_type) {
        let message =
            format!("`{}` declares no CIF output for this `{}` check", command.name, kind.value);
        found.push(RULE.at(
            kind.span,
            message,
            "declare a `QCrBox.output_cif` in the spec, or pick another output with `output:`",
        ));
    }
}
