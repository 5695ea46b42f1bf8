use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "row-lookup",
    severity: Severity::Error,
    reason: "A loop check must say which rows it is about, and no row has two values in one column.",
    example: Example::Check,
    wrong: "result_type: cif_loop_value
test_type: present
cif_entry_name: _atom_site.fract_x",
    right: "result_type: cif_loop_value
test_type: present
cif_entry_name: _atom_site.fract_x
row_lookup: [{row_entry_name: _atom_site.label, row_entry_value: O1}]",
    check: Subject::Check(check),
};

fn check(check: &Check, found: &mut Mistakes) {
    let node = check.node;
    let Some(kind) = node.field("result_type").filter(|kind| kind.text == "cif_loop_value") else {
        return;
    };
    let (lookups, rows) = (node.list("row_lookup"), node.entry("rows"));
    match (node.word("test_type"), rows) {
        (Some("row_count"), Some(rows)) => {
            let help = "remove it; `row_count` counts every row that `row_lookup` selects";
            found.push(RULE.at(rows.key_span, "`rows` does not apply to `row_count`", help));
        }
        (Some("row_count") | None, _) | (_, Some(_)) => {}
        _ if lookups.is_empty() && !node.is_broken() => {
            let span = node.entry("row_lookup").map_or(kind.span, |entry| entry.key_span);
            let help = "add `row_lookup: [{row_entry_name: ..., row_entry_value: ...}]`, or `rows: all` or `rows: any`";
            found.push(RULE.at(
                span,
                "a `cif_loop_value` check needs a `row_lookup` with at least one condition",
                help,
            ));
        }
        _ => {}
    }
    if lookups.len() > 1 {
        let names: Vec<_> = lookups
            .iter()
            .filter_map(|lookup| lookup.field("row_entry_name"))
            .map(|name| (name.text.to_lowercase(), name))
            .collect();
        for Repeat { again, first, .. } in
            repeats(names.iter().map(|(text, name)| Text { text, ..*name }))
        {
            let help = "keep one; all conditions must hold in the same row";
            found.push(
                RULE.at(again.span, format!("`row_lookup` names `{again}` twice"), help)
                    .first_at(first),
            );
        }
    }
}
