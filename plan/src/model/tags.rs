//! Selecting cases by their tags.

use std::collections::BTreeSet;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct TagFilter {
    /// Empty for all cases.
    pub wanted: Vec<String>,
    pub excluded: Vec<String>,
}

impl TagFilter {
    pub fn is_empty(&self) -> bool {
        self.wanted.is_empty() && self.excluded.is_empty()
    }

    pub fn admits(&self, tags: &[String]) -> bool {
        let has_any = |words: &[String]| words.iter().any(|word| tag_matches(word, tags));
        (self.wanted.is_empty() || has_any(&self.wanted)) && !has_any(&self.excluded)
    }

    /// What to say if a wanted tag is none of these, which would leave its cases out unnoticed.
    pub fn complaint<'a>(&self, tags: impl Iterator<Item = &'a String>) -> Option<String> {
        let known = tag_words(tags);
        let unknown = self.wanted.iter().find(|tag| !known.contains(tag.as_str()))?;
        let help = match known.is_empty() {
            true => "give some `tags`".into(),
            false => crate::text::suggestion(unknown, known.iter().copied(), "they have"),
        };
        Some(format!("no case has the tag `{unknown}`; {help}"))
    }
}

/// The words that select these tags: each itself, and `comp` for `comp:Port`.
pub fn tag_words<'a>(tags: impl Iterator<Item = &'a String>) -> BTreeSet<&'a str> {
    tags.flat_map(|tag| [tag.as_str(), tag.split(':').next().unwrap_or(tag)]).collect()
}

/// Whether a case has a tag. `comp` also matches `comp:Port`.
pub fn tag_matches(wanted: &str, tags: &[String]) -> bool {
    tags.iter().any(|tag| {
        tag.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
    })
}
