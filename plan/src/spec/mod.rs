//! An application's commands, whether they come from its spec file or from a server's list.

mod digest;
mod fit;
pub mod pattern;

pub use digest::digest;
pub use fit::{Misfit, MisfitKind, Misfits};

use crate::model::Literal;

#[derive(Debug, Clone)]
pub struct Spec {
    pub slug: String,
    pub version: String,
    pub commands: Vec<Command>,
}

#[derive(Debug, Clone)]
pub struct Command {
    pub name: String,
    pub implementation: Implementation,
    pub parameters: Vec<Parameter>,
    pub outputs: Vec<Output>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Implementation {
    Cli {
        pieces: Vec<pattern::Piece>,
    },
    Python {
        module: String,
        function: String,
    },
    Interactive,
    /// A server's list does not say how a command is run, and nor does `builtin`.
    Hidden,
}

#[derive(Debug, Clone)]
pub struct Parameter {
    pub name: String,
    pub dtype: Dtype,
    pub default: Option<Literal>,
    pub valid: ValidValues,
    /// Whether it lists CIF entries, which makes the container convert it.
    pub converted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dtype {
    Str,
    Int,
    Float,
    Bool,
    Cif,
    File,
    /// The name of the output CIF, which the 2025 generation takes as a parameter.
    OutputName,
    Unknown,
}

#[derive(Debug, Clone, Default)]
pub struct ValidValues {
    pub range: Option<(f64, f64)>,
    pub choices: Vec<String>,
    pub regex: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Output {
    pub name: String,
    pub filename: String,
    /// The output CIF, as opposed to an artifact.
    pub main: bool,
    pub required: bool,
    pub converted: bool,
}

const DTYPES: [(&str, Dtype); 7] = [
    ("str", Dtype::Str),
    ("int", Dtype::Int),
    ("float", Dtype::Float),
    ("bool", Dtype::Bool),
    ("QCrBox.cif_data_file", Dtype::Cif),
    ("QCrBox.data_file", Dtype::File),
    (Output::MAIN_DTYPE, Dtype::OutputName),
];

/// Each dtype of an output, with the extension of its default file name.
const OUTPUT_DTYPES: [(&str, &str); 6] = [
    (Output::MAIN_DTYPE, "cif"),
    ("QCrBox.output_text", "txt"),
    ("QCrBox.output_image", "png"),
    ("QCrBox.output_html", "html"),
    ("QCrBox.output_interactive_structure", "cif"),
    ("QCrBox.output_interactive_graph", "json"),
];

/// A command of `builtin` that no suite can call. It takes any files and returns the first, under the
/// name in its argument of this same name, so that a check can wait for all of them.
pub const GATHER: &str = "(gather)";
pub const BUILTIN_SLUG: &str = "builtin";

impl Spec {
    /// The application that needs no server.
    pub fn builtin() -> Self {
        let read_cif = Command {
            name: "read_cif".into(),
            implementation: Implementation::Hidden,
            parameters: vec![Parameter::new("input_cif", "QCrBox.cif_data_file")],
            outputs: vec![Output::new("output_cif", Output::MAIN_DTYPE, None)],
        };
        Spec { slug: BUILTIN_SLUG.into(), version: "1".into(), commands: vec![read_cif] }
    }

    /// The commands that a suite should cover: all that are no part of an interactive session.
    pub fn ordinary_commands(&self) -> impl Iterator<Item = &Command> + Clone {
        let is_ordinary = |command: &&Command| {
            !command.is_interactive() && SessionStep::of(&command.name).is_none()
        };
        self.commands.iter().filter(is_ordinary)
    }

    /// Only the latest generation has `outputs`.
    pub fn is_latest_generation(&self) -> bool {
        self.commands.iter().any(|command| !command.outputs.is_empty())
    }
}

/// A part of an interactive session, which the latest generation registers as a command.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SessionStep {
    Prepare,
    /// The program's own window or terminal.
    Run,
    Finalise,
}

impl SessionStep {
    const PREFIX: &str = "__interactive_";

    /// Its key under `interactive_lifecycle`.
    pub fn key(self) -> &'static str {
        match self {
            SessionStep::Prepare => "prepare",
            SessionStep::Run => "run",
            SessionStep::Finalise => "finalise",
        }
    }

    pub fn command_name(self) -> String {
        format!("{}{}", Self::PREFIX, self.key())
    }

    pub fn of(command_name: &str) -> Option<Self> {
        let key = command_name.strip_prefix(Self::PREFIX)?;
        [Self::Prepare, Self::Run, Self::Finalise].into_iter().find(|step| step.key() == key)
    }
}

impl Command {
    pub fn parameter(&self, name: &str) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }

    pub fn is_interactive(&self) -> bool {
        self.implementation == Implementation::Interactive
            || SessionStep::of(&self.name) == Some(SessionStep::Run)
    }

    /// The name under which either generation declares the output CIF.
    pub fn main_output_name(&self) -> Option<&str> {
        let declared = self.outputs.iter().find(|output| output.main).map(|output| &output.name);
        let parameter =
            || self.parameters.iter().find(|parameter| parameter.dtype == Dtype::OutputName);
        declared.or_else(|| Some(&parameter()?.name)).map(String::as_str)
    }
}

impl Parameter {
    pub fn new(name: &str, dtype: &str) -> Self {
        let known = DTYPES.iter().find(|(name, _)| *name == dtype);
        let dtype = known.map_or(Dtype::Unknown, |(_, dtype)| *dtype);
        Parameter {
            name: name.into(),
            dtype,
            default: None,
            valid: ValidValues::default(),
            converted: false,
        }
    }
}

impl Dtype {
    pub fn names() -> impl Iterator<Item = &'static str> + Clone {
        DTYPES.iter().map(|(name, _)| *name)
    }

    /// The `type` that a suite gives a parameter of this dtype, for advice.
    pub fn suite_type(self) -> &'static str {
        match self {
            Dtype::Str | Dtype::OutputName | Dtype::Unknown => "str",
            Dtype::Int => "int",
            Dtype::Float => "float",
            Dtype::Bool => "bool",
            Dtype::Cif | Dtype::File => "external_file",
        }
    }
}

impl Output {
    pub const MAIN_DTYPE: &str = "QCrBox.output_cif";

    pub fn dtypes() -> impl Iterator<Item = &'static str> + Clone {
        OUTPUT_DTYPES.iter().map(|(name, _)| *name)
    }

    pub fn new(name: &str, dtype: &str, filename: Option<&str>) -> Self {
        let known = OUTPUT_DTYPES.iter().find(|(name, _)| *name == dtype);
        let extension = known.map_or("txt", |(_, extension)| extension);
        let filename = filename.map_or_else(|| format!("{name}.{extension}"), String::from);
        Output {
            name: name.into(),
            filename,
            main: dtype == Self::MAIN_DTYPE,
            required: true,
            converted: false,
        }
    }
}

/// Whether `wanted` picks an output: by its declared name, its file name, or that without extension.
pub fn names_output(wanted: &str, name: &str, filename: &str) -> bool {
    wanted == name
        || wanted == filename
        || filename.rsplit_once('.').is_some_and(|(stem, _)| stem == wanted)
}
