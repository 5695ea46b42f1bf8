//! What QCrBox does to the CIFs around a command, through QCrBoxTools.

use super::bridge::{Bridge, BridgeError};
use super::call::Call;
use crate::outcome::Ending;
use crate::process::Deadline;
use serde_json::{Map, Value as Json, json};
use std::path::{Path, PathBuf};

/// As the latest registry does on upload, where it refuses a file that it cannot unify.
pub fn unify_inputs(
    bridge: &mut Bridge,
    call: &Call,
    deadline: Deadline,
) -> Result<(), BridgeError> {
    for parameter in &call.cif_uploads {
        let name = &parameter.name;
        let refusal = |cause| {
            Ending::NeverStarted(format!(
                "QCrBox would refuse `{name}`, since it cannot be unified: {cause}"
            ))
        };
        bridge
            .attempt(json!({"op": "unify", "path": call.arguments[name]}), deadline)?
            .map_err(refusal)?;
    }
    Ok(())
}

/// Returns a warning for each conversion that failed. The command then gets the file as it is.
pub fn convert_inputs(
    bridge: &mut Bridge,
    call: &mut Call,
    deadline: Deadline,
) -> Result<Vec<String>, BridgeError> {
    let mut warnings = Vec::new();
    for parameter in call.cif_inputs().filter(|input| input.converted).collect::<Vec<_>>() {
        let name = &parameter.name;
        let request = json!({"op": "convert", "path": call.arguments[name], "command": call.command.name, "parameter": name});
        match bridge.attempt(request, deadline)? {
            Ok(path) => call.arguments[name] = path,
            Err(cause) => warnings.push(format!("the conversion of `{name}` failed, so the command got the file unconverted: {cause}")),
        }
    }
    Ok(warnings)
}

/// The merged file, unless there is nothing to merge or the merge fails. `uploaded` holds the
/// arguments from before their conversion.
pub fn merge_output(
    bridge: &mut Bridge,
    call: &Call,
    output: &Path,
    uploaded: &Map<String, Json>,
    deadline: Deadline,
    warnings: &mut Vec<String>,
) -> Result<Option<PathBuf>, BridgeError> {
    let Some((input, keys)) = call.merge_keys() else { return Ok(None) };
    let request = json!({
        "op": "merge",
        "path": output.to_string_lossy(),
        "original": uploaded[input],
        "command": call.command.name,
        "parameter": keys,
    });
    match bridge.attempt(request, deadline)? {
        Ok(path) => Ok(path.as_str().map(PathBuf::from)),
        Err(cause) => {
            warnings.push(format!(
                "the conversion of the output failed, so it was not merged into `{input}` and holds only what the command wrote: {cause}"
            ));
            Ok(None)
        }
    }
}
