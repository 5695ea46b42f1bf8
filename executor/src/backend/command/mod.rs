//! Runs one command of a spec as QCrBox's own client would, wherever its program is.

mod bridge;
mod call;
mod conversions;
mod foreground;
mod shell;
mod silenced;

pub use bridge::{BRIDGE_SOURCE, Bridge, BridgeError, Needs, Tools, ending_of};
pub use call::Call;
pub use shell::words;

use super::Job;
use crate::outcome::{Blob, Ending, ExitStatus, Kept, Produced};
use crate::process::Deadline;
use plan::spec::Implementation;
use serde_json::{Value as Json, json};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Part of an identity. Raise it when a change here or in the bridge could change a result.
pub const REVISION: &str = "4";

/// Where a call's inputs have been put, and its programs run. Paths are those that they see.
pub trait Site {
    /// Has Python import what the call needs, if it needs any. Returns whether QCrBoxTools is there.
    fn load(&mut self, call: &Call, needs: Needs) -> Result<bool, BridgeError>;

    /// `None` if loading did not take one.
    fn bridge(&mut self) -> Option<&mut Bridge>;

    fn run_program(
        &mut self,
        words: Vec<String>,
        call: &Call,
        deadline: Deadline,
    ) -> Result<Produced, BridgeError>;

    /// Makes a `call` request of the bridge. Also gives what the function returned.
    fn run_function(
        &mut self,
        request: Json,
        call: &Call,
        deadline: Deadline,
    ) -> Result<(Produced, Json), BridgeError>;

    /// Runs a program in the call's folder, with the terminal.
    fn run_attached(&mut self, words: Vec<String>, call: &Call) -> Result<ExitStatus, BridgeError>;

    /// The words that start a bridge.
    fn bridge_command(&self) -> Result<Vec<String>, BridgeError>;

    /// `None` if there is no such file.
    fn read(&mut self, path: &Path) -> Result<Option<Blob>, BridgeError>;
}

/// What one application's calls have in common.
pub struct Runner {
    is_latest_generation: bool,
    has_skipped_unifying: AtomicBool,
}

impl Runner {
    pub fn new(spec: &plan::spec::Spec) -> Self {
        Runner {
            is_latest_generation: spec.is_latest_generation(),
            has_skipped_unifying: false.into(),
        }
    }

    pub fn run(
        &self,
        call: Call,
        site: &mut dyn Site,
        job: &Job,
    ) -> Result<Produced, super::RunError> {
        match self.execute(call, site, job) {
            Ok(produced) => Ok(produced),
            Err(BridgeError::Ended(produced)) => Ok(*produced),
            Err(BridgeError::Run(error)) => Err(error),
        }
    }

    pub fn note(&self, slug: &str) -> Option<String> {
        self.has_skipped_unifying.load(Relaxed).then(|| {
            format!(
                "{slug} got its CIF inputs as they are. The latest QCrBox would unify them first, and so do we \
                 where the application's Python has QCrBoxTools"
            )
        })
    }

    fn execute(
        &self,
        mut call: Call,
        site: &mut dyn Site,
        job: &Job,
    ) -> Result<Produced, BridgeError> {
        let unifies = self.is_latest_generation && !call.cif_uploads.is_empty();
        let tools = match (call.converts(), unifies) {
            (true, _) => Tools::Required,
            (false, true) => Tools::IfInstalled,
            (false, false) => Tools::Unneeded,
        };
        let has_tools = site.load(&call, Needs { tools, unifies })?;
        self.has_skipped_unifying.fetch_or(unifies && !has_tools, Relaxed);

        let deadline = job.start();
        let (uploaded, mut warnings) = (call.arguments.clone(), Vec::new());
        if let Some(bridge) = site.bridge() {
            if unifies && has_tools {
                conversions::unify_inputs(bridge, &call, deadline)?;
            }
            warnings = conversions::convert_inputs(bridge, &mut call, deadline)?;
        }
        for path in call.input_paths().filter(|_| job.keeps_workings) {
            site.read(path)?
                .into_iter()
                .for_each(|blob| job.add_working(working(Kept::INPUTS, path), blob));
        }
        let (mut produced, returned) = run_command(&call, site, deadline, job)?;
        if let Some((path, mut blob)) = main_output(&call, returned, site, &mut produced)? {
            let merge = |bridge| {
                conversions::merge_output(bridge, &call, &path, &uploaded, deadline, &mut warnings)
            };
            if let Some(merged) = site.bridge().map(merge).transpose()?.flatten() {
                let merged = site.read(&merged)?.ok_or_else(|| {
                    Ending::Unfinished("QCrBoxTools wrote no merged output".into())
                })?;
                job.add_working(
                    working("before-merging", &path),
                    std::mem::replace(&mut blob, merged),
                );
            }
            let filename = path.file_name().unwrap_or_default().to_string_lossy();
            produced.add_output(
                call.command.main_output_name().unwrap_or(&filename),
                &filename,
                true,
                blob,
            );
        }
        collect_artifacts(&call, site, &mut produced)?;
        produced.outcome.warnings = warnings;
        Ok(produced)
    }
}

fn working(folder: &str, file: &Path) -> PathBuf {
    Path::new(folder)
        .join(plan::disk::plain_name(&file.file_name().unwrap_or_default().to_string_lossy()))
}

/// Also gives the path that a Python function returned.
fn run_command(
    call: &Call,
    site: &mut dyn Site,
    deadline: Deadline,
    job: &Job,
) -> Result<(Produced, Option<PathBuf>), BridgeError> {
    match &call.command.implementation {
        Implementation::Cli { pieces } => {
            let texts = shell::texts(pieces, call, site.bridge(), deadline)?;
            let line = shell::as_text(pieces, &texts);
            job.add_working(Kept::COMMAND, format!("{line}\n").into_bytes());
            let words = shell::command_line(pieces, texts);
            let mut produced = match job.foreground {
                Some(_) => foreground::run_program(words, call, site)?,
                None => site.run_program(words, call, deadline)?,
            };
            if matches!(produced.outcome.ending, Ending::Failed(_))
                && let Some(ending) = silenced::true_ending(&line, call, site, deadline)?
            {
                produced.overrule(ending);
            }
            Ok((produced, None))
        }
        Implementation::Python { module, function } => {
            let request = json!({"op": "call", "module": module, "function": function, "arguments": call.arguments, "folder": call.folder.to_string_lossy()});
            job.add_working(
                Kept::COMMAND,
                format!("{module}.{function}({})\n", call.as_python_arguments()).into_bytes(),
            );
            let (produced, returned) = match job.foreground {
                Some(_) => foreground::run_function(request, call, site, deadline)?,
                None => site.run_function(request, call, deadline)?,
            };
            Ok((produced, returned.as_str().map(|path| call.folder.join(path))))
        }
        Implementation::Interactive | Implementation::Hidden => {
            Err(Ending::NeverStarted("it cannot run without a stack".into()).into())
        }
    }
}

/// The file that a function returned, or else the declared one. Returning anything else fails it.
fn main_output(
    call: &Call,
    returned: Option<PathBuf>,
    site: &mut dyn Site,
    produced: &mut Produced,
) -> Result<Option<(PathBuf, Blob)>, BridgeError> {
    let was_returned = returned.is_some();
    let Some(path) =
        returned.or_else(|| call.declared_main()).filter(|_| produced.outcome.succeeded())
    else {
        return Ok(None);
    };
    let blob = site.read(&path)?;
    if blob.is_none() && was_returned {
        let shown = path.strip_prefix(&call.folder).unwrap_or(&path).display();
        produced
            .overrule(Ending::Failed(Some(format!("it returned `{shown}`, which is not a file"))));
    }
    Ok(blob.map(|blob| (path, blob)))
}

fn collect_artifacts(
    call: &Call,
    site: &mut dyn Site,
    produced: &mut Produced,
) -> Result<(), BridgeError> {
    for artifact in call.command.outputs.iter().filter(|output| !output.main) {
        if !produced.outcome.succeeded() {
            break;
        } else if let Some(blob) = site.read(&call.folder.join(&artifact.filename))? {
            produced.add_output(&artifact.name, &artifact.filename, false, blob);
        } else if artifact.required {
            produced.overrule(Ending::Failed(Some(format!(
                "it did not write its required output `{}`",
                artifact.filename
            ))));
        }
    }
    Ok(())
}
