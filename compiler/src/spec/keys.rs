//! The keys of a spec, and mistakes in them wherever they stand.

use crate::mistake::Mistakes;
use crate::rules::{invalid_spec, repeated_spec_key};
use crate::yaml::Node;
use foldhash::HashMap;

pub const SLUG: &str = "slug";
pub const VERSION: &str = "version";
pub const COMMANDS: &str = "commands";
pub const ENTRY_SETS: &str = "cif_entry_sets";
pub const NAME: &str = "name";
pub const IMPLEMENTED_AS: &str = "implemented_as";
pub const PARAMETERS: &str = "parameters";
pub const OUTPUTS: &str = "outputs";
pub const IMPORT_PATH: &str = "import_path";
pub const CALLABLE_NAME: &str = "callable_name";
pub const CALL_PATTERN: &str = "call_pattern";
pub const LIFECYCLE: &str = "interactive_lifecycle";
pub const USED_PARAMETERS: &str = "used_basecommand_parameters";
pub const DTYPE: &str = "dtype";
pub const REQUIRED: &str = "required";
pub const DEFAULT_VALUE: &str = "default_value";
pub const VALID_VALUE: &str = "valid_value";
pub const NUMERIC_RANGE: &str = "numeric_range";
pub const CHOICES: &str = "choices";
pub const REGEX: &str = "regex";
pub const FILENAME: &str = "filename";
pub const REQUIRED_OUTPUT: &str = "required_output";
pub const REQUIRED_SETS: &str = "required_entry_sets";
pub const OPTIONAL_SETS: &str = "optional_entry_sets";
pub const ENTRY_LISTS: [&str; 4] =
    ["required_entries", "optional_entries", REQUIRED_SETS, OPTIONAL_SETS];

pub const PYTHON_CALLABLE: &str = "python_callable";
pub const CLI_COMMAND: &str = "cli_command";
pub const INTERACTIVE_SESSION: &str = "interactive_session";

/// The keys that change what we do, in the list or mapping under the key `parent`.
fn read_under(parent: &str) -> Vec<&'static str> {
    match parent {
        "" => vec![SLUG, VERSION, COMMANDS, ENTRY_SETS],
        COMMANDS => vec![
            NAME,
            IMPLEMENTED_AS,
            PARAMETERS,
            OUTPUTS,
            IMPORT_PATH,
            CALLABLE_NAME,
            CALL_PATTERN,
        ],
        PARAMETERS => [[NAME, DTYPE, DEFAULT_VALUE, VALID_VALUE], ENTRY_LISTS].concat(),
        OUTPUTS => [[NAME, DTYPE, FILENAME, REQUIRED_OUTPUT], ENTRY_LISTS].concat(),
        VALID_VALUE => vec![NUMERIC_RANGE, CHOICES, REGEX],
        _ => Vec::new(),
    }
}

/// Unknown keys are left alone, since QCrBox keeps adding some, unless one is a slip for a key that
/// we read. Returns whether there is such a slip.
pub fn check(node: &Node, parent: &str, found: &mut Mistakes) -> bool {
    let read = read_under(parent);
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
