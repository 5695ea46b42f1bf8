use crate::format::ParameterType;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "boolean-as-int",
    severity: Severity::Warning,
    reason: "`qcrbox-test init` declares boolean parameters as `int`. The boolean is sent.",
    example: Example::Parameters,
    wrong: "- {name: verbose, type: int, value: true}",
    right: "- {name: verbose, type: bool, value: true}",
    check: Subject::Call(check),
};

fn check(call: &Call, found: &mut Mistakes) {
    for parameter in &call.parameters {
        if let (Some(plan::Value::Bool(flag)), Some(kind)) =
            (&parameter.value, parameter.kind.get())
            && kind.value == ParameterType::Int
        {
            let message = format!(
                "{} has `type: int` but the value `{flag}`, which is sent as a boolean",
                parameter.label()
            );
            found.push(RULE.at(kind.span, message, "write `type: bool`"));
        }
    }
}
