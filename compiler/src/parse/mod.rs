//! Turns the YAML tree into the typed one, reading each file and finding each spec on the way.

pub mod expand;
pub mod grammar;
pub mod marks;
pub mod recognise;
pub mod shape;
pub mod template;

use crate::ast::{Call, Parameter, StepOutput, Steps};
use crate::files::{Loader, Role};
use crate::format::{Field, ParameterType, keys};
use crate::spec::{Library, Lookup};
use crate::yaml::{Node, Text};
use plan::finding::Span;
use plan::spec::{Command, Misfit, MisfitKind};
use plan::{Digest, Literal, Source, Value};
use std::collections::BTreeMap;
use std::path::Path;

/// For one suite.
pub struct Parser<'a> {
    pub files: Loader<'a>,
    pub specs: &'a Library,
    pub root: &'a Node<'a>,
    pub path: &'a Path,
    /// By slug. They replace those that the suite names.
    pub versions: &'a BTreeMap<String, String>,
}

impl<'a> Parser<'a> {
    /// Of the suite or of a case.
    pub fn steps(&self, owner: &'a Node<'a>) -> Steps<'a> {
        let is_broken = Field::list(owner, keys::SETUP, |_| ()).is_reported();
        Steps::new(owner.list(keys::SETUP).iter().map(|step| self.call(step)).collect(), is_broken)
    }

    /// A case's own command, or a step.
    pub fn call(&self, node: &'a Node<'a>) -> Call<'a> {
        let (own_slug, own_version) = (
            Field::text(node, keys::APPLICATION_SLUG),
            Field::text(node, keys::APPLICATION_VERSION),
        );
        let suite_slug = self.root.field(keys::APPLICATION_SLUG);
        let slug = if own_slug.is_absent() { suite_slug } else { own_slug.get() };
        // Another application does not inherit the suite's version.
        let inherits = own_version.is_absent()
            && slug.map(|slug| slug.text) == suite_slug.map(|slug| slug.text);
        let version =
            if inherits { self.root.field(keys::APPLICATION_VERSION) } else { own_version.get() };
        let other = slug.and_then(|slug| self.versions.get(slug.text));
        let version = version.map(|written| other.map_or(written, |text| Text { text, ..written }));
        let mut call = Call {
            span: node.span,
            id: node.field(keys::ID),
            own_slug,
            own_version,
            slug,
            version,
            command_name: node.field(keys::COMMAND_NAME),
            parameters: node
                .list(keys::INPUT_PARAMETERS)
                .iter()
                .map(|parameter| self.parameter(parameter))
                .collect(),
            has_broken_parameter: node.get(keys::INPUT_PARAMETERS).is_some_and(Node::is_broken),
            timeout: node.field(keys::TIMEOUT_SECONDS),
            cache: node.flag(keys::CACHE) != Some(false),
            spec: slug.zip(version).map_or(Lookup::Unavailable, |(slug, version)| {
                self.specs.find(slug.text, version.text, self.path)
            }),
            command: None,
            misfits: Vec::new(),
            expects_failure: false,
        };
        if let (Lookup::Found(spec), Some(name)) = (&call.spec, call.command_name) {
            match spec.command(name.text) {
                Ok(command) => {
                    let has_list = !Field::list(node, keys::INPUT_PARAMETERS, |_| ()).is_reported();
                    (call.command, call.misfits) = (
                        Some(command),
                        misfits(&call.parameters, command, has_list.then_some(name.span)),
                    );
                }
                Err(misfit) => call.misfits.push((misfit, name.span)),
            }
        }
        call
    }

    fn parameter(&self, node: &'a Node<'a>) -> Parameter<'a> {
        let (kind, written) = (Field::word(node, keys::TYPE), node.field(keys::VALUE));
        let step_output = written
            .filter(|_| kind.value() != Some(ParameterType::InternalFile))
            .and_then(|written| step_output(written.text));
        let file =
            written.filter(|_| step_output.is_none()).and_then(|written| match kind.value()? {
                ParameterType::ExternalFile => Some(self.files.load(written, Role::Input)),
                ParameterType::InternalFile => Some(self.files.inline(written)),
                ParameterType::Str
                | ParameterType::Int
                | ParameterType::Float
                | ParameterType::Bool
                | ParameterType::StepOutput => None,
            });
        let upload_filename = Field::text(node, keys::UPLOAD_FILENAME);
        let parameter = Parameter {
            name: node.field(keys::NAME),
            kind,
            written,
            upload_filename,
            step_output,
            file,
            value: None,
        };
        Parameter { value: written.and_then(|written| typed(&parameter, written)), ..parameter }
    }
}

fn typed(parameter: &Parameter, written: Text) -> Option<Value> {
    let plain = Some(written.text).filter(|_| parameter.step_output.is_none());
    if parameter.kind.is_absent() {
        return plain
            .filter(|_| parameter.upload_filename.is_absent())
            .map(|_| Value::untyped(written.literal()));
    }
    match parameter.kind.value()? {
        ParameterType::Str => Some(Value::Str(plain?.into())),
        ParameterType::Int => {
            Literal::int(plain?).map(Value::Int).or(Literal::strict_bool(plain?).map(Value::Bool))
        }
        ParameterType::Float => Literal::float(plain?).map(Value::Float),
        ParameterType::Bool => Literal::bool(plain?).map(Value::Bool),
        ParameterType::ExternalFile | ParameterType::InternalFile | ParameterType::StepOutput => {
            let by_default = || format!("{}.cif", parameter.name.map_or("", |name| name.text));
            let digest =
                parameter.file.as_ref().and_then(|file| file.digest()).unwrap_or(Digest([0; 32]));
            Some(Value::File {
                filename: parameter.upload_filename.owned().unwrap_or_else(by_default),
                source: Source::Blob(digest),
            })
        }
    }
}

fn step_output(text: &str) -> Option<StepOutput<'_>> {
    let (id, rest) = expand::step_path(text)?;
    let name = rest.strip_prefix("outputs.").filter(|name| !name.is_empty());
    Some(StepOutput { id, name, well_formed: rest == "output" || name.is_some() })
}

/// Each with the place to report it. A lacking parameter goes to `command_span`, unless some
/// parameter has no usable name and so may be that one.
fn misfits(
    parameters: &[Parameter],
    command: &Command,
    command_span: Option<Span>,
) -> Vec<(Misfit, Span)> {
    let named: Vec<_> =
        parameters.iter().filter_map(|parameter| Some((parameter.name?, parameter))).collect();
    let given: Vec<_> =
        named.iter().map(|(name, parameter)| (name.text, parameter.value.as_ref())).collect();
    let locate = |misfit: Misfit| {
        let span = match misfit.argument.map(|index| named[index]) {
            Some((_, parameter))
                if matches!(misfit.kind, MisfitKind::Type | MisfitKind::InvalidValue) =>
            {
                parameter.written?.span
            }
            Some((name, _)) => name.span,
            None => command_span.filter(|_| named.len() == parameters.len())?,
        };
        Some((misfit, span))
    };
    command.misfits(&given).into_iter().filter_map(locate).collect()
}
