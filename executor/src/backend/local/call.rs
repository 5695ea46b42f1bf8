//! One call of a command: its arguments as the container passes them, and the files that it leaves.

use crate::outcome::{Blob, Ending, IoContext, IoError, Produced};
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
}

impl<'a> Call<'a> {
    pub fn new(command: &'a Command, bound: Arguments, folder: &Path) -> Self {
        let (mut arguments, mut files) = (Map::new(), Vec::new());
        for (name, value) in bound {
            let Some(parameter) = command.parameter(&name) else { continue };
            if value.is_file() {
                files.push(parameter);
            }
            arguments.insert(name, converted(parameter.dtype, value, folder));
        }
        arguments.extend(
            command
                .outputs
                .iter()
                .map(|output| (output.name.clone(), output.filename.as_str().into())),
        );
        Call { command, folder: folder.into(), arguments, files }
    }

    pub fn cif_inputs(&self) -> impl Iterator<Item = &'a Parameter> {
        self.files.iter().copied().filter(|parameter| parameter.dtype == Dtype::Cif)
    }

    /// The files that the latest registry could take for CIFs, whatever their dtype.
    pub fn cif_uploads(&self) -> impl Iterator<Item = &'a Parameter> {
        self.files.iter().copied().filter(|parameter| {
            let path = self.arguments[&parameter.name].as_str().unwrap_or_default();
            let head = plan::disk::head(Path::new(path), 1 << 16);
            parameter.dtype == Dtype::Cif || memchr::memmem::find(&head, b"data_").is_some()
        })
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

    fn declared_main(&self) -> Option<PathBuf> {
        let name = Path::new(self.arguments.get(self.command.main_output_name()?)?.as_str()?);
        let stays_inside = name.is_relative() && name.iter().all(|part| part != "..");
        stays_inside.then(|| self.folder.join(name))
    }

    /// The file that a function returned, or else the declared one. Returning anything else fails it.
    pub fn main_output(
        &self,
        returned: Option<PathBuf>,
        produced: &mut Produced,
    ) -> Option<PathBuf> {
        match returned {
            _ if !produced.outcome.succeeded() => None,
            Some(path) if path.is_file() => Some(path),
            Some(path) => {
                let shown = path.strip_prefix(&self.folder).unwrap_or(&path).display();
                produced.overrule(Ending::Failed(Some(format!(
                    "it returned `{shown}`, which is not a file"
                ))));
                None
            }
            None => self.declared_main().filter(|path| path.is_file()),
        }
    }

    pub fn collect_main(
        &self,
        main: &Path,
        merged: Option<&Path>,
        produced: &mut Produced,
    ) -> Result<(), IoError> {
        let filename = main.file_name().unwrap_or_default().to_string_lossy();
        let name = self.command.main_output_name().unwrap_or(&filename);
        produced.add_output(name, &filename, true, self.read(merged.unwrap_or(main))?);
        Ok(())
    }

    pub fn collect_artifacts(&self, produced: &mut Produced) -> Result<(), IoError> {
        for artifact in self.command.outputs.iter().filter(|output| !output.main) {
            let path = self.folder.join(&artifact.filename);
            if !produced.outcome.succeeded() {
                break;
            } else if path.is_file() {
                produced.add_output(&artifact.name, &artifact.filename, false, self.read(&path)?);
            } else if artifact.required {
                let reason =
                    format!("it did not write its required output `{}`", artifact.filename);
                produced.overrule(Ending::Failed(Some(reason)));
            }
        }
        Ok(())
    }

    fn read(&self, path: &Path) -> Result<Blob, IoError> {
        let shown = path.strip_prefix(&self.folder).unwrap_or(path).display();
        Blob::open(path).cannot("read", format_args!("the output {shown}"))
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
