use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "curly-quotes",
    severity: Severity::Error,
    reason: "Word processors turn straight quotes into curly ones, which YAML takes as part of the \
        value.",
    example: Example::Check,
    wrong: "result_type: cif_value
test_type: non-match
cif_entry_name: _refine_ls.structure_factor_coef
forbidden_value: “Fsqd”",
    right: r#"result_type: cif_value
test_type: non-match
cif_entry_name: _refine_ls.structure_factor_coef
forbidden_value: "Fsqd""#,
    check: Subject::Slot(check),
};

const CURLY: [char; 5] = ['“', '”', '‘', '’', '„'];

fn check(field: &mut Slot, found: &mut Mistakes) {
    let is_prose = || matches!(field.key, keys::DESCRIPTION | keys::MANUAL_PRECONDITION);
    if let Some(value) = field
        .node
        .text()
        .filter(|value| !value.quoted && value.text.starts_with(CURLY) && !is_prose())
    {
        let help =
            format!("write \"{}\", with straight quotes", short(value.text.trim_matches(CURLY)));
        found.push(RULE.at(
            value.span,
            format!("`{}` has curly quotes around {value}", field.key),
            help,
        ));
        field.node.value = Value::Invalid;
    }
}
