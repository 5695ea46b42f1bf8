use crate::files::{Content, Role};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "invalid-reference",
    severity: Severity::Error,
    reason: "No output can equal a reference that is not a CIF, and only a DDLm dictionary has aliases.",
    example: Example::Check,
    wrong: "result_type: cif_compare
reference: notes.txt",
    right: "result_type: cif_compare
reference: sample.cif",
    check: Subject::File(check),
};

fn check(file: &File, found: &mut Mistakes) {
    let (Some(path), Ok(Content { cif_fault: Some(fault), .. })) = (file.path, &file.content)
    else {
        return;
    };
    let (message, help) = match file.role {
        Role::Reference => (
            format!("the reference `{path}` is not a valid CIF: {fault}"),
            "mend it, or write it afresh with `run --update-references`",
        ),
        Role::Dictionary => {
            (format!("`{path}` is not a DDLm dictionary: {fault}"), "name one such as cif_core.dic")
        }
        Role::Input | Role::TextReference => return,
    };
    found.push(RULE.at(path.span, message, help));
}
