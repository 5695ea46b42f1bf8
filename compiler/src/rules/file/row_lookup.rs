use crate::checks::cif_value::Selection;
use crate::checks::value_test::Test;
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
    let Body::CifValue(value) = &check.body else { return };
    let Some(Selection { lookup, rows }) = &value.selection else { return };
    let (lookups, counts_rows) =
        (lookup.items(), value.test.as_ref().map(|test| matches!(test.kind, Test::RowCount(_))));
    match (counts_rows, rows.key_span()) {
        (Some(true), Some(rows)) => {
            let help = "remove it; `row_count` counts every row that `row_lookup` selects";
            found.push(RULE.at(rows, "`rows` does not apply to `row_count`", help));
        }
        (Some(false), None) if lookups.is_empty() && !check.is_broken => {
            let span = lookup.key_span().unwrap_or(check.result_type.span);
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
            .filter_map(|lookup| lookup.name.get())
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
