use crate::format::ParameterType;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "parameter-value",
    severity: Severity::Error,
    reason: "A parameter is sent as its declared type, so its value must be one of that type.",
    example: Example::Parameters,
    wrong: "- {name: cycles, type: int, value: 2.5}",
    right: "- {name: cycles, type: int, value: 2}",
    check: Subject::Call(check),
};

fn check(call: &Call, found: &mut Mistakes) {
    for parameter in &call.parameters {
        let Some(value) = parameter.written else { continue };
        if parameter.kind.is_reported() {
            continue;
        }
        let (name, step) = (parameter.label(), parameter.step_output);
        let is_file = matches!(parameter.value, Some(plan::Value::File { .. }));
        let upload = parameter.upload_filename.key_span().filter(|_| !is_file);
        let (span, message, help) = match (parameter.kind.value(), upload) {
            (Some(ParameterType::StepOutput), _) if step.is_some_and(|step| step.well_formed) => {
                continue;
            }
            (Some(ParameterType::StepOutput), _) => (
                value.span,
                format!("`{value}` does not name a step's output for {name}"),
                "write `${{ setup.ID.output }}` or `${{ setup.ID.outputs.NAME }}`",
            ),
            _ if step.is_some() => (
                value.span,
                format!("{name} takes a step's output, which its `type` does not say"),
                "write `type: step_output`",
            ),
            (_, Some(upload)) => (
                upload,
                format!("{name} has an `upload_filename` but is not a file"),
                "remove it, or write `type: external_file` or `type: internal_file`",
            ),
            (Some(kind), _) if parameter.value.is_none() => (
                value.span,
                format!("`{value}` does not fit the type `{kind}` of {name}"),
                match kind {
                    ParameterType::Int => {
                        "write a whole number such as `5`, or change the type to `float` or `str`"
                    }
                    ParameterType::Float => {
                        "write a finite number such as `0.5` or `1e-3`, or change the type to `str`"
                    }
                    ParameterType::Bool => "write `true` or `false`",
                    // Every text fits these.
                    ParameterType::Str
                    | ParameterType::ExternalFile
                    | ParameterType::InternalFile
                    | ParameterType::StepOutput => continue,
                },
            ),
            _ => continue,
        };
        found.push(RULE.at(span, message, help));
    }
}
