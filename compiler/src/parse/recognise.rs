//! Tells suites from the other YAML in a folder. In doubt it is a suite: passing over a broken one
//! would be a false pass.

use crate::discover::Source;
use crate::format::{keys, spellings};
use crate::yaml::{Node, Value};
use plan::text::nearest;

const TOP_KEYS: [&str; 3] = [keys::APPLICATION_SLUG, keys::APPLICATION_VERSION, keys::TEST_CASES];
const INNER_KEYS: [&str; 3] = [keys::EXPECTED_RESULTS, keys::INPUT_PARAMETERS, keys::RESULT_TYPE];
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

/// Whether it has nothing but comments, and a name that does not show it to be something else.
pub fn may_be_an_emptied_suite(source: &Source, tree: Option<&Node>) -> bool {
    let name = source.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_foreign =
        ["qcrbox-suite.", "docker-compose", "compose."].iter().any(|start| name.starts_with(start));
    !is_foreign
        && tree.is_some_and(|root| {
            matches!(&root.value, Value::Null)
                || matches!(&root.value, Value::Map(entries) if entries.is_empty())
        })
}
