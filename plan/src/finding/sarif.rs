//! Findings as SARIF 2.1.0, for code scanning.

use super::Finding;
use serde_json::{Value, json};

/// `rules` gives each rule's name and reason.
pub fn sarif<'a>(findings: &[Finding], rules: impl Iterator<Item = (&'a str, &'a str)>) -> Value {
    let rules: Vec<_> = rules
        .map(|(name, reason)| json!({"id": name, "fullDescription": {"text": reason}}))
        .collect();
    let results: Vec<_> = findings.iter().map(result).collect();
    let driver =
        json!({"name": "qcrbox-suite", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    })
}

fn result(finding: &Finding) -> Value {
    let uri = percent_encoding::utf8_percent_encode(&finding.file, NOT_IN_PATH).to_string();
    let place = |line, column| json!({"artifactLocation": {"uri": uri}, "region": {"startLine": line, "startColumn": column}});
    let related = finding.related.iter().map(|(excerpt, label)| {
        json!({"physicalLocation": place(excerpt.line, excerpt.column), "message": {"text": label}})
    });
    json!({
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": format!("{}\nhelp: {}", finding.message, finding.help)},
        "locations": [{"physicalLocation": place(finding.line, finding.column)}],
        "relatedLocations": related.collect::<Vec<_>>(),
    })
}

const NOT_IN_PATH: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
