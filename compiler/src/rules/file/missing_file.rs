use crate::files::{Problem, Role};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "missing-file",
    severity: Severity::Error,
    reason: "Every file is read when the suite is compiled. Its path is relative to the suite's own \
        folder.",
    example: Example::Parameters,
    wrong: "- {name: input_cif, type: external_file, value: Sample.cif}",
    right: "- {name: input_cif, type: external_file, value: sample.cif}",
    check: Subject::File(check),
};

fn check(file: &File, found: &mut Mistakes) {
    let (Some(path), Err(problem)) = (file.path, &file.content) else { return };
    let (message, help) = match problem {
        Problem::Missing(near) => (
            format!("the file `{path}` does not exist"),
            match (near, file.role) {
                _ if path.text.contains('{') => "write a variable with a `$` and two pairs of braces, as in `${{ matrix.cif }}`".into(),
                (Some(near), _) if near.eq_ignore_ascii_case(path.text) => format!("did you mean `{near}`? Letter case matters"),
                (Some(near), Role::Input | Role::Dictionary) => format!("did you mean `{near}`?"),
                (Some(near), Role::Reference | Role::TextReference) => format!("create it with `run --update-references`, or did you mean `{near}`?"),
                (None, Role::Reference | Role::TextReference) if !path.text.contains(['.', '/']) => format!("name a file, or write `{{input: {path}}}` for one of the case's inputs"),
                (None, Role::Input | Role::Dictionary) => "write its path relative to the suite's folder".into(),
                (None, Role::Reference | Role::TextReference) => "write its path relative to the suite's folder, or create it with `run --update-references`".into(),
            },
        ),
        Problem::Unreadable(cause) => (format!("cannot read `{path}`: {cause}"), "name a readable file, relative to the suite's folder".into()),
        Problem::LfsPointer => (format!("`{path}` is a Git LFS pointer, not the file itself"), "fetch its content with `git lfs pull`".into()),
        Problem::Refused(_) => return,
    };
    found.push(RULE.at(path.span, message, help));
}
