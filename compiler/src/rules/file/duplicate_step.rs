use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "duplicate-step",
    severity: Severity::Error,
    reason: "A reference must find exactly one step, among the case's own and the suite's.",
    example: Example::CaseKeys,
    wrong: r#"setup:
  - {id: first, command_name: plain}
  - {id: first, command_name: other}
input_parameters: [{name: input_cif, type: step_output, value: "${{ setup.first.output }}"}]"#,
    right: r#"setup:
  - {id: first, command_name: plain}
input_parameters: [{name: input_cif, type: step_output, value: "${{ setup.first.output }}"}]"#,
    check: Subject::Chain(check),
};

fn check(chain: &Chain, found: &mut Mistakes) {
    if chain.own.calls.is_empty() {
        return;
    }
    for Repeat { again, first, .. } in repeats(chain.visible().filter_map(|step| step.id)) {
        let message = format!("two steps have the id `{again}`");
        found.push(RULE.at(again.span, message, "rename one of them").first_at(first));
    }
}
