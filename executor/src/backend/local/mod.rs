//! Runs an application's commands on this machine from its spec, the way its container would.

mod bridge;
mod shell;

use super::{Backend, Candidate, Job, named_files};
use crate::outcome::{Completed, Trouble};
use crate::process::worker::Workers;
use crate::process::{Launcher, platform};
use crate::settings::{Fingerprint, LocalApplication};
use bridge::Bridge;
use plan::disk::folder_of;
use plan::spec::{Command, Dtype, Implementation, Spec};
use plan::{Arguments, Value};
use serde_json::{Map, Value as Json};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use tempfile::TempDir;

/// Part of the identity. Raise it when a change here or in the bridge could change a result.
const REVISION: u32 = 1;

struct Local {
    application: LocalApplication,
    launcher: Launcher,
    workers: Workers,
    /// Links to all that lies beside the spec. A container makes its work folders there, so
    /// patterns say `../script.sh`, but we must not write among the user's sources.
    mirror: OnceLock<Result<TempDir, String>>,
}

pub(super) fn site(
    application: &LocalApplication,
    (slug, version): (&str, &str),
    fingerprint: Option<&Fingerprint>,
    launcher: Launcher,
) -> Result<Candidate, String> {
    let spec = &application.spec;
    if (spec.slug.as_str(), spec.version.as_str()) != (slug, version) {
        let path = application.spec_path.display();
        return Err(format!(
            "{path} describes {} {}, not {slug} {version}; correct the suite or the configured `spec`",
            spec.slug, spec.version
        ));
    }
    let local = Local {
        application: application.clone(),
        launcher,
        workers: Workers::default(),
        mirror: OnceLock::new(),
    };
    let constant = (REVISION, spec, &application.python.words);
    let section = format!("applications: {slug}:");
    Ok(Candidate::fingerprinted(
        Arc::new(local),
        &constant,
        fingerprint,
        implied_files(application),
        &section,
    ))
}

/// The spec, the files that its patterns name, and the modules that it imports.
pub fn implied_files(application: &LocalApplication) -> Vec<PathBuf> {
    let folder = folder_of(&application.spec_path);
    let mut files = vec![application.spec_path.clone()];
    for command in &application.spec.commands {
        match &command.implementation {
            Implementation::Cli { pieces } => {
                let words = shell::words(pieces);
                let paths = words.iter().map(|word| word.strip_prefix("../").unwrap_or(word));
                files.extend(named_files(paths, folder));
                let programs = words.iter().filter(|word| !word.contains('/'));
                files.extend(programs.filter_map(|program| which::which_global(program).ok()));
            }
            Implementation::Python { module, .. } => {
                let path = module.replace('.', "/");
                files.extend(named_files(
                    [format!("{path}.py").as_str(), &format!("{path}/__init__.py")],
                    folder,
                ));
            }
            Implementation::Interactive | Implementation::Hidden => {}
        }
    }
    let mut seen = foldhash::HashSet::default();
    files.retain(|path| seen.insert(path.clone()));
    files
}

/// One call, in its own folder.
struct Call<'a> {
    job: &'a Job<'a>,
    command: &'a Command,
    folder: &'a Path,
    /// As the container passes them: converted to their dtypes, with files as paths.
    arguments: Map<String, Json>,
}

impl Backend for Local {
    fn interface(&self) -> Option<&Spec> {
        Some(&self.application.spec)
    }

    fn run(&self, job: &Job) -> Result<Completed, Trouble> {
        let (command, bound) = self.application.spec.bind(job.action).map_err(Trouble::Error)?;
        let work = tempfile::Builder::new().prefix("work-").tempdir_in(self.mirror()?)?;
        job.stage(work.path())?;
        let mut call = Call {
            job,
            command,
            folder: work.path(),
            arguments: arguments(command, bound, work.path()),
        };
        let is_python = matches!(command.implementation, Implementation::Python { .. });
        if !is_python && !call.converts() {
            return self.execute(&mut call, None);
        }
        let start = || bridge::command(&self.application, &self.launcher, self.mirror()?);
        self.workers
            .with(job.revision, start, |worker| self.execute(&mut call, Some(Bridge(worker))))
    }

    fn close(&self) -> Vec<String> {
        self.workers.close();
        if let Some(Ok(mirror)) = self.mirror.get() {
            // Whatever cannot be removed is in the system's temporary folder.
            let _ = std::fs::remove_dir_all(mirror.path());
        }
        Vec::new()
    }
}

impl Local {
    fn execute(&self, call: &mut Call, mut bridge: Option<Bridge>) -> Result<Completed, Trouble> {
        bridge.as_mut().map_or(Ok(()), |bridge| bridge.load(call))?;
        let deadline = call.job.start();
        let stored = call.arguments.clone();
        let mut warnings = bridge
            .as_mut()
            .map_or(Ok(Vec::new()), |bridge| bridge.convert_inputs(call, deadline))?;
        let (mut completed, returned) = match (&call.command.implementation, &mut bridge) {
            (Implementation::Cli { pieces }, _) => {
                (shell::run(pieces, call, &self.launcher, deadline)?, None)
            }
            (Implementation::Python { module, function }, Some(bridge)) => {
                bridge.call(module, function, call, deadline)?
            }
            _ => {
                return Err(Trouble::Error(format!(
                    "`{}` cannot run on this machine",
                    call.command.name
                )));
            }
        };
        if let Some(path) = returned.as_ref().filter(|path| !path.is_file()) {
            completed.fail(format!(
                "it returned `{}`, which is not a file",
                path.strip_prefix(call.folder).unwrap_or(path).display()
            ));
        }
        if completed.succeeded() {
            let main = returned.or_else(|| call.declared_main().filter(|path| path.is_file()));
            let merged = match (&main, &mut bridge) {
                (Some(main), Some(bridge)) => {
                    bridge.merge_output(call, main, &stored, deadline, &mut warnings)?
                }
                _ => None,
            };
            call.collect(main, merged, &mut completed)?;
        }
        completed.outcome.warnings = warnings;
        Ok(completed)
    }

    fn mirror(&self) -> Result<&Path, Trouble> {
        let make = || {
            let mirror = tempfile::Builder::new().prefix("qcrbox-suite-").tempdir()?;
            for entry in std::fs::read_dir(folder_of(&self.application.spec_path))? {
                let entry = entry?;
                platform::link(&entry.path(), &mirror.path().join(entry.file_name()))?;
            }
            Ok(mirror)
        };
        let made = self.mirror.get_or_init(|| {
            make().map_err(|error: std::io::Error| format!("cannot make a work folder: {error}"))
        });
        made.as_ref().map(TempDir::path).map_err(|cause| Trouble::Unavailable(cause.clone()))
    }
}

fn arguments(command: &Command, bound: Arguments, folder: &Path) -> Map<String, Json> {
    let convert = |dtype, value| match (dtype, value) {
        (_, Value::File { filename, .. }) => Json::from(folder.join(filename).to_string_lossy()),
        (Dtype::Int, Value::Float(number)) => (number as i64).into(),
        (Dtype::Int, Value::Str(text)) => text.parse::<i64>().ok().into(),
        (Dtype::Float, Value::Int(number)) => (number as f64).into(),
        (Dtype::Float, Value::Str(text)) => text.parse::<f64>().ok().into(),
        (Dtype::Str | Dtype::OutputName, value) => shell::as_python_prints(&value.to_json()).into(),
        (_, value) => value.to_json(),
    };
    let given = command
        .parameters
        .iter()
        .zip(bound)
        .map(|(parameter, (name, value))| (name, convert(parameter.dtype, value)));
    given
        .chain(
            command
                .outputs
                .iter()
                .map(|output| (output.name.clone(), output.filename.as_str().into())),
        )
        .collect()
}

impl Call<'_> {
    /// Whether the spec lists CIF entries that QCrBoxTools has to act on.
    fn converts(&self) -> bool {
        let inputs =
            || self.command.parameters.iter().filter(|parameter| parameter.dtype == Dtype::Cif);
        inputs().any(|input| input.converted) || self.merge_keys().is_some()
    }

    /// The first CIF input, and the parameter or output whose entry lists govern the merge into it.
    fn merge_keys(&self) -> Option<(&str, &str)> {
        let Command { parameters, outputs, .. } = self.command;
        let input = parameters.iter().find(|parameter| parameter.dtype == Dtype::Cif)?;
        let name = self.command.main_output_name().unwrap_or(&input.name);
        let is_listed = outputs.iter().any(|output| output.name == name && output.converted)
            || parameters.iter().any(|parameter| parameter.name == name && parameter.converted);
        is_listed.then_some((&input.name, name))
    }

    fn declared_main(&self) -> Option<PathBuf> {
        Some(self.folder.join(self.arguments.get(self.command.main_output_name()?)?.as_str()?))
            .filter(|path| {
                path.strip_prefix(self.folder)
                    .is_ok_and(|inside| inside.iter().all(|part| part != ".."))
            })
    }

    fn collect(
        &self,
        main: Option<PathBuf>,
        merged: Option<PathBuf>,
        completed: &mut Completed,
    ) -> Result<(), Trouble> {
        let read = |path: &Path| {
            plan::disk::read(path).map_err(|error| {
                Trouble::Error(format!("cannot read the output {}: {error}", path.display()))
            })
        };
        if let Some(main) = main {
            let filename = main.file_name().unwrap_or_default().to_string_lossy();
            completed.add_output(
                self.command.main_output_name().unwrap_or(&filename),
                &filename,
                true,
                read(merged.as_ref().unwrap_or(&main))?,
            );
        }
        for artifact in self.command.outputs.iter().filter(|output| !output.main) {
            let path = self.folder.join(&artifact.filename);
            if path.is_file() {
                completed.add_output(&artifact.name, &artifact.filename, false, read(&path)?);
            } else if artifact.required {
                completed
                    .fail(format!("it did not write its required output `{}`", artifact.filename));
                break;
            }
        }
        Ok(())
    }
}
