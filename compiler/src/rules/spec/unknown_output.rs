use crate::checks::reference::Origin;
use crate::rules::prelude::*;
use plan::spec::{Command, names_output};

pub static RULE: Rule = Rule {
    name: "unknown-output",
    severity: Severity::Error,
    reason: "`output` and `${{ setup.ID.outputs.NAME }}` pick an output that the command declares, \
        by its name or its file name.",
    example: Example::CheckWithSpec,
    wrong: "result_type: text
test_type: contain
output: reprot
expected_value: R1",
    right: "result_type: text
test_type: contain
output: report
expected_value: R1",
    check: Subject::Case(check),
};

fn check(case: &Case, found: &mut Mistakes) {
    for (call, checks) in case.parts() {
        let names = checks.iter().filter_map(|check| check.body.parts().output);
        found.extend(names.filter_map(|name| undeclared(call.command, name.text, name.span)));
    }
    let chain = case.chain();
    let calls = chain.visible().chain(case.parts().map(|(call, _)| call));
    let origins =
        case.parts().flat_map(|(_, checks)| checks).flat_map(|check| check.body.origins());
    for (reference, span) in
        calls.flat_map(Call::references).chain(origins.filter_map(Origin::step_output))
    {
        let step = if reference.id == plan::Step::CASE {
            Some(&case.call)
        } else {
            chain.step(reference.id)
        };
        found.extend(reference.name.and_then(|name| undeclared(step?.command, name, span)));
    }
}

fn undeclared(command: Option<&Command>, wanted: &str, span: Span) -> Option<Mistake> {
    // The 2025 generation declares no outputs.
    let Command { name, outputs, .. } = command.filter(|command| !command.outputs.is_empty())?;
    outputs.iter().all(|output| !names_output(wanted, &output.name, &output.filename)).then(|| {
        let help =
            suggestion(wanted, outputs.iter().map(|output| output.name.as_str()), "it declares");
        RULE.at(span, format!("`{name}` has no output `{}`", short(wanted)), help)
    })
}
