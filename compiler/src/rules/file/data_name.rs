use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "data-name",
    severity: Severity::Error,
    reason: "A data name starts with an underscore and has no blanks. No CIF has any other, so a \
        `missing` check on one could never fail.",
    example: Example::Check,
    wrong: "result_type: cif_value
test_type: missing
cif_entry_name: cell.volume",
    right: "result_type: cif_value
test_type: missing
cif_entry_name: _cell.volume",
    check: Subject::Check(check),
};

fn check(check: &Check, found: &mut Mistakes) {
    let node = check.node;
    let lookups =
        node.list("row_lookup").iter().filter_map(|lookup| lookup.field("row_entry_name"));
    let names = node.field("cif_entry_name").into_iter().chain(lookups).map(|name| (name, false));
    let patterns = node.texts("entries").chain(node.texts("ignore")).map(|pattern| (pattern, true));
    for (name, is_pattern) in names.chain(patterns) {
        let is_invisible = |c: char| {
            c.is_whitespace() || c.is_control() || matches!(c, '\u{200B}'..='\u{200F}' | '\u{FEFF}')
        };
        let (problem, help) = if name.text.contains(is_invisible) {
            ("has a blank in it", "write one name, without blanks".into())
        } else if name.text == "_" {
            ("is only an underscore", "write the whole name, such as `_cell.volume`".into())
        } else if !(name.text.starts_with('_') || is_pattern && name.text.starts_with(['*', '?'])) {
            ("does not start with an underscore", format!("write `_{name}`"))
        } else if !is_pattern && name.text.contains('*') {
            ("has a wildcard, which only `cif_compare` takes", "write the whole name".into())
        } else {
            continue;
        };
        found.push(RULE.at(name.span, format!("the data name `{name}` {problem}"), help));
    }
}
