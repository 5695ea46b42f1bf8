use crate::rules::prelude::*;
use crate::spec::Lookup;

pub static RULE: Rule = Rule {
    name: "unknown-application",
    severity: Severity::Error,
    reason: "The server finds an application by its exact slug and version.",
    example: Example::Header,
    wrong: r#"application_slug: demo
application_version: "2024.1""#,
    right: r#"application_slug: demo
application_version: "2024.10""#,
    check: Subject::Call(check),
};

fn check(call: &Call, found: &mut Mistakes) {
    let (Some(slug), Some(version)) = (call.slug, call.version) else { return };
    found.push(match &call.spec {
        Lookup::UnknownSlug(slugs) => RULE.at(
            slug.span,
            format!("no spec describes the application `{slug}`"),
            suggestion(
                slug.text,
                slugs.iter().copied(),
                "pass its spec with `--spec`; the others describe",
            ),
        ),
        Lookup::UnknownVersion(versions) => RULE.at(
            version.span,
            format!("the spec of `{slug}` is not for version `{version}`"),
            format!("write {}", one_of(versions.iter().copied())),
        ),
        Lookup::Found(_) | Lookup::Unavailable | Lookup::SimilarSlug(_) => return,
    });
}
