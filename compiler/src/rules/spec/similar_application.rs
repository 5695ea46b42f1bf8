use crate::rules::prelude::*;
use crate::spec::Lookup;

pub static RULE: Rule = Rule {
    name: "similar-application",
    severity: Severity::Warning,
    reason: "No spec has this slug, but one beside the suite or in the configuration has nearly the \
        same. If that is a slip, commands and parameters go unchecked.",
    example: Example::Header,
    wrong: "application_slug: dmeo\napplication_version: \"2024.10\"",
    right: "application_slug: demo\napplication_version: \"2024.10\"",
    check: Subject::Call(check),
};

fn check(call: &Call, found: &mut Mistakes) {
    if let (Some(slug), Lookup::SimilarSlug(near)) = (call.slug, &call.spec) {
        let message = format!("no spec describes `{slug}`, so its commands are not checked");
        found.push(RULE.at(slug.span, message, format!("did you mean `{near}`?")));
    }
}
