use crate::rules::prelude::*;
use plan::limits::STEPS;

pub static RULE: Rule = Rule {
    name: "too-large",
    severity: Severity::Error,
    reason: "Nesting, aliases, matrices and chains of steps have limits far above real use, so that \
        a slip cannot exhaust the machine.",
    example: Example::CaseKeys,
    wrong: "matrix: {a: &ten [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], b: *ten, c: *ten, d: *ten, e: *ten, f: *ten}",
    right: "matrix: {a: &ten [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], b: *ten}",
    check: Subject::Chain(check),
};

/// The other limits are enforced where the growth happens.
fn check(chain: &Chain, found: &mut Mistakes) {
    if let Some(step) = chain.visible().nth(STEPS) {
        found.push(RULE.at(
            step.span,
            format!("`setup` has more than {STEPS} steps"),
            "split the suite",
        ));
    }
}
