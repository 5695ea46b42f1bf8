//! Compiles folders of SBML Test Suite cases into ordinary suites.

mod case;
mod fields;
mod selection;
pub mod settings;

pub use selection::{Numbers, Selection, parse_level, parse_numbers};

use crate::discover::Source;
use crate::{Context, Unit, usage};
use case::CaseFolder;
use plan::disk::portable;
use plan::{Body, Simulation};
use rayon::prelude::*;
use std::io;
use std::path::{Path, PathBuf};

/// Whether a folder is one case, or has cases directly in it.
pub(crate) fn holds_cases(folder: &Path) -> bool {
    is_case(folder) || numbered(folder).any(|case| is_case(&case))
}

/// Whether a folder has the models of the syntactic suite, in it or just below it.
pub(crate) fn holds_syntactic_cases(folder: &Path) -> bool {
    let is_model =
        |name: &str| name.ends_with(".xml") && (name.contains("-pass-") || name.contains("-fail-"));
    let mut entries = walkdir::WalkDir::new(folder).max_depth(2).into_iter().flatten();
    entries.any(|entry| entry.file_name().to_str().is_some_and(is_model))
}

fn case_name(folder: &Path) -> Option<&str> {
    folder.file_name()?.to_str().filter(|name| Simulation::is_case_name(name))
}

fn is_case(folder: &Path) -> bool {
    let has = |name, suffix| folder.join(format!("{name}-{suffix}")).exists();
    case_name(folder).is_some_and(|name| {
        ["settings.txt", "model.m", "results.csv"].iter().any(|suffix| has(name, suffix))
    })
}

fn numbered(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()))
        .map(|entry| entry.path())
        .filter(|path| case_name(path).is_some())
}

/// `tags_of_suites` is `None` if no suite file has cases.
pub(crate) fn compile(
    sources: &[Source],
    tags_of_suites: Option<&[String]>,
    context: &Context,
) -> io::Result<Vec<Unit>> {
    let selection = &context.options.sbml;
    let Some(first) = sources.first() else {
        if !selection.numbers.is_empty() || selection.level.is_some() {
            return Err(usage(
                "--cases and --level select SBML cases, but no path is a folder of them".into(),
            ));
        }
        let complaint = tags_of_suites.and_then(|tags| selection.tags.complaint(tags.iter()));
        return complaint.map_or(Ok(Vec::new()), |complaint| Err(usage(complaint)));
    };
    let open = |source: &Source| -> Vec<CaseFolder> {
        let project = context.files.project(&source.real);
        let mut folders: Vec<_> = if is_case(&source.real) {
            vec![source.real.clone()]
        } else {
            numbered(&source.real).collect()
        };
        folders.sort();
        folders.par_iter().map(|folder| CaseFolder::open(folder, source, &project)).collect()
    };
    let opened: Vec<_> = sources.iter().map(open).collect();
    let findings = selection.unmatched(
        &opened.iter().flatten().collect::<Vec<_>>(),
        tags_of_suites,
        &portable(&first.path),
    );
    let mut units = vec![Unit { findings, ..Unit::default() }];
    for (source, mut folders) in sources.iter().zip(opened) {
        if folders.iter().any(CaseFolder::has_results) {
            folders.iter_mut().for_each(CaseFolder::require_results);
        }
        let selected = folders.into_par_iter().filter(|folder| selection.admits(folder));
        let compiled: Vec<_> =
            selected.map(|folder| (folder.name.clone(), folder.compile(context))).collect();
        let (mut unit, mut body, mut names) = (Unit::default(), Body::default(), Vec::new());
        for (name, result) in compiled {
            match result {
                Ok((case, action)) => {
                    names.push(name);
                    body.cases.push(case);
                    body.actions.extend(action);
                }
                Err(findings) => unit.findings.extend(findings),
            }
        }
        unit.suite = (!names.is_empty()).then(|| context.pack(source, names, &body, None));
        units.push(unit);
    }
    Ok(units)
}
