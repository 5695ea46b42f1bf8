use crate::files::{Problem, Refusal};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "forbidden-path",
    severity: Severity::Error,
    reason: "A plan holds a copy of every file that its suites name. A suite from a pull request \
        must not be able to pack the secrets of the machine that compiles it.",
    example: Example::Parameters,
    wrong: "- {name: input_cif, type: external_file, value: .secrets/token}",
    right: "- {name: input_cif, type: external_file, value: sample.cif}",
    check: Subject::File(check),
};

fn check(file: &File, found: &mut Mistakes) {
    if let (Some(path), Err(Problem::Refused(refusal))) = (file.path, &file.content) {
        found.push(RULE.at(path.span, message(path.text, *refusal), help(*refusal)));
    }
}

pub fn help(refusal: Refusal) -> &'static str {
    match refusal {
        Refusal::Outside | Refusal::Hidden => {
            "move it to a visible folder of the project, or pass `--allow-path` with its folder"
        }
        Refusal::SavedOutput => "copy it out of the folder of `--save-outputs`, and name the copy",
    }
}

pub fn message(path: &str, refusal: Refusal) -> String {
    match refusal {
        Refusal::Outside => format!("`{}` leads outside the project", short(path)),
        Refusal::Hidden => format!("`{}` leads to a hidden file or folder", short(path)),
        Refusal::SavedOutput => {
            format!("`{}` is a saved output, which the next run would replace", short(path))
        }
    }
}
