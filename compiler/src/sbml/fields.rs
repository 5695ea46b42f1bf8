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

/// The test type, component tags and test tags of a `-model.m`. Where it has two headers, the
/// first counts.
pub fn tags(model: &str) -> Vec<String> {
    let mut wanted = vec!["testType", "componentTags", "testTags"];
    let mut tags = Vec::new();
    for (key, value) in lines(model) {
        if let Some(found) = wanted.iter().position(|name| *name == key.text) {
            wanted.remove(found);
            tags.extend(value.iter().flat_map(|value| list(value.text)).map(String::from));
        }
        if wanted.is_empty() {
            break;
        }
    }
    tags.sort();
    tags.dedup();
    tags
}
