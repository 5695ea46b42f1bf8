use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "sbml-selection",
    severity: Severity::Error,
    reason: "A case number, tag or level that matches no case is most likely a slip, and would \
        leave cases untested.",
    example: Example::SbmlTag,
    wrong: "Compartmnt",
    right: "Compartment",
    check: Subject::Raised,
};
