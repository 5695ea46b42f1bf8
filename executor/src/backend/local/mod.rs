//! Runs an application's commands on this machine from its spec, the way its container would.

mod bridge;
mod call;
mod conversions;
mod shell;
mod workspace;

use super::observation::Observation;
use super::target::named_files;
use super::{Backend, Fingerprint, Job, NoTarget, RunError, Target};
use crate::outcome::{Ending, Produced, Remarks};
use crate::process::{CommandLine, Deadline, Doubt, Launcher, Trace};
use bridge::{Bridge, BridgeError, Needs, Tools};
use call::Call;
use plan::Digest;
use plan::disk::folder_of;
use plan::spec::{Implementation, Spec};
use plan::sync::lock;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use workspace::{Sources, Workspace};

/// Part of the identity. Raise it when a change here or in the bridge could change a result.
const REVISION: &str = "2";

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
    has_skipped_unifying: AtomicBool,
    observation: Observation,
}

/// What one job hands on to the next.
struct Slot {
    /// Dropped first, since it runs in the workspace.
    bridge: Option<Bridge>,
    workspace: Workspace,
    purpose: Purpose,
}

#[derive(PartialEq)]
struct Purpose {
    revision: Option<Digest>,
    is_observed: bool,
    /// A bridge that had imported another command's module too would depend on that.
    module: Option<String>,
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
        has_skipped_unifying: AtomicBool::new(false),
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

    fn release(&self) {
        let idle = std::mem::take(&mut *lock(&self.idle));
        drop(idle);
    }

    fn close(&self) -> Remarks {
        self.release();
        let mut remarks = Remarks::default();
        if self.has_skipped_unifying.load(Relaxed) {
            remarks.note(format!(
                "{} got its CIF inputs as they are. The latest QCrBox would unify them first, and so does a \
                 local run whose `python` has QCrBoxTools",
                self.application.spec.slug
            ));
        }
        remarks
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
        let mut slot = self.take_slot(Purpose { revision: job.revision, is_observed, module })?;
        job.stage(slot.workspace.work_folder())?;
        let mut call = Call::new(command, bound, slot.workspace.work_folder());
        let produced = match self.execute(&mut call, &mut slot, job) {
            Ok(produced) => produced,
            Err(BridgeError::Ended(produced)) => *produced,
            Err(BridgeError::Run(error)) => return Err(error),
        };
        self.put_back(slot, job)?;
        Ok(produced)
    }

    fn take_slot(&self, purpose: Purpose) -> Result<Slot, RunError> {
        let mut idle = lock(&self.idle);
        if let Some(index) = idle.iter().rposition(|slot| slot.purpose == purpose) {
            return Ok(idle.remove(index));
        }
        let _oldest = (idle.len() >= IDLE_SLOTS).then(|| idle.remove(0));
        drop(idle);
        Ok(Slot {
            bridge: None,
            workspace: self.sources.workspace(self.observation.has_been_given_up())?,
            purpose,
        })
    }

    /// Keeps only what holds no trace of the case.
    fn put_back(&self, mut slot: Slot, job: &Job) -> Result<(), RunError> {
        if let Some(bridge) = &mut slot.bridge {
            job.saw(bridge.traces(false, job.stop)?);
            let has_orphans = bridge.has_orphans(job.stop)?;
            job.saw(
                (has_orphans && slot.purpose.is_observed)
                    .then(|| Trace::doubtful(Doubt::Orphan).into()),
            );
            if has_orphans || !bridge.is_untouched() {
                slot.bridge = None;
            }
        }
        if slot.workspace.reset() {
            lock(&self.idle).push(slot);
        }
        Ok(())
    }

    fn execute(
        &self,
        call: &mut Call,
        slot: &mut Slot,
        job: &Job,
    ) -> Result<Produced, BridgeError> {
        let unifies = self.prepare_bridge(call, slot, job)?;
        let deadline = job.start();
        let uploaded = call.arguments.clone();
        let mut warnings = Vec::new();
        if let Some(bridge) = &mut slot.bridge {
            if unifies {
                conversions::unify_inputs(bridge, call, deadline)?;
            }
            warnings = conversions::convert_inputs(bridge, call, deadline)?;
        }
        let (mut produced, returned) = self.run_command(call, slot, deadline, job)?;
        if let Some(main) = call.main_output(returned, &mut produced) {
            let merged = match &mut slot.bridge {
                Some(bridge) => conversions::merge_output(
                    bridge,
                    call,
                    &main,
                    &uploaded,
                    deadline,
                    &mut warnings,
                )?,
                None => None,
            };
            call.collect_main(&main, merged.as_deref(), &mut produced)?;
        }
        call.collect_artifacts(&mut produced)?;
        produced.outcome.warnings = warnings;
        Ok(produced)
    }

    /// Starts Python and has it import what the call needs, if it needs any. Returns whether the
    /// inputs are to be unified.
    fn prepare_bridge(&self, call: &Call, slot: &mut Slot, job: &Job) -> Result<bool, BridgeError> {
        let wants_unified =
            self.application.spec.is_latest_generation() && call.cif_uploads().next().is_some();
        let is_essential = call.converts() || call.needs_python();
        let tools = match (call.converts(), wants_unified) {
            (true, _) => Tools::Required,
            (false, true) if is_essential || self.lacks_tools.get().is_none() => Tools::IfInstalled,
            (false, _) => Tools::Unneeded,
        };
        let has_python = || self.application.python.find_program().is_ok();
        let (mut has_tools, mut imports) = (false, Vec::new());
        if is_essential || tools == Tools::IfInstalled && has_python() {
            slot.bridge.take_if(|bridge| !bridge.is_usable());
            let bridge = match &mut slot.bridge {
                Some(bridge) => bridge,
                None => slot.bridge.insert(Bridge::start(
                    &self.application,
                    &self.launcher,
                    &slot.workspace,
                    slot.purpose.is_observed,
                )?),
            };
            has_tools =
                bridge.load(call.command, Needs { tools, unifies: wants_unified }, job.stop)?;
            imports = bridge
                .traces(true, job.stop)
                .map_err(|cancelled| BridgeError::Run(cancelled.into()))?;
        }
        if wants_unified && !has_tools {
            if !is_essential {
                job.saw(self.lacks_tools.get_or_init(|| imports).iter().cloned());
                slot.bridge = None;
            }
            self.has_skipped_unifying.store(true, Relaxed);
        }
        Ok(wants_unified && has_tools)
    }

    /// Also gives the path that a Python function returned.
    fn run_command(
        &self,
        call: &Call,
        slot: &mut Slot,
        deadline: Deadline,
        job: &Job,
    ) -> Result<(Produced, Option<PathBuf>), BridgeError> {
        match (&call.command.implementation, &mut slot.bridge) {
            (Implementation::Cli { pieces }, bridge) => {
                let texts = shell::texts(pieces, call, bridge.as_mut(), deadline)?;
                let line = shell::Line::new(pieces, texts);
                let is_observed = slot.purpose.is_observed;
                let (produced, trace) =
                    line.run(call, &self.launcher, &slot.workspace, deadline, is_observed)?;
                job.saw(is_observed.then(|| trace.into()));
                Ok((produced, None))
            }
            (Implementation::Python { module, function }, Some(bridge)) => {
                bridge.call(module, function, call, deadline)
            }
            (Implementation::Python { .. }, None)
            | (Implementation::Interactive | Implementation::Hidden, _) => Ok((
                Produced::new(Ending::NeverStarted("it cannot run on this machine".into())),
                None,
            )),
        }
    }
}
