use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "timeout",
    severity: Severity::Error,
    reason: "No command can finish in no time.",
    example: Example::CaseKeys,
    wrong: "timeout_seconds: 0",
    right: "timeout_seconds: 0.5",
    check: Subject::Call(check),
};

fn check(call: &Call, found: &mut Mistakes) {
    if let (Some(seconds), None) = (call.timeout, call.time_limit()) {
        let help = "write a number of seconds above 0 and below a year, or leave it out for 600";
        found.push(RULE.at(seconds.span, format!("`timeout_seconds` cannot be {seconds}"), help));
    }
}
