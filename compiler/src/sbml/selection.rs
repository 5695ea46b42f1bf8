//! Which SBML cases are wanted, and at which level.

use super::case::CaseFolder;
use crate::rules::sbml_selection::RULE;
use plan::finding::Finding;
use plan::text::suggestion;
use plan::{TagFilter, tag_matches};
use std::ops::RangeInclusive;

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Selection {
    pub numbers: Vec<Numbers>,
    /// Level and version. `None` takes each case's highest.
    pub level: Option<(i64, i64)>,
    pub tags: TagFilter,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Numbers {
    range: RangeInclusive<u32>,
    is_excluded: bool,
}

/// `205` or `1-100`, or `^7` to leave one out.
pub fn parse_numbers(written: &str) -> Result<Numbers, &'static str> {
    let excluded = written.trim().strip_prefix(['^', '!']);
    let text = excluded.unwrap_or(written);
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(first), Ok(last)) if first <= last => {
            Ok(Numbers { range: first..=last, is_excluded: excluded.is_some() })
        }
        _ => Err(
            "write numbers and ascending ranges, such as 1-100,205, with ^ before those to leave out",
        ),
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
        let ranges = |is_excluded| {
            self.numbers.iter().filter(move |numbers| numbers.is_excluded == is_excluded)
        };
        let holds = |numbers: &Numbers| numbers.range.contains(&case.number());
        (ranges(false).next().is_none() || ranges(false).any(holds))
            && !ranges(true).any(holds)
            && self.tags.admits(&case.tags)
    }

    pub(super) fn unmatched(
        &self,
        cases: &[&CaseFolder],
        tags_of_suites: Option<&[String]>,
        file: &str,
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        for range in self
            .numbers
            .iter()
            .map(|numbers| &numbers.range)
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
            .wanted
            .iter()
            .chain(&self.tags.excluded)
            .filter(|tag| !tag_matches(tag, tags_of_suites.unwrap_or_default()))
            .filter(|tag| !cases.iter().any(|case| tag_matches(tag, &case.tags)))
        {
            let known = plan::tag_words(cases.iter().flat_map(|case| &case.tags));
            let help = suggestion(tag, known.iter().copied(), "their -model.m files give");
            findings.push(RULE.in_file(file, format!("no case has the tag `{tag}`"), help));
        }
        if findings.is_empty()
            && tags_of_suites.is_none()
            && !cases.iter().any(|case| self.admits(case))
        {
            findings.push(RULE.in_file(
                file,
                "no case passes all of `--cases`, `--tag` and `--exclude-tag`",
                "widen one of them",
            ));
        }
        findings
    }
}
