//! One `NNNNN` folder.

use super::{fields, settings};
use crate::Context;
use crate::discover::Source;
use crate::files::{Project, cause};
use crate::rules::{forbidden_path, sbml_case::RULE};
use crate::yaml::decode;
use plan::disk::{is_plain_name, portable};
use plan::finding::{Finding, Span};
use plan::{Action, Assertion, Call, Case, Check, Run, SbmlCheck, SbmlMethod, Simulation, Work};
use std::path::{Path, PathBuf};

/// Results, and the plots, pages and archives that hold them. A simulator is not shown these.
const WITHHELD: [&str; 11] =
    ["csv", "xls", "xlsx", "omex", "html", "htm", "png", "jpg", "jpeg", "svg", "pdf"];

pub struct CaseFolder {
    pub name: String,
    pub tags: Vec<String>,
    description: Option<String>,
    folder: PathBuf,
    /// The folder, as findings show it.
    shown: PathBuf,
    files: Vec<String>,
    header: Option<Vec<u8>>,
    findings: Vec<Finding>,
}

impl CaseFolder {
    /// Reads only what selecting it takes.
    pub fn open(folder: &Path, source: &Source, project: &Project) -> Self {
        let name = super::case_name(folder).unwrap_or_default().to_owned();
        let shown =
            if folder == source.real { source.path.clone() } else { source.path.join(&name) };
        let mut case = CaseFolder {
            name,
            tags: Vec::new(),
            description: None,
            folder: folder.into(),
            shown,
            files: Vec::new(),
            header: None,
            findings: Vec::new(),
        };
        let is_linked = folder.is_symlink();
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            let (Ok(file), Ok(kind)) = (entry.file_name().into_string(), entry.file_type()) else {
                continue;
            };
            if kind.is_dir() || file.starts_with('.') || !is_plain_name(&file) {
                continue;
            }
            if (is_linked || kind.is_symlink())
                && let Ok(Err(refusal)) =
                    entry.path().canonicalize().map(|real| project.admits(&real))
            {
                case.findings.push(forbidden_path::RULE.in_file(
                    &case.shown(&file),
                    forbidden_path::message(&file, refusal),
                    forbidden_path::help(refusal),
                ));
            }
            case.files.push(file);
        }
        let header = case.own("model.m");
        if case.findings.is_empty() && case.files.contains(&header) {
            match case.read(&header) {
                Ok(bytes) => {
                    let fields::Header { tags, description } = fields::header(&decode(&bytes).text);
                    (case.tags, case.description, case.header) = (tags, description, Some(bytes));
                }
                Err(findings) => case.findings = findings,
            }
        }
        case
    }

    pub fn number(&self) -> u32 {
        self.name.parse().unwrap_or_default()
    }

    pub fn has_results(&self) -> bool {
        self.files.contains(&self.own("results.csv"))
    }

    /// For cases beside others that have their results, as none of the online suite does.
    pub fn require_results(&mut self) {
        if !self.has_results() {
            let problem = format!("lacks {}, which the other cases have", self.own("results.csv"));
            self.findings.extend(self.finding(
                "",
                &problem,
                "restore the file from the SBML Test Suite, or remove the case",
            ));
        }
    }

    pub fn compile(self, context: &Context) -> Result<(Case, Option<Action>), Vec<Finding>> {
        if !self.findings.is_empty() {
            return Err(self.findings);
        }
        let (work, action) = self.work(context)?;
        Ok((
            Case {
                notes: plan::Notes::shared(self.description, Vec::new()),
                tags: self.tags,
                known_failure: None,
                work,
            },
            action,
        ))
    }

    fn work(&self, context: &Context) -> Result<(Work, Option<Action>), Vec<Finding>> {
        let settings_name = self.own("settings.txt");
        let settings_bytes = self.read(&settings_name)?;
        let settings = settings::parse(&decode(&settings_bytes).text, &self.shown(&settings_name))?;
        let (level, version) = match (context.options.sbml.level, self.levels().max()) {
            (_, None) => {
                return Err(self.finding(
                    "",
                    "has no model",
                    &format!("add {}", self.own("sbml-l3v2.xml")),
                ));
            }
            (Some(level), _) if self.levels().all(|other| other != level) => {
                return Ok((
                    Work::Skip(format!("not compared: no model at level {}.{}", level.0, level.1)),
                    None,
                ));
            }
            (chosen, Some(highest)) => chosen.unwrap_or(highest),
        };
        let stochastic = matches!(settings.method, SbmlMethod::Stochastic { .. });
        let has_deviation = |column: &String| {
            column
                .strip_suffix("-mean")
                .is_none_or(|name| settings.columns.contains(&format!("{name}-sd")))
        };
        if stochastic && !settings.columns.iter().all(has_deviation) {
            return Ok((
                Work::Skip(
                    "cannot be scored: its expected results give no standard deviation".into(),
                ),
                None,
            ));
        }

        let mut files = Vec::new();
        let is_withheld = |file: &str| {
            file.rsplit_once('.')
                .is_some_and(|(_, extension)| WITHHELD.contains(&&*extension.to_lowercase()))
        };
        for file in self.files.iter().filter(|file| !is_withheld(file)) {
            let digest = match &self.header {
                _ if *file == settings_name => context.files.store(&settings_bytes),
                Some(header) if *file == self.own("model.m") => context.files.store(header),
                _ => context.files.store(&self.read(file)?),
            };
            files.push((file.clone(), digest));
        }
        let results = self.own("results.csv");
        let content = self.has_results().then(|| self.read(&results)).transpose()?;
        let expected = content.as_ref().map(|content| context.files.store(content));
        // Published wrappers take the names of their columns from it.
        files.push((results, context.files.store(&first_row(content.as_deref(), &settings))));
        let action = Simulation { case: &self.name, level, version, stochastic }.action(files);
        let assertion = Assertion::Sbml(SbmlCheck {
            expected,
            variables: settings.columns,
            method: settings.method,
        });
        let call = Call {
            action: action.digest(),
            timeout: Call::DEFAULT_TIMEOUT,
            cache: !plan::tag_matches("RandomEventExecution", &self.tags),
        };
        let checks =
            vec![Check { span: Span::default(), focus: Span::default(), assertion }.into()];
        Ok((
            Work::Run(Run { steps: Vec::new(), call, checks, follow_ups: Vec::new() }),
            Some(action),
        ))
    }

    /// From the files that are there, since a header may list levels that are not.
    fn levels(&self) -> impl Iterator<Item = (i64, i64)> {
        self.files.iter().filter_map(|file| {
            let (level, version) = file
                .strip_prefix(&self.name)?
                .strip_prefix("-sbml-l")?
                .strip_suffix(".xml")?
                .split_once('v')?;
            level.parse().ok().zip(version.parse().ok())
        })
    }

    fn own(&self, suffix: &str) -> String {
        format!("{}-{suffix}", self.name)
    }

    fn shown(&self, file: &str) -> String {
        portable(&self.shown.join(file))
    }

    fn read(&self, file: &str) -> Result<Vec<u8>, Vec<Finding>> {
        let unreadable = |error| {
            self.finding(
                file,
                &format!("needs {file}, but {}", cause(&error)),
                "restore the file from the SBML Test Suite",
            )
        };
        plan::disk::read(&self.folder.join(file)).map_err(unreadable)
    }

    fn finding(&self, file: &str, problem: &str, help: &str) -> Vec<Finding> {
        vec![RULE.in_file(&self.shown(file), format!("the case {} {problem}", self.name), help)]
    }
}

/// The header of the expected results, and never a row of their numbers.
fn first_row(results: Option<&[u8]>, settings: &settings::Settings) -> Vec<u8> {
    let line = results.and_then(|results| str::from_utf8(results).ok()?.split(['\r', '\n']).next());
    let is_header = |line: &&str| settings.columns.iter().all(|column| line.contains(column));
    let header = line.filter(is_header).map(String::from).unwrap_or_else(|| {
        let time = (!matches!(settings.method, SbmlMethod::FluxBalance { .. })).then_some("time");
        time.into_iter()
            .chain(settings.columns.iter().map(String::as_str))
            .collect::<Vec<_>>()
            .join(",")
    });
    (header + "\n").into_bytes()
}
