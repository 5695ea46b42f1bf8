use crate::checks::value_test::Test;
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
    let names: Vec<_> = match &check.body {
        Body::CifValue(value) => {
            let is_missing =
                value.test.as_ref().is_some_and(|test| matches!(test.kind, Test::Missing));
            let keys = value.conditions().iter().map(|condition| condition.name);
            let others = keys
                .chain(check.body.origins().map(|origin| origin.name))
                .map(|name| (name, false));
            let all = [(value.name, is_missing)].into_iter().chain(others);
            all.filter_map(|(name, is_pattern)| Some((name.get()?, is_pattern))).collect()
        }
        Body::Compare(compare) => compare.patterns().map(|pattern| (*pattern, true)).collect(),
        Body::Status(_)
        | Body::StructureValid(_)
        | Body::StructureCompare(_)
        | Body::Geometry(_)
        | Body::Text(_)
        | Body::TextCompare(_)
        | Body::JsonValue(_) => return,
    };
    for (name, is_pattern) in names {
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
            (
                "has a wildcard, which only `cif_compare` and `missing` take",
                "write the whole name".into(),
            )
        } else {
            continue;
        };
        found.push(RULE.at(name.span, format!("the data name `{name}` {problem}"), help));
    }
}
