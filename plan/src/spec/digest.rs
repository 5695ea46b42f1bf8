//! The part of a build's identity that its spec gives.

use super::pattern::Piece;
use super::{Command, Dtype, Implementation, Spec};
use crate::model::Digest;
use serde_json::{Value, json};

/// Covers only what can change a result, so a new field of [`Spec`] changes no key by itself.
pub fn digest(spec: &Spec) -> Digest {
    let commands: Vec<_> = spec.commands.iter().map(command).collect();
    Digest::of(json!([spec.slug, spec.version, commands]).to_string().as_bytes())
}

fn command(command: &Command) -> Value {
    let piece = |piece: &Piece| match piece {
        Piece::Text(text) => json!(text),
        Piece::Placeholder(placeholder) => json!([placeholder.field]),
    };
    let implementation = match &command.implementation {
        Implementation::Cli { pieces } => {
            json!(["cli", pieces.iter().map(piece).collect::<Value>()])
        }
        Implementation::Python { module, function } => json!(["python", module, function]),
        Implementation::Interactive => json!("interactive"),
        Implementation::Hidden => Value::Null,
    };
    let parameters =
        command.parameters.iter().map(|each| json!([each.name, dtype(each.dtype), each.converted]));
    let outputs = command
        .outputs
        .iter()
        .map(|each| json!([each.name, each.filename, each.main, each.required, each.converted]));
    json!([command.name, implementation, parameters.collect::<Value>(), outputs.collect::<Value>()])
}

fn dtype(dtype: Dtype) -> Option<&'static str> {
    super::DTYPES.iter().find(|(_, known)| *known == dtype).map(|(name, _)| *name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_pinned_and_ignores_what_only_fills_a_form() {
        let mut spec = Spec::builtin();
        assert_eq!(digest(&spec).short(), "9d4162ae91a3");
        spec.commands[0].parameters[0].valid.choices.push("a".into());
        assert_eq!(digest(&spec), digest(&Spec::builtin()));
        spec.commands[0].parameters[0].converted = true;
        assert_ne!(digest(&spec), digest(&Spec::builtin()));
    }
}
