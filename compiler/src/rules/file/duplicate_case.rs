use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "duplicate-case",
    severity: Severity::Error,
    reason: "Reports, filters and `--rerun-failed` identify a case by its name.",
    example: Example::Cases,
    wrong: "- name: epoxide
  command_name: plain
  expected_results: [{result_type: status, expected: successful}]
- name: epoxide
  command_name: plain
  expected_results: [{result_type: status, expected: successful}]",
    right: "- name: epoxide
  command_name: plain
  expected_results: [{result_type: status, expected: successful}]
- name: epoxide again
  command_name: plain
  expected_results: [{result_type: status, expected: successful}]",
    check: Subject::Suite(check),
};

fn check(suite: &Suite, found: &mut Mistakes) {
    for Repeat { again, first, .. } in repeats(suite.case_names.iter().copied()) {
        let message = format!("two cases are named \"{again}\"");
        found.push(match first == again.span {
            true => RULE.at(
                again.span,
                message,
                "give the copy a name of its own, or remove the value that its `matrix` repeats",
            ),
            false => RULE
                .at(again.span, message, "rename one of them; reports identify a case by its name")
                .first_at(first),
        });
    }
}
