//! A workspace, and the bridge that runs in it, as the site of one call after another.

use super::Local;
use super::workspace::{Mount, Workspace};
use crate::backend::command::{
    BRIDGE_SOURCE, Bridge, BridgeError, Call, Needs, Site, Tools, ending_of,
};
use crate::backend::{Job, RunError};
use crate::outcome::{Blob, ExitStatus, IoContext, Produced};
use crate::process::worker::{Capture, Worker};
use crate::process::{self, CommandLine, Deadline, Doubt, ProcessError, Program, Trace};
use plan::Digest;
use serde_json::{Value as Json, json};
use std::path::Path;

/// What one job hands on to the next.
pub struct Slot {
    /// Dropped first, since it runs in the mount and the workspace.
    bridge: Option<(Bridge, Option<Mount>)>,
    pub workspace: Workspace,
    pub purpose: Purpose,
}

#[derive(PartialEq)]
pub struct Purpose {
    pub revision: Option<Digest>,
    pub is_observed: bool,
    /// A bridge that had imported another command's module too would depend on that.
    pub module: Option<String>,
}

impl Slot {
    pub fn new(workspace: Workspace, purpose: Purpose) -> Self {
        Slot { bridge: None, workspace, purpose }
    }

    /// Returns whether it holds no trace of the case, so that another can have it.
    pub fn finish(&mut self, job: &Job) -> Result<bool, RunError> {
        if let Some((Bridge { worker, .. }, mount)) = &mut self.bridge {
            job.saw(worker.traces(false, job.stop)?);
            let has_orphans = worker.is_usable() && worker.has_orphans(job.stop)?;
            job.saw(
                (has_orphans && self.purpose.is_observed)
                    .then(|| Trace::doubtful(Doubt::Orphan).into()),
            );
            if has_orphans || !worker.is_usable() || !mount.as_ref().is_none_or(Mount::is_unchanged)
            {
                self.bridge = None;
            }
        }
        Ok(self.workspace.reset())
    }
}

pub(super) struct SlotSite<'a, 'j> {
    pub slot: &'a mut Slot,
    pub local: &'a Local,
    pub job: &'a Job<'j>,
}

impl SlotSite<'_, '_> {
    fn program(&self, line: &CommandLine) -> Result<(Program, Option<Mount>), ProcessError> {
        let mut program = self.local.launcher.program(line)?;
        if self.slot.purpose.is_observed {
            program.observe(line, Some(self.slot.workspace.layout.clone()))?;
        }
        let mount = self.slot.workspace.mount_for(&mut program)?;
        Ok((program, mount))
    }

    fn running_bridge(&mut self) -> Result<&mut Bridge, ProcessError> {
        let bridge = match self
            .slot
            .bridge
            .take()
            .and_then(|mut running| running.0.worker.is_usable().then_some(running))
        {
            Some(running) => running,
            None => {
                let (application, folder) =
                    (&self.local.application, self.slot.workspace.application_folder());
                let (mut program, mount) = self.program(&application.python)?;
                program.arguments.extend([
                    "-c".into(),
                    BRIDGE_SOURCE.into(),
                    application.spec_path.clone().into(),
                    folder.into(),
                ]);
                if cfg!(target_os = "macos") {
                    program.set("QCRBOX_SUITE_BRIDGE", BRIDGE_SOURCE);
                }
                // Python lists the folder that it starts in, and so would depend on every file there.
                program.folder = plan::disk::folder_of(folder).into();
                (Bridge::new(Worker::start(program)?), mount)
            }
        };
        Ok(&mut self.slot.bridge.insert(bridge).0)
    }
}

impl Site for SlotSite<'_, '_> {
    /// A shell command needs no Python, unless that has QCrBoxTools to unify its inputs with.
    fn load(&mut self, call: &Call, needs: Needs) -> Result<bool, BridgeError> {
        let (local, job) = (self.local, self.job);
        let is_essential = needs.tools == Tools::Required || call.needs_python();
        if !is_essential {
            if let Some(traces) = local.lacks_tools.get().filter(|_| needs.unifies) {
                job.saw(traces.iter().cloned());
                return Ok(false);
            } else if !needs.unifies || local.application.python.find_program().is_err() {
                return Ok(false);
            }
        }
        let bridge = self.running_bridge()?;
        let has_tools = bridge.load(call.command, needs, job.stop)?;
        // Only imports are lasting, since all else is done in a child.
        let imports = bridge.worker.traces(true, job.stop).map_err(ProcessError::from)?;
        if !is_essential && !has_tools {
            job.saw(local.lacks_tools.get_or_init(|| imports).iter().cloned());
            self.slot.bridge = None;
        }
        Ok(has_tools)
    }

    fn bridge(&mut self) -> Option<&mut Bridge> {
        self.slot.bridge.as_mut().map(|(bridge, _)| bridge)
    }

    fn run_program(
        &mut self,
        words: Vec<String>,
        call: &Call,
        deadline: Deadline,
    ) -> Result<Produced, BridgeError> {
        let (program, _mount) =
            self.program(&CommandLine { words, folder: call.folder.clone() })?;
        let (produced, trace) = process::run_observed(program, deadline, &call.declared_outputs())?;
        self.job.saw(self.slot.purpose.is_observed.then(|| trace.into()));
        Ok(produced)
    }

    fn run_function(
        &mut self,
        mut request: Json,
        call: &Call,
        deadline: Deadline,
    ) -> Result<(Produced, Json), BridgeError> {
        let (capture, outputs) = (Capture::new()?, call.declared_outputs());
        request["streams"] =
            json!([&capture.stdout, &capture.stderr].map(|file| file.path().to_string_lossy()));
        let reply =
            self.running_bridge()?.worker.ask(request, deadline, &capture.limits(&outputs))?.reply;
        let ending = reply.as_ref().map_or_else(Clone::clone, |reply| ending_of(reply, deadline));
        Ok((
            capture.finish(|_| ending, deadline.stop)?,
            reply.map(|reply| reply.result).unwrap_or_default(),
        ))
    }

    fn run_attached(&mut self, words: Vec<String>, call: &Call) -> Result<ExitStatus, BridgeError> {
        let (program, _) = self.program(&CommandLine { words, folder: call.folder.clone() })?;
        Ok(process::run_attached(program)?)
    }

    fn bridge_command(&self) -> Result<Vec<String>, BridgeError> {
        let application = &self.local.application;
        let python = application.python.find_program().map_err(ProcessError::from)?;
        let words = [
            python.as_path(),
            Path::new("-c"),
            Path::new(BRIDGE_SOURCE),
            &application.spec_path,
            self.slot.workspace.application_folder(),
        ];
        Ok(words.map(|word| word.to_string_lossy().into()).into())
    }

    fn read(&mut self, path: &Path) -> Result<Option<Blob>, BridgeError> {
        let shown = path.strip_prefix(self.slot.workspace.work_folder()).unwrap_or(path).display();
        Ok(path
            .is_file()
            .then(|| Blob::open(path))
            .transpose()
            .cannot("read", format_args!("the output {shown}"))?)
    }
}
