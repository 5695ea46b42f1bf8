use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "unused-step",
    severity: Severity::Warning,
    reason: "A step runs only for the sake of its output, so one that nothing refers to never runs.",
    example: Example::CaseKeys,
    wrong: "setup:
  - {id: first, command_name: plain}",
    right: r#"setup:
  - {id: first, command_name: plain}
input_parameters: [{name: input_cif, type: step_output, value: "${{ setup.first.output }}"}]"#,
    check: Subject::Chain(check),
};

fn check(chain: &Chain, found: &mut Mistakes) {
    let mut unused: Vec<_> = chain
        .own
        .calls
        .iter()
        .filter_map(|step| step.id)
        .filter(|id| chain.used.binary_search(&id.text).is_err())
        .collect();
    if unused.is_empty()
        || chain.own.calls.iter().chain(chain.main).any(|call| call.has_broken_parameter)
    {
        return;
    }
    // A misspelt reference has its own finding.
    for stray in chain.used.iter().filter(|id| chain.step(id).is_none()) {
        let meant = nearest(stray, unused.iter().map(|id| id.text));
        unused.retain(|id| meant.map_or(chain.main.is_none(), |meant| meant != id.text));
    }
    for id in unused {
        let help = format!(
            "remove it, or pass `${{{{ setup.{id}.output }}}}` to a parameter with `type: step_output`"
        );
        found.push(RULE.at(id.span, format!("the step `{id}` is unused, so it never runs"), help));
    }
}
