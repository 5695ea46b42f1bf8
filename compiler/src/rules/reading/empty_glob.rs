use crate::rules::prelude::*;
use plan::glob::FileGlob;
use std::path::PathBuf;

pub static RULE: Rule = Rule {
    name: "empty-glob",
    severity: Severity::Error,
    reason: "A pattern that matches no file would make no cases, and the run would pass without \
        testing anything.",
    example: Example::CaseKeys,
    wrong: r#"matrix: {cif: {files: "*.cfi"}}"#,
    right: r#"matrix: {cif: {files: "*.cif"}}"#,
    check: Subject::Raised,
};

/// The files of a matrix axis. `glob` is `None` if the pattern is malformed.
pub fn files(glob: Option<&FileGlob>, pattern: Text, found: &mut Mistakes) -> Vec<PathBuf> {
    let (problem, help) = match glob.map(|glob| glob.files(false)) {
        Some(Ok(files)) if !files.is_empty() => return files,
        Some(Ok(_)) => (
            "matches no file",
            "it is relative to the suite's folder and minds letter case; `**/` searches subfolders",
        ),
        Some(Err(_)) => (
            "covers a folder that cannot be listed",
            "check the folder's permissions, or narrow the pattern",
        ),
        None => ("is not a valid pattern", "close each `[` and `{`"),
    };
    found.push(RULE.at(pattern.span, format!("`{pattern}` {problem}"), help));
    Vec::new()
}
