//! The `key: value` lines of settings files and model headers.

use crate::yaml::Text;
use plan::finding::Span;

/// Each line that is not blank, as its key and value. A line without a colon has no value.
pub fn lines(text: &str) -> impl Iterator<Item = (Text<'_>, Option<Text<'_>>)> {
    let located = move |part| locate(text, str::trim(part));
    text.lines().filter(|line| !line.trim().is_empty()).map(move |line| {
        match line.split_once(':') {
            Some((key, value)) => (located(key), Some(located(value))),
            None => (located(line), None),
        }
    })
}

fn locate<'a>(whole: &'a str, part: &'a str) -> Text<'a> {
    let start = (part.as_ptr() as usize - whole.as_ptr() as usize) as u32;
    Text { text: part, quoted: false, span: Span { start, end: start + part.len() as u32 } }
}

pub fn list(value: &str) -> impl Iterator<Item = &str> {
    value.split(|c: char| c == ',' || c.is_whitespace()).filter(|item| !item.is_empty())
}

/// The header of a `-model.m`. Where it has two, the first counts.
pub struct Header {
    /// The test type, component tags, test tags and packages.
    pub tags: Vec<String>,
    /// The synopsis and the levels.
    pub description: Option<String>,
}

pub fn header(model: &str) -> Header {
    const KEYS: [&str; 8] = [
        "testType",
        "componentTags",
        "testTags",
        "packagesPresent",
        "synopsis",
        "levels",
        "category",
        "generatedBy",
    ];
    let mut values = [const { None::<String> }; KEYS.len()];
    let mut is_in_synopsis = false;
    for line in model.lines() {
        let field = line.split_once(':').and_then(|(key, value)| {
            Some((KEYS.iter().position(|known| *known == key.trim())?, value))
        });
        match field {
            Some((index, value)) => {
                is_in_synopsis = KEYS[index] == "synopsis" && values[index].is_none();
                values[index].get_or_insert_with(|| value.trim().into());
            }
            None if values.iter().all(Option::is_some) => break,
            None if is_in_synopsis && !line.trim().is_empty() => {
                values[4].get_or_insert_default().extend([" ", line.trim()])
            }
            None => is_in_synopsis = false,
        }
    }
    let [tags @ .., synopsis, levels, _, _] = values;
    let mut tags: Vec<_> =
        tags.iter().flatten().flat_map(|value| list(value)).map(String::from).collect();
    tags.sort();
    tags.dedup();
    let parts: Vec<_> =
        synopsis.into_iter().chain(levels.map(|levels| format!("(Levels {levels})"))).collect();
    Header { tags, description: (!parts.is_empty()).then(|| parts.join(" ")) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_synopsis_may_run_on_and_packages_are_tags() {
        let header = super::header(
            "(*\nsynopsis: A test\n  of this: flux.\ntestTags: B, A\nlevels: 3.1\npackagesPresent: fbc, fbc_v2\n\ntestTags: C",
        );
        assert_eq!(header.tags, ["A", "B", "fbc", "fbc_v2"]);
        assert_eq!(header.description.unwrap(), "A test of this: flux. (Levels 3.1)");
    }
}
