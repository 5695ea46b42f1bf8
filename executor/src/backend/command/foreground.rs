//! `--foreground`: the command itself runs with the terminal, so that a debugger can stop it.

use super::bridge::ending_of;
use super::{BridgeError, Call, Site};
use crate::outcome::{Ending, Produced};
use crate::process::Deadline;
use crate::process::worker::Reply;
use serde_json::Value as Json;

const REPLY: &str = ".qcrbox-suite-reply.json";

pub fn run_program(
    words: Vec<String>,
    call: &Call,
    site: &mut dyn Site,
) -> Result<Produced, BridgeError> {
    Ok(Produced::new(site.run_attached(words, call)?.ending(b"")))
}

/// The bridge's own streams carry its protocol, so another is started for this one request.
pub fn run_function(
    mut request: Json,
    call: &Call,
    site: &mut dyn Site,
    deadline: Deadline,
) -> Result<(Produced, Json), BridgeError> {
    (request["id"], request["reply"]) = (0.into(), REPLY.into());
    let words = [site.bridge_command()?, vec![request.to_string()]].concat();
    let status = site.run_attached(words, call)?;
    let reply = site
        .read(&call.folder.join(REPLY))?
        .and_then(|blob| serde_json::from_slice::<Reply>(&blob.bytes().ok()?).ok());
    Ok(match (reply, status.ending(b"")) {
        (Some(reply), _) => (Produced::new(ending_of(&reply, deadline)), reply.result),
        (None, Ending::Succeeded) => (
            Produced::new(Ending::Failed(Some("Python ended before it returned".into()))),
            Json::Null,
        ),
        (None, ending) => (Produced::new(ending), Json::Null),
    })
}
