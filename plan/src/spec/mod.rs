//! An application's commands, whether they come from its spec file or from a server's list.

mod fit;
pub mod pattern;

pub use fit::{Misfit, MisfitKind};

use crate::model::Literal;
use serde::Serialize;

#[derive(Debug, Clone, Serialize)]
pub struct Spec {
    pub slug: String,
    pub version: String,
    pub commands: Vec<Command>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Command {
    pub name: String,
    pub implementation: Implementation,
    pub parameters: Vec<Parameter>,
    pub outputs: Vec<Output>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Implementation {
    Cli {
        pattern: String,
    },
    Python {
        module: String,
        function: String,
    },
    Interactive,
    /// A server's list does not say how a command is run, and nor does `builtin`.
    Hidden,
}

#[derive(Debug, Clone, Serialize)]
pub struct Parameter {
    pub name: String,
    pub dtype: Dtype,
    pub default: Option<Literal>,
    pub valid: ValidValues,
    /// Whether it lists CIF entries, which makes the container convert it.
    pub converted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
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

#[derive(Debug, Clone, Default, Serialize)]
pub struct ValidValues {
    pub range: Option<(f64, f64)>,
    pub choices: Vec<String>,
    pub regex: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Output {
    pub name: String,
    pub filename: String,
    /// The output CIF, as opposed to an artifact.
    pub main: bool,
    pub required: bool,
    pub converted: bool,
}

pub const BUILTIN_SLUG: &str = "builtin";

impl Spec {
    /// The application that needs no server.
    pub fn builtin() -> Self {
        let read_cif = Command {
            name: "read_cif".into(),
            implementation: Implementation::Hidden,
            parameters: vec![Parameter::new("input_cif", "QCrBox.cif_data_file")],
            outputs: vec![Output::new("output_cif", "QCrBox.output_cif", None)],
        };
        Spec { slug: BUILTIN_SLUG.into(), version: "1".into(), commands: vec![read_cif] }
    }

    /// The commands that a suite can drive.
    pub fn testable(&self) -> impl Iterator<Item = &Command> + Clone {
        self.commands.iter().filter(|command| command.implementation != Implementation::Interactive)
    }
}

impl Command {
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
        let dtype = match dtype {
            "str" => Dtype::Str,
            "int" => Dtype::Int,
            "float" => Dtype::Float,
            "bool" => Dtype::Bool,
            "QCrBox.cif_data_file" => Dtype::Cif,
            "QCrBox.data_file" => Dtype::File,
            "QCrBox.output_cif" => Dtype::OutputName,
            _ => Dtype::Unknown,
        };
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
    /// The `type` that a suite gives a parameter of this dtype.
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
    pub fn new(name: &str, dtype: &str, filename: Option<&str>) -> Self {
        let extension = match dtype.strip_prefix("QCrBox.output_") {
            Some("cif" | "interactive_structure") => "cif",
            Some("image") => "png",
            Some("html") => "html",
            Some("interactive_graph") => "json",
            _ => "txt",
        };
        let filename = filename.map_or_else(|| format!("{name}.{extension}"), String::from);
        Output {
            name: name.into(),
            filename,
            main: dtype == "QCrBox.output_cif",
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
