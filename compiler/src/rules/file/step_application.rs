use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "step-application",
    severity: Severity::Error,
    reason: "A step that names another application must name its version too, since the suite's \
        version is that of the suite's application.",
    example: Example::CaseKeys,
    wrong: r#"setup:
  - {id: first, application_slug: olex2, command_name: Refine}
input_parameters: [{name: input_cif, type: step_output, value: "${{ setup.first.output }}"}]"#,
    right: r#"setup:
  - {id: first, application_slug: olex2, application_version: 1.5-alpha, command_name: Refine}
input_parameters: [{name: input_cif, type: step_output, value: "${{ setup.first.output }}"}]"#,
    check: Subject::Call(check),
};

fn check(call: &Call, found: &mut Mistakes) {
    if let Some(slug) =
        call.own_slug.get().filter(|_| call.version.is_none() && call.own_version.is_absent())
    {
        let message =
            format!("this step names the application `{slug}` but no `application_version`");
        found.push(RULE.at(
            slug.span,
            message,
            "add `application_version:` with the version in that application's spec",
        ));
    }
}
