//! Whether a call fits a command. The validator and the executor both ask here.

use super::{Command, Dtype, Parameter, SessionStep, Spec};
use crate::model::{Action, Arguments, Literal, Value};
use crate::text::{nearest, one_of, short, suggestion};

#[derive(Debug, Clone)]
pub struct Misfit {
    pub kind: MisfitKind,
    /// Which of the given arguments is at fault, if one is.
    pub argument: Option<usize>,
    pub message: String,
    pub help: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MisfitKind {
    Command,
    UnknownParameter,
    MissingParameter,
    Type,
    /// Mended by [`Spec::bind`].
    OutputName,
    /// The server does not enforce `valid_value`, so the call can still be made.
    InvalidValue,
}

/// All that keeps an action from being sent.
#[derive(Debug, Clone)]
pub struct Misfits(Vec<Misfit>);

impl std::error::Error for Misfits {}

impl std::fmt::Display for Misfits {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let lines: Vec<_> =
            self.0.iter().map(|each| format!("{}; {}", each.message, each.help)).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl Spec {
    pub fn command(&self, name: &str) -> Result<&Command, Misfit> {
        let ordinary = self.ordinary_commands().map(|command| command.name.as_str());
        let (message, help) = match self.commands.iter().find(|command| command.name == name) {
            Some(command) if !command.is_interactive() => return Ok(command),
            Some(_) => (
                format!("`{name}` is an interactive command, which a suite cannot drive"),
                format!("test one that runs unattended: {}", one_of(ordinary)),
            ),
            None => (
                format!("{} has no command `{}`", self.slug, short(name)),
                suggestion(name, ordinary, "it has"),
            ),
        };
        let help = help + &self.session_steps_remark();
        Err(Misfit { kind: MisfitKind::Command, argument: None, message, help })
    }

    /// These are named only together with what they are, since a pass of one says nothing of the
    /// session itself.
    fn session_steps_remark(&self) -> String {
        let explained = |command: &Command| match SessionStep::of(&command.name)? {
            SessionStep::Prepare => Some(format!("`{}`, which runs before it opens", command.name)),
            SessionStep::Finalise => {
                Some(format!("`{}`, which runs after it closes", command.name))
            }
            SessionStep::Run => None,
        };
        match &self.commands.iter().filter_map(explained).collect::<Vec<_>>()[..] {
            [] => String::new(),
            steps => format!(
                ". Of its interactive session, a suite can test only {}",
                steps.join(", and ")
            ),
        }
    }

    /// The command of an action and the arguments to send it: each of its parameters, none
    /// untyped, with the files in the action's order.
    pub fn bind(&self, action: &Action) -> Result<(&Command, Arguments), Misfits> {
        let command = self.command(&action.command).map_err(|misfit| Misfits(vec![misfit]))?;
        let given: Vec<_> =
            action.arguments.iter().map(|(name, value)| (name.as_str(), Some(value))).collect();
        let mut misfits = command.misfits(&given);
        misfits.retain(|misfit| {
            !matches!(misfit.kind, MisfitKind::OutputName | MisfitKind::InvalidValue)
        });
        if !misfits.is_empty() {
            return Err(Misfits(misfits));
        }
        let typed = action.arguments.iter().filter_map(|(name, value)| {
            Some((name.clone(), command.parameter(name)?.typed(value)?))
        });
        // Only the name of the output can be absent.
        let absent = command
            .parameters
            .iter()
            .filter(|parameter| action.argument(&parameter.name).is_none());
        let supplied =
            absent.map(|Parameter { name, .. }| (name.clone(), Value::Str(format!("{name}.cif"))));
        Ok((command, typed.chain(supplied).collect()))
    }
}

impl Command {
    /// A value of `None` is one that is already known to be wrong, so only its name is looked at.
    pub fn misfits(&self, given: &[(&str, Option<&Value>)]) -> Vec<Misfit> {
        let command = &self.name;
        let mut misfits = Vec::new();
        let mut add =
            |kind, argument, message, help| misfits.push(Misfit { kind, argument, message, help });
        let mut absent: Vec<_> = self
            .parameters
            .iter()
            .filter(|parameter| given.iter().all(|(name, _)| *name != parameter.name))
            .collect();
        for (index, &(name, value)) in given.iter().enumerate() {
            let at = Some(index);
            match (self.parameter(name), value) {
                (Some(_), None) => {}
                (Some(parameter), Some(value)) => match parameter.typed(value) {
                    None => {
                        let (wanted, help) = parameter.expectation();
                        let given = short(&value.to_string()).into_owned();
                        add(MisfitKind::Type, at, format!("`{name}` of `{command}` takes {wanted}, not {given}"), help);
                    }
                    Some(typed) => {
                        if let Some(valid) = parameter.violated_by(&typed) {
                            let message = format!("{} is not a valid value of `{name}`", short(&typed.to_string()));
                            add(MisfitKind::InvalidValue, at, message, valid);
                        }
                    }
                },
                (None, _) if self.outputs.iter().any(|output| output.name == name) => add(
                    MisfitKind::OutputName,
                    at,
                    format!("`{name}` is now an output of `{command}`, not a parameter"),
                    "remove it; it is left out of the call, and supplied to a server that still needs it".into(),
                ),
                (None, _) => {
                    let names = self.parameters.iter().map(|parameter| parameter.name.as_str());
                    // One slip is one mistake, not an unknown name and also a missing one.
                    let meant = nearest(name, absent.iter().map(|parameter| parameter.name.as_str()));
                    let help = match meant {
                        Some(meant) => format!("did you mean `{meant}`?"),
                        None => format!("remove or rename it; `{command}` takes {}", one_of(names)),
                    };
                    absent.retain(|parameter| Some(parameter.name.as_str()) != meant);
                    add(MisfitKind::UnknownParameter, at, format!("`{command}` has no parameter `{}`", short(name)), help);
                }
            }
        }
        for Parameter { name, dtype, default, .. } in absent {
            if *dtype == Dtype::OutputName {
                let message =
                    format!("`{command}` still takes its output's name as the parameter `{name}`");
                add(
                    MisfitKind::OutputName,
                    None,
                    message,
                    format!("add it to choose the name; otherwise `{name}.cif` is sent"),
                );
            } else {
                let value = default.as_ref().map_or("...".into(), Literal::to_string);
                let entry =
                    format!("{{name: {name}, type: {}, value: {value}}}", dtype.suite_type());
                let help =
                    format!("add `- {entry}` to `input_parameters`; QCrBox applies no defaults");
                add(
                    MisfitKind::MissingParameter,
                    None,
                    format!("`{command}` needs the parameter `{name}`"),
                    help,
                );
            }
        }
        misfits
    }
}

impl Parameter {
    /// The value to send, or `None` if the container's `int()`, `bool()` and so on would distort it.
    pub fn typed(&self, value: &Value) -> Option<Value> {
        use Dtype as D;
        let fits = match (self.dtype, value) {
            (dtype, Value::Untyped(Literal { text, quoted })) => {
                let (int, float) =
                    (Literal::int(text).map(Value::Int), Literal::float(text).map(Value::Float));
                return match dtype {
                    D::Int => int,
                    D::Float => float,
                    D::Bool => Literal::bool(text).map(Value::Bool),
                    D::Cif | D::File => None,
                    D::Unknown if !quoted => int
                        .or(float)
                        .or(Literal::strict_bool(text).map(Value::Bool))
                        .or(Some(Value::Str(text.clone()))),
                    D::Str | D::OutputName | D::Unknown => Some(Value::Str(text.clone())),
                };
            }
            (D::Unknown, _) => true,
            (dtype, Value::File { .. }) => matches!(dtype, D::Cif | D::File),
            (dtype, Value::Bool(_)) => dtype == D::Bool,
            (D::Str | D::OutputName, _)
            | (D::Int | D::Float, Value::Int(_))
            | (D::Float, Value::Float(_)) => true,
            (D::Int, Value::Float(number)) => number.fract() == 0.0,
            (D::Int, Value::Str(text)) => text.parse::<i64>().is_ok(),
            (D::Float, Value::Str(text)) => Literal::float(text).is_some(),
            (D::Bool | D::Cif | D::File, _) => false,
        };
        fits.then(|| value.clone())
    }

    fn expectation(&self) -> (&'static str, String) {
        let (wanted, example) = match self.dtype {
            Dtype::Int => ("a whole number", "a value such as `5`"),
            Dtype::Float => ("a number", "a value such as `0.5`"),
            Dtype::Bool => ("a boolean", "`true` or `false`"),
            Dtype::Cif | Dtype::File => {
                ("a file", "its path, or `type: internal_file` with its content")
            }
            Dtype::Str | Dtype::OutputName | Dtype::Unknown => ("text", "the text"),
        };
        (wanted, format!("write `type: {}` with {example}", self.dtype.suite_type()))
    }

    /// What the spec allows, if this value is outside it.
    fn violated_by(&self, value: &Value) -> Option<String> {
        let text = match value {
            Value::Str(text) => text.clone(),
            Value::Int(_) | Value::Float(_) => value.to_string(),
            _ => return None,
        };
        let valid = &self.valid;
        if let (Some((min, max)), Some(number)) = (valid.range, Literal::float(&text))
            && !(min..=max).contains(&number)
        {
            return Some(format!("use a number from {min} to {max}"));
        }
        if !valid.choices.is_empty() && !valid.choices.contains(&text) {
            return Some(suggestion(&text, valid.choices.iter().map(String::as_str), "use"));
        }
        // Python's `re.match` anchors at the start. A pattern that only Python reads is passed over.
        let pattern = valid.regex.as_ref()?;
        let regex = crate::text::regex(&format!("^(?:{pattern})"))?;
        (!regex.is_match(text.as_bytes())).then(|| format!("use text that matches `{pattern}`"))
    }
}
