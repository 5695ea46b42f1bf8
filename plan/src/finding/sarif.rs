//! Findings as SARIF 2.1.0, with all that GitHub's code scanning requires.

use super::{Excerpt, Finding};
use serde_json::{Value, json};

pub struct SarifRule<'a> {
    pub name: &'a str,
    pub reason: &'a str,
    /// With its examples.
    pub help: String,
}

pub fn sarif<'a>(findings: &[Finding], rules: impl Iterator<Item = SarifRule<'a>>) -> Value {
    let rule = |SarifRule { name, reason, help }| {
        let first_sentence = reason.split_inclusive(". ").next().unwrap_or(reason).trim_end();
        json!({"id": name, "shortDescription": {"text": first_sentence}, "fullDescription": {"text": reason}, "help": {"text": help}})
    };
    let results: Vec<_> = findings.iter().map(result).collect();
    let driver = json!({"name": "qcrbox-suite", "version": env!("CARGO_PKG_VERSION"), "rules": rules.map(rule).collect::<Value>()});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    })
}

fn result(finding: &Finding) -> Value {
    let uri =
        percent_encoding::utf8_percent_encode(&finding.repository_path(), NOT_IN_PATH).to_string();
    let place = |line: usize, column: usize, excerpt: Option<&Excerpt>| {
        let (line, column) = (line.max(1), column.max(1));
        let end = column + excerpt.map_or(0, Excerpt::marked_characters).max(1);
        json!({"artifactLocation": {"uri": uri}, "region": {"startLine": line, "startColumn": column, "endLine": line, "endColumn": end}})
    };
    let related = finding.related.iter().map(|(excerpt, label)| {
        json!({"physicalLocation": place(excerpt.line, excerpt.column, Some(excerpt)), "message": {"text": label}})
    });
    json!({
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": format!("{}\nhelp: {}", finding.message, finding.help)},
        "locations": [{"physicalLocation": place(finding.line, finding.column, finding.excerpt.as_ref())}],
        "relatedLocations": related.collect::<Vec<_>>(),
    })
}

const NOT_IN_PATH: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
