use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "invalid-spec",
    severity: Severity::Error,
    reason: "A spec that lacks a key, or names an entry set or a placeholder that it does not \
        define, cannot run on a server either.",
    example: Example::SpecCommands,
    wrong: "- name: notify
  implemented_as: cli_command
  call_pattern: echo {lable}
  parameters: [{name: label, dtype: str}]",
    right: "- name: notify
  implemented_as: cli_command
  call_pattern: echo {label}
  parameters: [{name: label, dtype: str}]",
    check: Subject::Raised,
};
