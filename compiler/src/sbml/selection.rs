//! Which SBML cases are wanted, and at which level.

use super::case::CaseFolder;
use crate::rules::sbml_selection::RULE;
use plan::finding::Finding;
use plan::tag_matches;
use plan::text::suggestion;
use std::ops::RangeInclusive;

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Selection {
    /// Empty for all.
    pub numbers: Vec<RangeInclusive<u32>>,
    /// Level and version. `None` takes each case's highest.
    pub level: Option<(i64, i64)>,
    pub tags: Vec<String>,
    pub excluded_tags: Vec<String>,
}

/// `205` or `1-100`.
pub fn parse_numbers(text: &str) -> Result<RangeInclusive<u32>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("write numbers and ascending ranges, such as 1-100,205"),
    }
}

pub fn parse_level(text: &str) -> Result<(i64, i64), &'static str> {
    let parsed = text
        .split_once('.')
        .and_then(|(level, version)| level.parse().ok().zip(version.parse().ok()));
    parsed.ok_or("write the level and the version, such as 3.2")
}

impl Selection {
    pub(super) fn admits(&self, case: &CaseFolder) -> bool {
        let has_any = |tags: &[String]| tags.iter().any(|tag| tag_matches(tag, &case.tags));
        (self.numbers.is_empty() || self.numbers.iter().any(|range| range.contains(&case.number())))
            && (self.tags.is_empty() || has_any(&self.tags))
            && !has_any(&self.excluded_tags)
    }

    pub(super) fn unmatched(&self, cases: &[&CaseFolder], file: &str) -> Vec<Finding> {
        let mut findings = Vec::new();
        for range in self
            .numbers
            .iter()
            .filter(|range| !cases.iter().any(|case| range.contains(&case.number())))
        {
            let (first, last) = range.clone().into_inner();
            let written = if first == last { first.to_string() } else { format!("{first}-{last}") };
            let name =
                |case: Option<&&CaseFolder>| case.map(|case| case.name.clone()).unwrap_or_default();
            let help = format!(
                "choose among the folders, which run from {} to {}",
                name(cases.first()),
                name(cases.last())
            );
            findings.push(RULE.in_file(file, format!("`--cases {written}` matches no case"), help));
        }
        for tag in self
            .tags
            .iter()
            .chain(&self.excluded_tags)
            .filter(|tag| !cases.iter().any(|case| tag_matches(tag, &case.tags)))
        {
            let known = plan::tag_words(cases.iter().flat_map(|case| &case.tags));
            let help = suggestion(tag, known.iter().copied(), "their -model.m files give");
            findings.push(RULE.in_file(file, format!("no case has the tag `{tag}`"), help));
        }
        if findings.is_empty() && !cases.iter().any(|case| self.admits(case)) {
            findings.push(RULE.in_file(
                file,
                "no case passes all of `--cases`, `--tag` and `--exclude-tag`",
                "widen one of them",
            ));
        }
        findings
    }
}
