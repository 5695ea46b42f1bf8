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
        if parameter.node.get("type").is_some_and(Node::is_broken) {
            continue;
        }
        let (name, step) = (parameter.label(), parameter.step_output());
        let is_file = matches!(parameter.value, Some(plan::Value::File { .. }));
        let upload = parameter.node.entry("upload_filename").filter(|_| !is_file);
        let (span, message, help) = match (parameter.kind(), upload) {
            (Some("step_output"), _) if step.is_some_and(|step| step.well_formed) => continue,
            (Some("step_output"), _) => (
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
                upload.key_span,
                format!("{name} has an `upload_filename` but is not a file"),
                "remove it, or write `type: external_file` or `type: internal_file`",
            ),
            (Some(kind), _) if parameter.value.is_none() => (
                value.span,
                format!("`{value}` does not fit the type `{kind}` of {name}"),
                match kind {
                    "int" => {
                        "write a whole number such as `5`, or change the type to `float` or `str`"
                    }
                    "float" => {
                        "write a finite number such as `0.5` or `1e-3`, or change the type to `str`"
                    }
                    _ => "write `true` or `false`",
                },
            ),
            _ => continue,
        };
        found.push(RULE.at(span, message, help));
    }
}
