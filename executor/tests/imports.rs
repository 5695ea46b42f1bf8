//! Imports run one way: a module may use only those that `lib.rs` declares above it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// What a module must not know, though it is declared above it.
const UNKNOWN: [(&str, &[&str]); 5] = [
    ("check", &["process"]),
    ("backend", &["check"]),
    ("reuse", &["check"]),
    ("schedule", &["outcome", "process", "check", "backend", "reuse"]),
    ("report", &["process", "check", "backend", "reuse", "schedule", "runtime"]),
];

fn sources(folder: &str) -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(root.join(folder)).into_iter().map(Result::unwrap);
    let rust =
        files.filter(|file| file.path().extension().is_some_and(|extension| extension == "rs"));
    rust.map(|file| {
        (
            plan::disk::portable(file.path().strip_prefix(&root).unwrap()),
            fs::read_to_string(file.path()).unwrap(),
        )
    })
    .collect()
}

fn captures(pattern: &str, text: &str) -> Vec<String> {
    regex::Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|found| found[1].to_owned())
        .collect()
}

#[test]
fn a_module_uses_only_those_above_it() {
    let modules = captures(r"mod (\w+);", include_str!("../src/lib.rs"));
    let mut imports = 0;
    for (index, module) in modules.iter().enumerate() {
        let unknown =
            UNKNOWN.iter().find(|(name, _)| name == module).map_or(&[][..], |(_, unknown)| unknown);
        for (file, text) in sources(module) {
            for used in captures(r"\bcrate::(\w+|\{)", &text) {
                assert!(
                    modules[..=index].contains(&used) && !unknown.contains(&&*used),
                    "{file} uses crate::{used}"
                );
                imports += 1;
            }
        }
    }
    assert!(imports > 50);
}

#[test]
fn a_backends_words_stay_inside_it() {
    let having = |folder, word| -> BTreeSet<_> {
        sources(folder)
            .into_iter()
            .filter(|(_, text)| text.to_lowercase().contains(word))
            .map(|(file, _)| file)
            .collect()
    };
    assert_eq!(having("", "inbox"), having("backend/qcrbox", "inbox"));
    for folder in ["schedule", "runtime"] {
        assert_eq!(having(folder, "sbml"), BTreeSet::new());
    }
}
