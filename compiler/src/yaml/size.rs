//! Refuses a file with too many values before it is parsed, since parsing that many takes seconds.

use crate::mistake::Mistake;
use crate::rules::too_large;
use plan::finding::Span;
use plan::limits::YAML_NODES;

pub fn too_much_punctuation(text: &str) -> Option<Mistake> {
    // No byte counts for more than two values.
    (2 * text.len() > YAML_NODES && estimate_values(text) > YAML_NODES).then(|| {
        let message = format!("by its punctuation, the file has more than {YAML_NODES} values");
        too_large::RULE.at(Span::default(), message, "split it, or move long texts to files")
    })
}

/// Punctuation inside a text counts too.
fn estimate_values(text: &str) -> usize {
    let count = |mark: u8| text.bytes().filter(|&byte| byte == mark).count();
    let (keys, commas) = (count(b':'), count(b','));
    let items = text.matches("- ").count() + count(b'{');
    // A comma before a key adds nothing to that key and its value.
    2 * keys + items + commas.saturating_sub(keys)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::parse::Tree;

    #[test]
    fn the_estimate_is_near_the_count_in_either_style() {
        for text in [
            "- name: a\n  checks:\n    - kind: b\n      value: -1\n".repeat(100),
            format!("[{}]", "{name: a, checks: [{kind: b, value: -1}]},".repeat(100)),
            format!("[{}]", "1,".repeat(1000)),
        ] {
            let nodes = Tree::parse(&text, 0).ok().unwrap().nodes;
            assert!(estimate_values(&text).abs_diff(nodes) <= 2, "{text}");
        }
    }

    #[test]
    fn only_a_file_past_the_limit_is_refused() {
        let is_refused = |keys| too_much_punctuation(&"a:\n".repeat(keys)).is_some();
        assert!(!is_refused(YAML_NODES / 2) && is_refused(YAML_NODES / 2 + 1));
    }
}
