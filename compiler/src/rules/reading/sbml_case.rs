use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "sbml-case",
    severity: Severity::Error,
    reason: "An SBML case needs its settings, a model, and results unless it is from the online \
        suite. A setting that is read wrongly would change the tolerance without a word.",
    example: Example::SbmlSetting,
    wrong: "absolute: 0,0001",
    right: "absolute: 0.0001",
    check: Subject::Raised,
};
