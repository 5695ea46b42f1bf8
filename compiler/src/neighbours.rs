//! The suites of a project that a run leaves out. Its references may be their files too.

use crate::discover::{self, Source};
use crate::files::{Files, Project};
use crate::format::keys;
use crate::{Compiled, Context, Options, References, spec, suite, yaml};
use plan::disk::{folder_of, portable};
use plan::glob::is_hidden;
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// Real paths.
#[derive(Default)]
pub struct UsedElsewhere {
    pub inputs: BTreeSet<PathBuf>,
    pub references: BTreeSet<PathBuf>,
}

/// A suite with mistakes counts as far as it can be read.
pub fn used_elsewhere(options: &Options, compiled: &Compiled) -> io::Result<UsedElsewhere> {
    let in_run: BTreeSet<_> = compiled.names.iter().map(|(real, _)| real.as_path()).collect();
    let folders: BTreeSet<_> = in_run.iter().map(|real| folder_of(real)).collect();
    let roots: BTreeSet<_> =
        folders.into_iter().flat_map(|folder| Project::around(folder, &[]).roots).collect();
    let others: BTreeSet<_> = roots.iter().flat_map(|root| yaml_files(root)).collect();
    let source = |path: PathBuf| {
        let real = path.canonicalize().ok().filter(|real| !in_run.contains(&**real))?;
        Some(Source { name: portable(&path), path, real, named: false })
    };

    let options = Options { references: References::ToBeWritten, ..options.clone() };
    let context = Context {
        options: &options,
        files: Files::new(&options, None)?,
        specs: spec::Library::load(&Options::default(), &[])?,
        budget: Default::default(),
    };
    let units = others.into_par_iter().filter_map(source).map(|it| suite::compile(&it, &context));
    let references = units.flat_map_iter(|unit| unit.references).map(|it| it.real_path).collect();
    Ok(UsedElsewhere { inputs: context.files.inputs(), references })
}

/// A folder that cannot be listed is no reason to refuse a run that does not need it.
fn yaml_files(root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(root).into_iter().filter_entry(|entry| !is_hidden(entry));
    entries.flatten().map(walkdir::DirEntry::into_path).filter(|path| discover::is_yaml(path))
}

/// Whether a file is a suite beyond doubt, and so no part of an application.
pub fn is_suite_file(path: &Path) -> bool {
    let has_keys = |root: yaml::Node| {
        [keys::APPLICATION_SLUG, keys::TEST_CASES].iter().all(|key| root.get(key).is_some())
    };
    discover::is_yaml(path)
        && yaml::read_text(path).is_ok_and(|text| yaml::parse(&text).is_ok_and(has_keys))
}
