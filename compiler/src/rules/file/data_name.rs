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
    let (names, is_pattern): (Vec<_>, _) = match &check.body {
        Body::CifValue(check) => (
            check
                .name
                .get()
                .into_iter()
                .chain(check.conditions().iter().filter_map(|condition| condition.name.get()))
                .collect(),
            false,
        ),
        Body::Compare(check) => ([&check.entries[..], &check.ignore].concat(), true),
        Body::Status(_) | Body::Text(_) => return,
    };
    for name in names {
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
