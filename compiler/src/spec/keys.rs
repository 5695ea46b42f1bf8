//! Mistakes in the keys of a spec, wherever they stand.

use crate::mistake::Mistakes;
use crate::rules::{invalid_spec, repeated_spec_key};
use crate::yaml::Node;
use foldhash::HashMap;

/// The keys that change what we do, by the key of the list or mapping that holds them.
const READ: [(&str, &[&str]); 5] = [
    ("", &["slug", "version", "commands", "cif_entry_sets"]),
    (
        "commands",
        &[
            "name",
            "implemented_as",
            "parameters",
            "outputs",
            "import_path",
            "callable_name",
            "call_pattern",
        ],
    ),
    (
        "parameters",
        &[
            "name",
            "dtype",
            "default_value",
            "valid_value",
            "required_entries",
            "optional_entries",
            "required_entry_sets",
            "optional_entry_sets",
        ],
    ),
    (
        "outputs",
        &[
            "name",
            "dtype",
            "filename",
            "required_output",
            "required_entries",
            "optional_entries",
            "required_entry_sets",
            "optional_entry_sets",
        ],
    ),
    ("valid_value", &["numeric_range", "choices", "regex"]),
];

/// Unknown keys are left alone, since QCrBox keeps adding some, unless one is a slip for a key that
/// we read. Returns whether there is such a slip.
pub fn check(node: &Node, parent: &str, found: &mut Mistakes) -> bool {
    let read = READ.iter().find(|(holder, _)| *holder == parent).map_or(&[][..], |(_, keys)| keys);
    let (mut first, mut has_slip) = (HashMap::default(), false);
    for entry in node.entries() {
        let key = entry.key_text();
        if let Some(earlier) = first.insert(key.text, key.span) {
            let message =
                format!("the key `{key}` is given twice in this spec, and QCrBox drops the first");
            found.push(
                repeated_spec_key::RULE
                    .at(key.span, message, "join the two, or remove one")
                    .first_at(earlier),
            );
        }
        let absent =
            read.iter().filter(|name| !read.contains(&key.text) && node.entry(name).is_none());
        if let Some(meant) = plan::text::nearest(key.text, absent) {
            found.push(invalid_spec::RULE.at(
                key.span,
                format!("unknown key `{key}` in a spec"),
                format!("did you mean `{meant}`?"),
            ));
            has_slip = true;
        }
        has_slip |= check(&entry.node, key.text, found);
    }
    node.items().iter().fold(has_slip, |has_slip, item| check(item, parent, found) | has_slip)
}
