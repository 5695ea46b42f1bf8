use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "yaml-syntax",
    severity: Severity::Error,
    reason: "A suite that is not valid YAML, or not UTF-8 or UTF-16 text, cannot be read any \
        further.",
    example: Example::CaseKeys,
    wrong: "description: Refinement: first try",
    right: r#"description: "Refinement: first try""#,
    check: Subject::Raised,
};
