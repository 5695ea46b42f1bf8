use crate::files::Role;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "invalid-reference",
    severity: Severity::Error,
    reason: "No output can equal a reference that is not a CIF.",
    example: Example::Check,
    wrong: "result_type: cif_compare
reference: notes.txt",
    right: "result_type: cif_compare
reference: sample.cif",
    check: Subject::File(check),
};

fn check(file: &File, found: &mut Mistakes) {
    if let (Role::Reference, Some(path), Ok(content)) = (file.role, file.path, &file.content)
        && let Some(fault) = &content.cif_fault
    {
        let help = "mend it, or write it afresh with `run --update-references`";
        found.push(RULE.at(
            path.span,
            format!("the reference `{path}` is not a valid CIF: {fault}"),
            help,
        ));
    }
}
