use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "unknown-step",
    severity: Severity::Error,
    reason: "A case can take the output of its own steps and of the suite's. A step of the suite \
        sees only the suite's.",
    example: Example::CaseKeys,
    wrong: r#"setup:
  - {id: first, command_name: plain}
input_parameters: [{name: input_cif, type: step_output, value: "${{ setup.frist.output }}"}]"#,
    right: r#"setup:
  - {id: first, command_name: plain}
input_parameters: [{name: input_cif, type: step_output, value: "${{ setup.first.output }}"}]"#,
    check: Subject::Chain(check),
};

fn check(chain: &Chain, found: &mut Mistakes) {
    if chain.own.incomplete || chain.outer.is_some_and(|steps| steps.incomplete) {
        return;
    }
    for (reference, span) in
        chain.references().filter(|(reference, _)| chain.step(reference.id).is_none())
    {
        if reference.id == plan::Step::CASE {
            let help = "use it in a check with `result_type: command`";
            found.push(RULE.at(span, "the case's output does not exist yet here", help));
            continue;
        }
        let ids = chain.visible().filter_map(|step| step.id).map(|id| id.text);
        let help = match ids.clone().next() {
            Some(_) => suggestion(reference.id, ids, "add it under `setup`, or use"),
            None => "add a step with that `id` under `setup`".into(),
        };
        found.push(RULE.at(span, format!("no step has the id `{}`", short(reference.id)), help));
    }
}
