use crate::checks::reference::Origin;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "check-source",
    severity: Severity::Error,
    reason: "A check can read one of its command's file parameters, or the output of a step. A \
        `command` check must be given the case's output, or it would say nothing of the case.",
    example: Example::Body,
    wrong: "command_name: notify
input_parameters: [{name: label, value: done}]
expected_results:
  - {result_type: text_compare, reference: {input: label}}",
    right: "command_name: notify
input_parameters: [{name: label, value: done}]
expected_results:
  - {result_type: text_compare, reference: notes.txt}",
    check: Subject::Case(check),
};

fn check(case: &Case, found: &mut Mistakes) {
    for (call, checks) in case.parts() {
        for check in checks.iter().filter(|check| !check.is_broken) {
            let reads_names = matches!(check.body, Body::CifValue(_));
            found
                .extend(check.body.origins().filter_map(|origin| fault(origin, call, reads_names)));
        }
    }
    for Call { span, .. } in
        case.commands.iter().map(|command| &command.call).filter(|call| is_unrelated(call))
    {
        let help =
            "give one of its parameters `type: step_output` and `value: \"${{ case.output }}\"`";
        found.push(RULE.at(*span, "this command is not given the case's output", help));
    }
}

fn is_unrelated(call: &Call) -> bool {
    !call.has_broken_parameter
        && call.references().all(|(reference, _)| reference.id != plan::Step::CASE)
}

fn fault(origin: &Origin, call: &Call, reads_names: bool) -> Option<Mistake> {
    if origin.input.is_absent() == origin.step.is_absent() {
        return Some(RULE.at(
            origin.span,
            "this needs exactly one of `input` and `step`",
            "write `{input: NAME}` or `{step: ID}`",
        ));
    } else if let Some(span) = origin.output.key_span().filter(|_| origin.step.is_absent()) {
        return Some(RULE.at(span, "an input has no outputs", "remove `output`"));
    } else if let Some(span) = origin.name.key_span().filter(|_| !reads_names) {
        return Some(RULE.at(span, "this check reads no data name", "remove `cif_entry_name`"));
    }
    let input = origin.input.get().filter(|_| !call.has_broken_parameter)?;
    let files = call
        .parameters
        .iter()
        .filter(|parameter| parameter.value.as_ref().is_none_or(plan::Value::is_file));
    let mut names = files.filter_map(|parameter| Some(parameter.name?.text));
    let help = match names.clone().next() {
        Some(_) => suggestion(input.text, names.clone(), "use"),
        None => "name a file of the project instead".into(),
    };
    names
        .all(|name| name != input.text)
        .then(|| RULE.at(input.span, format!("the command is given no file `{input}`"), help))
}
