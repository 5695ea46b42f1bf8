//! Tells the reports what a command was, and what it left.

use crate::outcome::{CommandReport, Content, Outcome, OutputReport, last_lines};
use plan::text::short;
use plan::{Action, Value};

pub fn of_action(action: &Action) -> CommandReport {
    let argument = |(name, value): &(String, Value)| {
        let text = match value {
            Value::File { filename, .. } => filename.into(),
            Value::Untyped(literal) => short(&literal.text).into_owned(),
            Value::Str(_) | Value::Int(_) | Value::Float(_) | Value::Bool(_) => {
                short(&value.to_string()).into_owned()
            }
        };
        (name.clone(), text)
    };
    CommandReport {
        name: name(action),
        arguments: action.named_arguments().map(argument).collect(),
        ..CommandReport::default()
    }
}

pub fn name(action: &Action) -> String {
    format!("{}: {}", action.system, action.command)
}

/// `tail` gives the end of a stream.
pub fn of_outcome(
    action: &Action,
    outcome: &Outcome,
    tail: impl Fn(Content) -> Option<Vec<u8>>,
) -> CommandReport {
    let output = |output: &crate::outcome::Output| OutputReport {
        name: output.filename.clone(),
        is_main: output.main,
        digest: output.content.digest.to_string(),
    };
    let end = |stream: Option<Content>| {
        stream
            .filter(|stream| stream.size > 0)
            .and_then(&tail)
            .map(|end| last_lines(&end))
            .unwrap_or_default()
    };
    CommandReport {
        seconds: outcome.duration.as_secs_f64(),
        outputs: outcome.outputs.iter().map(output).collect(),
        stdout: end(outcome.streams.map(|streams| streams.stdout)),
        stderr: end(outcome.streams.map(|streams| streams.stderr)),
        ..of_action(action)
    }
}

pub fn as_text(action: &Action) -> String {
    let arguments = action.named_arguments().map(|(name, value)| format!("  {name}: {value}\n"));
    format!("{}\n{}", name(action), arguments.collect::<String>())
}
