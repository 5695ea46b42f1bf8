//! Our side of `bridge.py`, which calls Python commands and QCrBoxTools.

use super::call::Call;
use crate::backend::RunError;
use crate::outcome::{Ending, ExitStatus, IoError, Produced};
use crate::process::worker::{Answer, Limits, Reply, Worker};
use crate::process::{Deadline, ProcessError, Stop};
use plan::spec::{Command, Dtype, Implementation};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};
use std::time::Duration;

pub const BRIDGE_SOURCE: &str = include_str!("bridge.py");

/// Imports are paid for once per worker, so they do not count against a case's timeout.
const IMPORT_TIMEOUT: Duration = Duration::from_secs(300);

pub struct Bridge {
    pub worker: Worker,
    /// The requests to load that it has met, with their answers.
    loaded: Vec<(Json, bool)>,
}

pub enum BridgeError {
    /// The call is over, and this is its outcome.
    Ended(Box<Produced>),
    Run(RunError),
}

impl From<ProcessError> for BridgeError {
    fn from(error: ProcessError) -> Self {
        BridgeError::Run(error.into())
    }
}

impl From<IoError> for BridgeError {
    fn from(error: IoError) -> Self {
        BridgeError::Run(error.into())
    }
}

impl From<Ending> for BridgeError {
    fn from(ending: Ending) -> Self {
        BridgeError::Ended(Box::new(Produced::new(ending)))
    }
}

/// Whether a call needs QCrBoxTools.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tools {
    Required,
    IfInstalled,
    Unneeded,
}

pub struct Needs {
    pub tools: Tools,
    pub unifies: bool,
}

/// Why an operation did not return.
#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Fault {
    #[default]
    Raised,
    NeverStarted,
    OutOfMemory,
    /// In a container, a service died while the command ran.
    LostService,
    TimedOut,
    Flooded(u64),
    /// As Python gives a process's exit status.
    Exited(i32),
}

impl Bridge {
    pub fn new(worker: Worker) -> Self {
        Bridge { worker, loaded: Vec::new() }
    }

    /// Returns whether it has QCrBoxTools. A command whose imports fail has never started.
    pub fn load(
        &mut self,
        command: &Command,
        needs: Needs,
        stop: &Stop,
    ) -> Result<bool, BridgeError> {
        let mut request =
            json!({"op": "load", "tools": needs.tools, "unifies": needs.unifies, "module": null});
        if let Implementation::Python { module, function } = &command.implementation {
            request["module"] = module.as_str().into();
            request["function"] = function.as_str().into();
            request["types"] = python_types(command).into();
        }
        if let Some((_, has_tools)) = self.loaded.iter().find(|(met, _)| *met == request) {
            return Ok(*has_tools);
        }
        let Answer { reply, stdout, stderr } = self.worker.ask(
            request.clone(),
            Deadline::after(IMPORT_TIMEOUT, stop),
            &Limits::default(),
        )?;
        let cause = match reply {
            Ok(reply) if reply.ok => {
                self.loaded.push((request, reply.result == true));
                return Ok(reply.result == true);
            }
            Ok(reply) => reply.error.unwrap_or_default(),
            Err(ending) => format!("while it was being imported, {ending}"),
        };
        Err(BridgeError::Ended(Box::new(
            Produced::new(Ending::NeverStarted(cause)).with_streams(stdout, stderr),
        )))
    }

    /// The text of a placeholder with a format spec.
    pub fn format(
        &mut self,
        field: &str,
        call: &Call,
        deadline: Deadline,
    ) -> Result<String, BridgeError> {
        let request = json!({"op": "format", "field": field, "arguments": call.arguments});
        let unfit = |cause| {
            Ending::NeverStarted(format!(
                "`{{{field}}}` in its `call_pattern` cannot be filled in: {cause}"
            ))
        };
        Ok(self.attempt(request, deadline)?.map_err(unfit)?.as_str().unwrap_or_default().into())
    }

    /// The inner error is the exception that the operation raised.
    pub fn attempt(
        &mut self,
        request: Json,
        deadline: Deadline,
    ) -> Result<Result<Json, String>, BridgeError> {
        let reply = self.worker.ask(request, deadline, &Limits::default())?.reply?;
        if reply.ok {
            return Ok(Ok(reply.result));
        }
        match ending_of(&reply, deadline) {
            Ending::Failed(reason) => Ok(Err(reason.unwrap_or_default())),
            other => Err(other.into()),
        }
    }
}

pub fn ending_of(reply: &Reply, deadline: Deadline) -> Ending {
    if reply.ok {
        return Ending::Succeeded;
    }
    let error = reply.error.clone().unwrap_or_default();
    match Fault::deserialize(&reply.result["fault"]).unwrap_or_default() {
        Fault::Raised => Ending::failure(error, b""),
        Fault::NeverStarted => Ending::NeverStarted(error),
        Fault::LostService => Ending::Unfinished(error),
        Fault::TimedOut => Ending::timed_out(deadline.limit),
        Fault::Flooded(limit) => Ending::Flooded(limit),
        Fault::OutOfMemory => {
            Ending::Unfinished(format!("the command ran out of memory ({error})"))
        }
        Fault::Exited(returncode @ ..0) => ExitStatus::from_python(returncode).ending(b""),
        Fault::Exited(code) => {
            Ending::Failed(Some(format!("Python ended with status {code} before it returned")))
        }
    }
}

/// The Python type of each argument that the function must take.
fn python_types(command: &Command) -> Map<String, Json> {
    let python_type = |dtype| match dtype {
        Dtype::Int => "int",
        Dtype::Float => "float",
        Dtype::Bool => "bool",
        Dtype::Str | Dtype::Cif | Dtype::File | Dtype::OutputName | Dtype::Unknown => "str",
    };
    let parameters = command.parameters.iter().map(|parameter| (&parameter.name, parameter.dtype));
    let outputs = command.outputs.iter().map(|output| (&output.name, Dtype::OutputName));
    parameters
        .chain(outputs)
        .map(|(name, dtype)| (name.clone(), python_type(dtype).into()))
        .collect()
}
