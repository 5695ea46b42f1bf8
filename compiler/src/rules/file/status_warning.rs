use crate::checks::status::Expected;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "status-warning",
    severity: Severity::Warning,
    reason: "The suite format allows `expected: warning`, but no QCrBox reports that status today, \
        so the check will fail.",
    example: Example::Check,
    wrong: "result_type: status
expected: warning",
    right: "result_type: status
expected: successful",
    check: Subject::Check(check),
};

fn check(check: &Check, found: &mut Mistakes) {
    if let Body::Status(check) = &check.body
        && let Some(status) =
            check.expected.get().filter(|status| status.value == Expected::Warning)
    {
        let message = "no QCrBox reports the status `warning`, so this check will fail";
        found.push(RULE.at(status.span, message, "write `successful` or `failed`"));
    }
}
