//! Reads how a calculation ended from its events.

use super::api::{Calculation, EventStatus, StatusEvent};
use crate::outcome::{Ending, ExitStatus, Produced, last_words};
use plan::spec::Command;

/// Part of the error of a command that lacks a required artifact, and also of one that was stopped.
const MISSING_ARTIFACT: &str = "required output";

/// All but its outputs. `redact` is applied to any text from the server.
pub fn read(calculation: &Calculation, redact: impl Fn(&str) -> String) -> Produced {
    let stopped = || {
        Produced::new(Ending::Unfinished("someone stopped the calculation on the server".into()))
    };
    let Some((last, earlier)) = calculation.status_events.split_last() else { return stopped() };
    let error = last.error().map(&redact);
    let printed =
        |stream: &Option<String>| redact(stream.as_deref().unwrap_or_default()).into_bytes();
    let ending = match (last.status, error) {
        (EventStatus::Successful, _) => Ending::Succeeded,
        (EventStatus::Warning, _) => Ending::Warned,
        (EventStatus::Failed, error) if earlier.len() < 2 => {
            Ending::NeverStarted(error.unwrap_or_default())
        }
        (EventStatus::Failed, Some(error)) => return broken_outputs(error),
        (EventStatus::Failed, None) => match returncode(last) {
            Some(code) if code != 0 => ExitStatus::from_python(code).ending(&last_words(
                printed(&last.stdout),
                printed(&last.stderr),
                Vec::is_empty,
            )),
            Some(_) | None => Ending::Failed(None),
        },
        (
            EventStatus::Submitted
            | EventStatus::Running
            | EventStatus::Cancelled
            | EventStatus::Other,
            _,
        ) => return stopped(),
    };
    // Only a `cli_command` has an exit code. Other commands' streams are a fixed apology.
    match returncode(last) {
        Some(_) => Produced::new(ending)
            .with_streams(printed(&last.stdout).into(), printed(&last.stderr).into()),
        None => Produced::new(ending),
    }
}

/// Such a failure is never stored, whatever its words: the server's may change.
fn broken_outputs(mut error: String) -> Produced {
    if error.contains(MISSING_ARTIFACT) {
        error += " (a calculation that someone stops ends just like this)";
    }
    let mut produced = Produced::new(Ending::failure(error, b""));
    produced.outcome.may_be_a_stop = true;
    produced
}

fn returncode(event: &StatusEvent) -> Option<i32> {
    event.extra_info["returncode"].as_i64()?.try_into().ok()
}

/// A stop is recorded as a success without outputs.
pub fn mistrust_empty_success(produced: &mut Produced, command: &Command) {
    let outputs = &produced.outcome.outputs;
    match command.main_output_name() {
        _ if !produced.outcome.succeeded() => {}
        Some(name) if !outputs.iter().any(|output| output.main) => produced.overrule(Ending::Unfinished(format!(
            "QCrBox reports success without the output `{name}`: either the command wrote none, or someone stopped the calculation"
        ))),
        Some(_) | None => produced.outcome.may_be_a_stop = outputs.is_empty(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::outcome::{Meaning, Outcome};
    use plan::Status;
    use serde_json::{Value, json};

    fn outcome(last: Value) -> Outcome {
        let events = json!([{"status": "submitted"}, {"status": "running"}, last]);
        let calculation =
            serde_json::from_value(json!({"calculation_id": "c", "status_events": events}));
        read(&calculation.unwrap(), str::to_owned).outcome
    }

    #[test]
    fn a_kill_or_a_crash_on_the_server_is_not_a_failure() {
        let meaning = |code| {
            outcome(json!({"status": "failed", "extra_info": {"returncode": code}}))
                .ending
                .meaning()
        };
        assert_eq!(meaning(3), Meaning::Status(Status::Failed));
        assert_eq!([-9, 137, -15, 127].map(meaning), [Meaning::NoVerdict; 4]);
        assert_eq!([-11, 139].map(meaning), [Meaning::Crash; 2]);
    }

    #[test]
    fn a_plain_failure_is_stored_and_a_missing_artifact_is_not() {
        assert!(outcome(json!({"status": "failed"})).may_be_stored());
        let missing =
            outcome(json!({"status": "failed", "extra_info": {"error_msg": "no required output"}}));
        assert!(!missing.may_be_stored() && missing.ending.to_string().contains("someone stops"));
    }
}
