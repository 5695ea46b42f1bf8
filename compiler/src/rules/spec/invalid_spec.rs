use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "invalid-spec",
    severity: Severity::Error,
    reason: "A container does not start with a spec that lacks a key, repeats a name, has an \
        optional parameter or a version that is a number, or names a dtype, an entry set or a \
        placeholder that does not exist.",
    example: Example::SpecCommands,
    wrong: "- name: announce
  implemented_as: cli_command
  call_pattern: echo {lable}
  parameters: [{name: label, dtype: str}]",
    right: "- name: announce
  implemented_as: cli_command
  call_pattern: echo {label}
  parameters: [{name: label, dtype: str}]",
    check: Subject::Raised,
};
