//! One call of a command: its arguments as the container passes them.

use plan::spec::pattern::{self, Placeholder};
use plan::spec::{Command, Dtype, Implementation, Parameter};
use plan::{Arguments, Value};
use serde_json::{Map, Value as Json};
use std::path::{Path, PathBuf};

pub struct Call<'a> {
    pub command: &'a Command,
    pub folder: PathBuf,
    /// Converted to their dtypes, with files as paths, and with the file name of each output.
    pub arguments: Map<String, Json>,
    /// In the suite's order.
    files: Vec<&'a Parameter>,
    /// Those that the latest registry could take for CIFs, whatever their dtype.
    pub cif_uploads: Vec<&'a Parameter>,
}

impl<'a> Call<'a> {
    /// `folder` is as the command sees it, and `staged` is where we can read its inputs.
    pub fn new(command: &'a Command, bound: Arguments, folder: &Path, staged: &Path) -> Self {
        let (mut arguments, mut files, mut cif_uploads) = (Map::new(), Vec::new(), Vec::new());
        for (name, value) in bound {
            let Some(parameter) = command.parameter(&name) else { continue };
            if let Value::File { filename, .. } = &value {
                files.push(parameter);
                let has_block = || {
                    memchr::memmem::find(
                        &plan::disk::head(&staged.join(filename), 1 << 16),
                        b"data_",
                    )
                    .is_some()
                };
                cif_uploads
                    .extend((parameter.dtype == Dtype::Cif || has_block()).then_some(parameter));
            }
            arguments.insert(name, converted(parameter.dtype, value, folder));
        }
        arguments.extend(
            command
                .outputs
                .iter()
                .map(|output| (output.name.clone(), output.filename.as_str().into())),
        );
        Call { command, folder: folder.into(), arguments, files, cif_uploads }
    }

    /// As they are now, which may be converted.
    pub fn input_paths(&self) -> impl Iterator<Item = &Path> {
        self.files
            .iter()
            .filter_map(|parameter| self.arguments[&parameter.name].as_str())
            .map(Path::new)
    }

    pub fn as_python_arguments(&self) -> String {
        let literal = |value: &Json| {
            if value.is_string() { value.to_string() } else { as_python_prints(value) }
        };
        self.arguments
            .iter()
            .map(|(name, value)| format!("{name}={}", literal(value)))
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn cif_inputs(&self) -> impl Iterator<Item = &'a Parameter> {
        self.files.iter().copied().filter(|parameter| parameter.dtype == Dtype::Cif)
    }

    /// Whether the spec lists CIF entries that QCrBoxTools has to act on.
    pub fn converts(&self) -> bool {
        self.cif_inputs().any(|input| input.converted) || self.merge_keys().is_some()
    }

    pub fn needs_python(&self) -> bool {
        match &self.command.implementation {
            Implementation::Python { .. } => true,
            Implementation::Cli { pieces } => {
                pattern::placeholders(pieces).any(Placeholder::is_formatted)
            }
            Implementation::Interactive | Implementation::Hidden => false,
        }
    }

    /// The first CIF input, and the parameter or output whose entry lists govern the merge into it.
    pub fn merge_keys(&self) -> Option<(&str, &str)> {
        let input = self.cif_inputs().next()?;
        let name = self.command.main_output_name().unwrap_or(&input.name);
        let is_listed =
            self.command.outputs.iter().any(|output| output.name == name && output.converted)
                || self.command.parameter(name).is_some_and(|parameter| parameter.converted);
        is_listed.then_some((&input.name, name))
    }

    /// Where the spec says that it writes.
    pub fn declared_outputs(&self) -> Vec<PathBuf> {
        let artifacts = self.command.outputs.iter().filter(|output| !output.main);
        artifacts
            .map(|output| self.folder.join(&output.filename))
            .chain(self.declared_main())
            .collect()
    }

    pub fn declared_main(&self) -> Option<PathBuf> {
        let name = Path::new(self.arguments.get(self.command.main_output_name()?)?.as_str()?);
        let stays_inside = name.is_relative() && name.iter().all(|part| part != "..");
        stays_inside.then(|| self.folder.join(name))
    }
}

/// As the container's `str()`, `int()` and `float()` leave a value.
fn converted(dtype: Dtype, value: Value, folder: &Path) -> Json {
    match (dtype, value) {
        (_, Value::File { filename, .. }) => folder.join(filename).to_string_lossy().into(),
        (Dtype::Int, Value::Float(number)) => (number as i64).into(),
        (Dtype::Int, Value::Str(text)) => text.parse::<i64>().ok().into(),
        (Dtype::Float, Value::Int(number)) => (number as f64).into(),
        (Dtype::Float, Value::Str(text)) => text.parse::<f64>().ok().into(),
        (Dtype::Str | Dtype::OutputName, value) => as_python_prints(&value.to_json()).into(),
        (_, value) => value.to_json(),
    }
}

/// Python's `str()` of an argument.
pub fn as_python_prints(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        Json::Bool(flag) => if *flag { "True" } else { "False" }.into(),
        Json::Number(number) if number.is_f64() => {
            // Rust switches to an exponent at the same sizes, but writes `1e-7` for `1e-07`.
            let text = format!("{:?}", number.as_f64().unwrap_or_default());
            match text.split_once('e').map(|(digits, power)| (digits, power.parse::<i32>())) {
                Some((digits, Ok(power))) => format!("{digits}e{power:+03}"),
                Some((_, Err(_))) | None => text,
            }
        }
        other => other.to_string(),
    }
}
