use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "matrix-condition",
    severity: Severity::Error,
    reason: "`when` and `exclude` name values of the case's matrix, as they are written there. A \
        condition that no combination meets would be without effect.",
    example: Example::CaseKeys,
    wrong: "matrix: {cif: [urea, quartz]}\nskip: {reason: too slow, when: {cif: quarz}}",
    right: "matrix: {cif: [urea, quartz]}\nskip: {reason: too slow, when: {cif: quartz}}",
    check: Subject::Raised,
};
