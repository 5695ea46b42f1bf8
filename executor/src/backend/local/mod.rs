//! Runs an application's commands on this machine from its spec, the way its container would.

mod slot;
mod stand_ins;
mod workspace;

use super::command::{self, Call, REVISION, Runner};
use super::observation::Observation;
use super::target::named_files;
use super::{Backend, Fingerprint, Job, NoTarget, RunError, Target};
use crate::outcome::{Produced, Remarks};
use crate::process::{CommandLine, Launcher, Trace};
use plan::Digest;
use plan::disk::folder_of;
use plan::spec::{Implementation, Spec};
use plan::sync::lock;
use slot::{Purpose, Slot, SlotSite};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use workspace::Sources;

/// A bridge can hold hundreds of megabytes, and there may be one for each module.
const IDLE_SLOTS: usize = 8;

#[derive(Clone)]
pub struct LocalApplication {
    pub spec: Spec,
    /// Absolute.
    pub spec_path: PathBuf,
    pub python: CommandLine,
}

struct Local {
    application: LocalApplication,
    launcher: Launcher,
    sources: Sources,
    /// The one that was used last comes last.
    idle: Mutex<Vec<Slot>>,
    /// We wanted to unify an input, and found that QCrBoxTools is not installed. With the
    /// traces of looking for it, on which each such case depends.
    lacks_tools: OnceLock<Vec<Arc<Trace>>>,
    runner: Runner,
    observation: Observation,
}

pub(super) fn target(
    application: &LocalApplication,
    slug: &str,
    version: &str,
    fingerprint: Option<&Fingerprint>,
    launcher: &Launcher,
) -> Result<Target, NoTarget> {
    let LocalApplication { spec, spec_path, python } = application;
    if (spec.slug.as_str(), spec.version.as_str()) != (slug, version) {
        return Err(NoTarget(format!(
            "{} describes {} {}, not {slug} {version}; correct the suite or the configured `spec`",
            spec_path.display(),
            spec.slug,
            spec.version
        )));
    }
    let local = Local {
        application: application.clone(),
        launcher: launcher.clone(),
        sources: Sources::new(folder_of(spec_path)),
        idle: Mutex::default(),
        lacks_tools: OnceLock::new(),
        runner: Runner::new(spec),
        observation: Observation::default(),
    };
    let commands = plan::spec::digest(spec);
    let words = python.words.iter().map(String::as_bytes);
    // Without Python, inputs are not unified.
    let has_python = [u8::from(python.find_program().is_ok())];
    let interface =
        Digest::of_parts([REVISION.as_bytes(), &commands.0, &has_python].into_iter().chain(words));
    let section = format!("applications: {slug}:");
    Ok(Target::local(
        Arc::new(local),
        interface,
        fingerprint,
        || application.implied_files(),
        &section,
    ))
}

impl LocalApplication {
    /// The spec, the files that its patterns name, the modules that it imports, and Python.
    pub(super) fn implied_files(&self) -> Vec<PathBuf> {
        let folder = folder_of(&self.spec_path);
        let mut files = vec![self.spec_path.clone()];
        for command in &self.spec.commands {
            match &command.implementation {
                Implementation::Cli { pieces } => {
                    let words = command::words(pieces);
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
        if self
            .spec
            .commands
            .iter()
            .any(|command| matches!(command.implementation, Implementation::Python { .. }))
        {
            files.extend(self.python.find_program());
        }
        let mut seen = foldhash::HashSet::default();
        files.retain(|path| seen.insert(path.clone()));
        files
    }
}

impl Backend for Local {
    fn interface(&self) -> Option<&Spec> {
        Some(&self.application.spec)
    }

    fn run(&self, job: &Job) -> Result<Produced, RunError> {
        self.observation.run(job, |is_observed| self.attempt(job, is_observed))
    }

    fn can_debug(&self) -> bool {
        true
    }

    fn release(&self) {
        let idle = std::mem::take(&mut *lock(&self.idle));
        drop(idle);
    }

    fn close(&self) -> Remarks {
        self.release();
        Remarks {
            notes: Vec::from_iter(self.runner.note(&self.application.spec.slug)),
            warnings: Vec::new(),
        }
    }
}

impl Local {
    fn attempt(&self, job: &Job, is_observed: bool) -> Result<Produced, RunError> {
        let (command, bound) = self.application.spec.bind(job.action)?;
        let module = match &command.implementation {
            Implementation::Python { module, .. } if is_observed => Some(module.clone()),
            Implementation::Python { .. }
            | Implementation::Cli { .. }
            | Implementation::Interactive
            | Implementation::Hidden => None,
        };
        let purpose = Purpose { revision: job.revision, is_observed, module };
        let mut slot = match job.foreground {
            // Only a supervisor can mount an overlay.
            Some(_) => Slot::new(self.sources.workspace(true)?, purpose),
            None => self.take_slot(purpose)?,
        };
        let work = slot.workspace.work_folder();
        job.stage(work)?;
        let call = Call::new(command, bound, work, work);
        let produced =
            self.runner.run(call, &mut SlotSite { slot: &mut slot, local: self, job }, job)?;
        if let Some(folder) = job.foreground {
            slot.workspace.copy_work_folder(folder)?;
        }
        if slot.finish(job)? {
            lock(&self.idle).push(slot);
        }
        Ok(produced)
    }

    fn take_slot(&self, purpose: Purpose) -> Result<Slot, RunError> {
        let mut idle = lock(&self.idle);
        if let Some(index) = idle.iter().rposition(|slot| slot.purpose == purpose) {
            return Ok(idle.remove(index));
        }
        let _oldest = (idle.len() >= IDLE_SLOTS).then(|| idle.remove(0));
        drop(idle);
        // Set-uid does not work where an overlay has been mounted without root.
        Ok(Slot::new(self.sources.workspace(self.observation.has_been_given_up())?, purpose))
    }
}
