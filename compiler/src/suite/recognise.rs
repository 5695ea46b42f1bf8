//! Tells suites from the other YAML in a folder. In doubt it is a suite: passing over a broken one
//! would be a false pass.

use super::spellings;
use crate::discover::Source;
use crate::yaml::Node;
use plan::text::nearest;

const TOP_KEYS: [&str; 3] = ["application_slug", "application_version", "test_cases"];
const INNER_KEYS: [&str; 3] = ["expected_results", "input_parameters", "result_type"];
/// The keys that mark a spec, a compose file and our own configuration.
const FOREIGN_KEYS: [&str; 7] = [
    "qcrbox_yaml_spec_version",
    "commands",
    "services",
    "applications",
    "qcrbox_url",
    "sbml",
    "dependencies",
];

pub fn is_suite(source: &Source, text: &str, tree: Option<&Node>) -> bool {
    let resembles = |word: &str, keys: [&str; 3]| {
        word.len() >= 8 && !FOREIGN_KEYS.contains(&word) && nearest(word, keys).is_some()
    };
    let top_keys = || tree.map_or(&[][..], Node::entries).iter().map(|entry| &*entry.key);
    if top_keys().any(|key| resembles(key, TOP_KEYS)) {
        return true;
    }
    let words = || {
        let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        lines.flat_map(|line| {
            line.split(|c: char| !(c.is_ascii_alphabetic() || c == '_' || c == '-'))
        })
    };
    // UTF-16 without a byte order mark.
    let is_garbled = text.contains('\0');
    let is_unreadable = tree.is_none_or(|root| root.entries().is_empty());
    if words().any(|word| {
        INNER_KEYS.contains(&word)
            || is_unreadable && (resembles(word, TOP_KEYS) || resembles(word, INNER_KEYS))
    }) {
        return true;
    }
    let name = source.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_foreign = top_keys().any(|key| FOREIGN_KEYS.contains(&key));
    let has_old_key =
        || top_keys().any(|key| spellings::meant(spellings::KEYS, key, TOP_KEYS).is_some());
    is_garbled
        || !is_foreign
            && (source.named || name.starts_with("test_") && (is_unreadable || has_old_key()))
}
