//! Turns suite YAML and SBML case folders into findings and a plan.

mod ast;
mod budget;
mod checks;
mod discover;
mod files;
mod format;
mod lower;
mod mistake;
mod neighbours;
mod parse;
pub mod rules;
pub mod sbml;
mod schema;
pub mod spec;
mod starter;
mod suite;
pub mod yaml;

pub use discover::CONFIGURATION_NAMES;
pub use neighbours::{UsedElsewhere, is_suite_file, used_elsewhere};
pub use schema::schema;
pub use starter::{PLACEHOLDER, Sample, starter_suite};

use files::Files;
use plan::file::Spool;
use plan::finding::{Finding, Severity};
use plan::glob::FileGlob;
use plan::{Body, Suite, System};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;

#[derive(Debug, Default, Clone)]
pub struct Options {
    /// Files and folders. If empty, the usual folders are tried.
    pub paths: Vec<PathBuf>,
    /// Spec files or folders, one of which must describe each application.
    pub specs: Vec<PathBuf>,
    pub configured_specs: Vec<PathBuf>,
    pub allowed_paths: Vec<PathBuf>,
    pub variables: BTreeMap<String, String>,
    pub sbml: sbml::Selection,
    /// The tags of `sbml` are then left for the executor to apply to the cases of suites. It must
    /// know of all cases that share a reference.
    pub keeps_unselected_cases: bool,
    pub references: References,
    /// By slug. They replace those that the suites name.
    pub versions: BTreeMap<String, String>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum References {
    #[default]
    Required,
    /// That is then an error of the case alone, if it is run.
    MayBeMissing,
    ToBeWritten,
}

pub struct Compiled {
    pub findings: Vec<Finding>,
    /// Complete only if no finding is an error.
    pub suites: Vec<Suite>,
    /// The real path of each file or folder that may be a suite, with its name in the plan.
    pub names: Vec<(PathBuf, String)>,
    pub references: Vec<Reference>,
    /// The real path of every file that went into the plan as anything but a reference.
    pub inputs: BTreeSet<PathBuf>,
    /// The real paths of the configurations that lie among the suites or above them.
    pub configurations: BTreeSet<PathBuf>,
    /// Whatever could change the result if it were saved.
    pub watched: Vec<FileGlob>,
    /// Each application with a spec, and its commands that no case runs.
    pub uncovered: Vec<(System, Vec<String>)>,
    /// The slugs of the applications without one.
    pub unchecked: BTreeSet<String>,
}

/// The reference file of one check.
#[derive(Debug, Clone)]
pub struct Reference {
    pub suite: String,
    pub case: usize,
    pub check: usize,
    pub real_path: PathBuf,
}

/// What one suite file or SBML folder adds to the whole.
#[derive(Default)]
struct Unit {
    findings: Vec<Finding>,
    suite: Option<Suite>,
    references: Vec<Reference>,
    commands: BTreeSet<(System, String)>,
    variables: Vec<String>,
    globs: Vec<FileGlob>,
    /// Of a suite file, whether or not they are selected.
    has_cases: bool,
    tags: BTreeSet<String>,
}

struct Context<'a> {
    options: &'a Options,
    files: Files<'a>,
    specs: spec::Library,
    budget: budget::Budget,
}

/// Mistakes in the sources are findings. An error is about the command line or the machine.
/// Without a spool it only validates.
pub fn compile(options: &Options, spool: Option<&Spool>) -> io::Result<Compiled> {
    let found = discover::discover(&options.paths)?;
    let specs = spec::Library::load(options, &found.yaml)?;
    let context =
        Context { options, files: Files::new(options, spool)?, specs, budget: Default::default() };
    let mut units: Vec<Unit> =
        found.yaml.par_iter().with_max_len(1).map(|file| suite::compile(file, &context)).collect();
    let tags_of_suites = units
        .iter()
        .any(|unit| unit.has_cases)
        .then(|| units.iter().flat_map(|unit| unit.tags.clone()).collect::<Vec<_>>());
    units.extend(sbml::compile(&found.sbml, tags_of_suites.as_deref(), &context)?);

    let mut compiled = Compiled {
        findings: context.specs.findings(),
        suites: Vec::new(),
        names: found
            .yaml
            .iter()
            .chain(&found.sbml)
            .map(|source| (source.real.clone(), source.name.clone()))
            .collect(),
        references: Vec::new(),
        inputs: found.yaml.iter().map(|file| file.real.clone()).collect(),
        configurations: found.configurations,
        watched: found.watched,
        uncovered: Vec::new(),
        unchecked: BTreeSet::new(),
    };
    let (mut commands, mut variables) = (BTreeSet::new(), Vec::new());
    for unit in units {
        compiled.findings.extend(unit.findings);
        compiled.suites.extend(unit.suite);
        compiled.references.extend(unit.references);
        compiled.watched.extend(unit.globs);
        commands.extend(unit.commands);
        variables.extend(unit.variables);
    }
    compiled.unchecked = context.specs.unchecked(&commands);
    compiled.uncovered = context.specs.uncovered(&commands);
    compiled.watched.extend(context.specs.paths().map(FileGlob::all_of));
    context.files.finish(&mut compiled)?;
    compiled.inputs.extend(context.specs.paths().filter_map(|path| path.canonicalize().ok()));
    if compiled.count(Severity::Error) == 0 {
        if compiled.suites.is_empty() && tags_of_suites.is_some() {
            return Err(usage(
                "no case passes both `--tag` and `--exclude-tag`; widen one of them".into(),
            ));
        } else if compiled.suites.is_empty() {
            let folders = options
                .paths
                .iter()
                .flat_map(|path| std::fs::read_dir(path).into_iter().flatten().flatten());
            let help = match folders.map(|entry| entry.path()).filter(|folder| sbml::holds_cases(folder)).min() {
                Some(folder) => format!("for SBML cases, name their own folder, such as {}", folder.display()),
                None if options.paths.iter().any(|path| sbml::holds_syntactic_cases(path)) => "syntactic SBML cases are unsupported, since no simulator runs them".into(),
                None => "a suite is a .yaml file with `test_cases`, or a folder of SBML cases named NNNNN".into(),
            };
            return Err(usage(format!("no test case found in {}; {help}", found.searched)));
        }
        let slugs = || commands.iter().filter_map(|(system, _)| Some(system.application()?.0));
        if let Some(slug) = options.versions.keys().find(|slug| slugs().all(|used| used != *slug)) {
            let help = plan::text::suggestion(slug, slugs(), "they use");
            return Err(usage(format!(
                "--application-version {slug}: no case uses that application; {help}"
            )));
        }
        if let Some(name) = options.variables.keys().find(|name| !variables.contains(name)) {
            let help =
                plan::text::suggestion(name, variables.iter().map(String::as_str), "they declare");
            return Err(usage(format!("--var {name}: no suite declares it under `env`; {help}")));
        }
    }
    Ok(compiled)
}

impl Compiled {
    /// Whether a suite names the file at this real path, or is that file.
    pub fn reads(&self, real: &std::path::Path) -> bool {
        self.inputs.contains(real)
            || self.references.iter().any(|reference| reference.real_path == real)
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}

impl Context<'_> {
    fn pack(
        &self,
        origin: &discover::Source,
        case_names: Vec<String>,
        body: &Body,
        source: Option<&str>,
    ) -> Suite {
        let systems: BTreeSet<_> = body.actions.iter().map(|action| &action.system).collect();
        Suite {
            path: origin.name.clone(),
            repository_path: plan::disk::repository_path(&origin.real)
                .filter(|path| *path != origin.name),
            case_names,
            systems: systems.into_iter().cloned().collect(),
            body: self.files.store(&plan::format::v2::encode(body)),
            source: source.map(|text| self.files.store(text.as_bytes())),
        }
    }
}

fn usage(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, message)
}
