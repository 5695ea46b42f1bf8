//! Our side of `bridge.py`, which calls Python commands and QCrBoxTools.

use super::Call;
use crate::outcome::{Completed, Trouble, with_tail};
use crate::process::Launcher;
use crate::process::worker::Worker;
use crate::settings::LocalApplication;
use crate::stop::Deadline;
use plan::spec::{Dtype, Implementation};
use serde_json::{Map, Value as Json, json};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const SOURCE: &str = include_str!("bridge.py");

/// Imports are paid for once per worker, so they do not count against a case's timeout.
const IMPORT_TIMEOUT: Duration = Duration::from_secs(300);

pub fn command(
    application: &LocalApplication,
    launcher: &Launcher,
    mirror: &Path,
) -> Result<Command, Trouble> {
    let python = &application.python;
    let mut command = launcher.command(python, &python.words[1..])?;
    command.args(["-c", SOURCE]).arg(&application.spec_path).current_dir(mirror);
    Ok(command)
}

pub struct Bridge<'a>(pub &'a mut Worker);

impl Bridge<'_> {
    /// A command whose imports fail has never started, so that is an error and not a failure.
    pub fn load(&mut self, call: &Call) -> Result<(), Trouble> {
        let (module, function) = match &call.command.implementation {
            Implementation::Python { module, function } => Some((module, function)).unzip(),
            _ => (None, None),
        };
        let request =
            json!({"op": "load", "module": module, "function": function, "tools": call.converts()});
        let reply = self.0.ask(request, Deadline::after(IMPORT_TIMEOUT, call.job.stop))?;
        if reply.ok {
            Ok(())
        } else {
            Err(Trouble::Error(with_tail(reply.error.unwrap_or_default(), &reply.streams[1])))
        }
    }

    /// Returns a warning for each conversion that failed. The command then gets the file as it is.
    pub fn convert_inputs(
        &mut self,
        call: &mut Call,
        deadline: Deadline,
    ) -> Result<Vec<String>, Trouble> {
        let mut warnings = Vec::new();
        let command = call.command;
        // Only the generation that declares outputs rewrites uploads.
        let unifies_uploads = call.converts() && !command.outputs.is_empty();
        for parameter in command
            .parameters
            .iter()
            .filter(|parameter| matches!(parameter.dtype, Dtype::Cif | Dtype::File))
        {
            let name = &parameter.name;
            let request = |op| json!({"op": op, "path": call.arguments[name], "command": command.name, "parameter": name});
            if unifies_uploads && let Err(cause) = self.convert(request("unify"), deadline)? {
                warnings.push(format!("the conversion of `{name}` on upload failed, so the latest QCrBox would refuse the file: {cause}"));
            }
            if parameter.converted && parameter.dtype == Dtype::Cif {
                match self.convert(request("convert"), deadline)? {
                    Ok(path) => call.arguments[name] = path,
                    Err(cause) => warnings.push(format!("the conversion of `{name}` failed, so the command got the file unconverted: {cause}")),
                }
            }
        }
        Ok(warnings)
    }

    /// Also gives the path that the function returned.
    pub fn call(
        &mut self,
        module: &str,
        function: &str,
        call: &Call,
        deadline: Deadline,
    ) -> Result<(Completed, Option<PathBuf>), Trouble> {
        let mut request = json!({"op": "call", "module": module, "function": function, "arguments": call.arguments});
        request["folder"] = call.folder.to_string_lossy().into();
        let captures = [tempfile::NamedTempFile::new()?, tempfile::NamedTempFile::new()?];

        request["streams"] = captures.iter().map(|file| file.path().to_string_lossy()).collect();
        let reply = self.0.ask(request, deadline)?;
        let streams =
            [plan::disk::read(captures[0].path())?, plan::disk::read(captures[1].path())?];
        let error = (!reply.ok).then(|| reply.error.unwrap_or_default());
        if reply.result["status"] == -9 {
            return Err(Trouble::Error(crate::process::KILLED.into()));
        } else if reply.result["started"] == false {
            return Err(Trouble::Error(format!(
                "`{function}` could not be started: {}",
                error.unwrap_or_default()
            )));
        }
        Ok((
            Completed::ended(error).with_streams(streams),
            reply.result.as_str().map(|path| call.folder.join(path)),
        ))
    }

    /// The merged file, unless there is nothing to merge or the merge fails.
    pub fn merge_output(
        &mut self,
        call: &Call,
        output: &Path,
        stored: &Map<String, Json>,
        deadline: Deadline,
        warnings: &mut Vec<String>,
    ) -> Result<Option<PathBuf>, Trouble> {
        let Some((input, keys)) = call.merge_keys() else { return Ok(None) };
        let request = json!({"op": "merge", "path": output.to_string_lossy(), "original": stored[input], "command": call.command.name, "parameter": keys});
        Ok(match self.convert(request, deadline)? {
            Ok(path) => path.as_str().map(PathBuf::from),
            Err(cause) => {
                warnings.push(format!("the conversion of the output failed, so it was not merged into `{input}` and holds only what the command wrote: {cause}"));
                None
            }
        })
    }

    fn convert(
        &mut self,
        request: Json,
        deadline: Deadline,
    ) -> Result<Result<Json, String>, Trouble> {
        let reply = self.0.ask(request, deadline)?;
        Ok(if reply.ok { Ok(reply.result) } else { Err(reply.error.unwrap_or_default()) })
    }
}
