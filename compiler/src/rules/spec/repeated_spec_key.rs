use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "repeated-spec-key",
    severity: Severity::Warning,
    reason: "QCrBox keeps the last of two equal keys in a spec and drops the first without a word.",
    example: Example::SpecCommands,
    wrong: "- name: announce
  implemented_as: cli_command
  call_pattern: echo {label}
  parameters: [{name: label, dtype: str}]
  call_pattern: echo",
    right: "- name: announce
  implemented_as: cli_command
  call_pattern: echo {label}
  parameters: [{name: label, dtype: str}]",
    check: Subject::Raised,
};
