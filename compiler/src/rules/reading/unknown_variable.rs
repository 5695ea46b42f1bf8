use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "unknown-variable",
    severity: Severity::Error,
    reason: "A `${{ }}` expression must name a value of the case's `matrix` or the suite's `env`.",
    example: Example::CaseKeys,
    wrong: "matrix: {limit: [5, 60]}
timeout_seconds: ${{ matrix.limt }}",
    right: "matrix: {limit: [5, 60]}
timeout_seconds: ${{ matrix.limit }}",
    check: Subject::Raised,
};
