//! A case as the second and third layers of rules see it, with its files read and its spec found.
//!
//! Whatever is `None` here without being optional has been reported already.

use super::expand::sole_expression;
use super::format::FILE_KEYS;
use super::{Compiled, lower};
use crate::Context;
use crate::files::{Content, Problem, Project, Role};
use crate::mistake::Mistake;
use crate::rules::Rule;
use crate::spec::Lookup;
use crate::yaml::{Node, Text, Value as Yaml};
use plan::finding::Span;
use plan::spec::{Command, Misfit, MisfitKind};
use plan::{Assertion, Digest, Literal, Source, Status, Value};
use std::path::{Path, PathBuf};

pub struct Scope<'a> {
    pub context: &'a Context<'a>,
    pub project: &'a Project,
    pub root: &'a Node<'a>,
    pub path: &'a Path,
}

pub struct Suite<'a> {
    pub steps: &'a Steps<'a>,
    pub cases: &'a [Compiled],
}

pub struct Case<'a> {
    pub call: Call<'a>,
    pub steps: Steps<'a>,
    pub suite_steps: &'a Steps<'a>,
    pub checks: Vec<Check<'a>>,
}

#[derive(Default)]
pub struct Steps<'a> {
    pub calls: Vec<Call<'a>>,
    /// Some step has no usable id, so a reference that finds none may mean that one.
    pub incomplete: bool,
}

/// The steps of a suite or of a case, with all that can refer to them.
pub struct Chain<'a> {
    pub own: &'a Steps<'a>,
    /// The suite's steps, for a case.
    pub outer: Option<&'a Steps<'a>>,
    pub main: Option<&'a Call<'a>>,
    /// The ids that are referred to, here or in the suite's cases.
    pub used: Vec<&'a str>,
}

/// A case's own command, or a step.
pub struct Call<'a> {
    pub node: &'a Node<'a>,
    pub slug: Option<Text<'a>>,
    pub version: Option<Text<'a>>,
    pub parameters: Vec<Parameter<'a>>,
    pub spec: Lookup<'a>,
    pub command: Option<&'a Command>,
    /// Each with the place to report it.
    pub misfits: Vec<(Misfit, Span)>,
    pub expects_failure: bool,
}

pub struct Parameter<'a> {
    pub node: &'a Node<'a>,
    pub name: Option<Text<'a>>,
    pub written: Option<Text<'a>>,
    /// `None` if the spelling does not fit the declared type. A step's output has a blank source.
    pub value: Option<Value>,
    pub file: Option<File<'a>>,
}

pub struct File<'a> {
    /// `None` for content that stands in the suite.
    pub path: Option<Text<'a>>,
    pub role: Role,
    pub content: Result<Content, Problem>,
}

pub struct Check<'a> {
    pub node: &'a Node<'a>,
    pub reference: Option<File<'a>>,
    pub reference_path: Option<PathBuf>,
    pub assertion: Option<Assertion>,
}

/// `${{ setup.ID.output }}` or `${{ setup.ID.outputs.NAME }}`.
#[derive(Clone, Copy)]
pub struct StepOutput<'a> {
    pub id: &'a str,
    pub name: Option<&'a str>,
    pub well_formed: bool,
}

impl<'a> Scope<'a> {
    pub fn case(&self, node: &'a Node<'a>, suite_steps: &'a Steps<'a>) -> Case<'a> {
        let checks: Vec<_> =
            node.list("expected_results").iter().map(|check| self.check(check)).collect();
        let expects_failure =
            checks.iter().any(|check| check.assertion == Some(Assertion::Status(Status::Failed)));
        Case {
            call: Call { expects_failure, ..self.call(node) },
            steps: self.steps(node),
            suite_steps,
            checks,
        }
    }

    pub fn steps(&self, owner: &'a Node<'a>) -> Steps<'a> {
        let calls: Vec<_> = owner.list("setup").iter().map(|step| self.call(step)).collect();
        let is_broken =
            owner.get("setup").is_some_and(|setup| matches!(setup.value, Yaml::Invalid));
        Steps { incomplete: is_broken || calls.iter().any(|call| call.id().is_none()), calls }
    }

    fn call(&self, node: &'a Node<'a>) -> Call<'a> {
        let own_or_suite = |key| node.get(key).or_else(|| self.root.get(key)).and_then(Node::text);
        let slug = own_or_suite("application_slug");
        // Another application does not inherit the suite's version.
        let is_other = slug.map(|slug| slug.text) != self.root.word("application_slug");
        let version = if is_other {
            node.field("application_version")
        } else {
            own_or_suite("application_version")
        };
        let parameters: Vec<_> = node
            .list("input_parameters")
            .iter()
            .map(|parameter| self.parameter(parameter))
            .collect();
        let spec = match (slug, version) {
            (Some(slug), Some(version)) => {
                self.context.specs.find(slug.text, version.text, self.path)
            }
            _ => Lookup::Unavailable,
        };
        let mut call = Call {
            node,
            slug,
            version,
            parameters,
            spec,
            command: None,
            misfits: Vec::new(),
            expects_failure: false,
        };
        if let (Lookup::Found(spec), Some(name)) = (&call.spec, node.field("command_name")) {
            match spec.command(name.text) {
                Ok(command) => {
                    (call.command, call.misfits) =
                        (Some(command), call.misfits_with(command, name.span))
                }
                Err(misfit) => call.misfits.push((misfit, name.span)),
            }
        }
        call
    }

    fn parameter(&self, node: &'a Node<'a>) -> Parameter<'a> {
        let (name, written) = (node.field("name"), node.field("value"));
        let inline = written.filter(|_| node.word("type") == Some("internal_file"));
        let file = self.file(node).or_else(|| {
            Some(File {
                path: None,
                role: Role::Input,
                content: Ok(self.context.files.inline(inline?.text.as_bytes())),
            })
        });
        let as_file = || {
            let filename = node
                .word("upload_filename")
                .map_or_else(|| format!("{}.cif", name.map_or("", |name| name.text)), String::from);
            let digest = file
                .as_ref()
                .and_then(|file| file.content.as_ref().ok())
                .map_or(Digest([0; 32]), |content| content.digest);
            Some(Value::File { filename, source: Source::Blob(digest) })
        };
        let value = written.and_then(|written| {
            match node.get("type").map(|kind| kind.text().map(|word| word.text)) {
                None if node.entry("upload_filename").is_some()
                    || StepOutput::parse(written.text).is_some() =>
                {
                    None
                }
                None => Some(Value::untyped(written.literal())),
                Some(Some("external_file" | "internal_file" | "step_output")) => as_file(),
                Some(_) if StepOutput::parse(written.text).is_some() => None,
                Some(Some("str")) => Some(Value::Str(written.text.into())),
                Some(Some("int")) => Literal::int(written.text)
                    .map(Value::Int)
                    .or(Literal::strict_bool(written.text).map(Value::Bool)),
                Some(Some("float")) => Literal::float(written.text).map(Value::Float),
                Some(Some("bool")) => Literal::bool(written.text).map(Value::Bool),
                Some(_) => None,
            }
        });
        Parameter { node, name, written, value, file }
    }

    fn check(&self, node: &'a Node<'a>) -> Check<'a> {
        let mut reference = self.file(node);
        let reference_path = reference
            .as_ref()
            .and_then(|file| self.context.files.resolve(self.project, file.path?.text).ok());
        let digest = reference.as_ref().and_then(|file| Some(file.content.as_ref().ok()?.digest));
        if self.context.options.updating_references {
            reference.take_if(|file| matches!(file.content, Ok(_) | Err(Problem::Missing(_))));
        }
        Check { node, reference, reference_path, assertion: lower::assertion(node, digest) }
    }

    fn file(&self, node: &'a Node<'a>) -> Option<File<'a>> {
        let key = FILE_KEYS.iter().find(|key| node.word(key.when.0) == Some(key.when.1))?;
        let path = node.field(key.key).filter(|path| StepOutput::parse(path.text).is_none())?;
        Some(File {
            path: Some(path),
            role: key.role,
            content: self.context.files.load(self.project, path.text, key.role),
        })
    }
}

impl<'a> Case<'a> {
    /// Its own steps, and then its command.
    pub fn calls(&self) -> impl Iterator<Item = &Call<'a>> {
        self.steps.calls.iter().chain([&self.call])
    }

    pub fn chain(&self) -> Chain<'_> {
        let used =
            self.calls().flat_map(Call::references).map(|(reference, _)| reference.id).collect();
        Chain { own: &self.steps, outer: Some(self.suite_steps), main: Some(&self.call), used }
    }
}

impl Suite<'_> {
    pub fn chain(&self) -> Chain<'_> {
        let by_steps =
            self.steps.calls.iter().flat_map(Call::references).map(|(reference, _)| reference.id);
        let by_cases = self.cases.iter().flat_map(|case| &case.references).map(String::as_str);
        let mut used: Vec<_> = by_steps.chain(by_cases).collect();
        used.sort_unstable();
        used.dedup();
        Chain { own: self.steps, outer: None, main: None, used }
    }
}

impl<'a> Chain<'a> {
    pub fn visible(&self) -> impl Iterator<Item = &'a Call<'a>> + Clone + use<'a> {
        self.outer.into_iter().chain([self.own]).flat_map(|steps| &steps.calls)
    }

    pub fn step(&self, id: &str) -> Option<&'a Call<'a>> {
        self.visible().find(|step| step.id().is_some_and(|own| own.text == id))
    }

    /// The references that its own calls make.
    pub fn references(&self) -> impl Iterator<Item = (StepOutput<'a>, Span)> + use<'a> {
        self.own.calls.iter().chain(self.main).flat_map(Call::references)
    }
}

impl<'a> Call<'a> {
    pub fn id(&self) -> Option<Text<'a>> {
        self.node.field("id")
    }

    pub fn references(&self) -> impl Iterator<Item = (StepOutput<'a>, Span)> {
        self.parameters
            .iter()
            .filter_map(|parameter| Some((parameter.step_output()?, parameter.written?.span)))
    }

    /// Its misfits of one kind, as mistakes of the rule about that kind.
    pub fn mistakes(&self, rule: &'static Rule, kind: MisfitKind) -> impl Iterator<Item = Mistake> {
        let of_kind = self.misfits.iter().filter(move |(misfit, _)| misfit.kind == kind);
        of_kind.map(|(misfit, span)| rule.at(*span, &misfit.message, &misfit.help))
    }

    fn misfits_with(&self, command: &Command, command_span: Span) -> Vec<(Misfit, Span)> {
        use MisfitKind::{InvalidValue, Type};
        let named: Vec<_> = self
            .parameters
            .iter()
            .filter_map(|parameter| Some((parameter.name?, parameter)))
            .collect();
        let given: Vec<_> =
            named.iter().map(|(name, parameter)| (name.text, parameter.value.as_ref())).collect();
        let list_is_broken = self
            .node
            .get("input_parameters")
            .is_some_and(|list| matches!(list.value, Yaml::Invalid));
        let knows_all = named.len() == self.parameters.len() && !list_is_broken;
        let locate = |misfit: Misfit| {
            let span = match misfit.argument.map(|index| named[index]) {
                Some((_, parameter)) if matches!(misfit.kind, Type | InvalidValue) => {
                    parameter.written?.span
                }
                Some((name, _)) => name.span,
                None => knows_all.then_some(command_span)?,
            };
            Some((misfit, span))
        };
        command.misfits(&given).into_iter().filter_map(locate).collect()
    }
}

impl<'a> Parameter<'a> {
    pub fn kind(&self) -> Option<&'a str> {
        self.node.word("type")
    }

    pub fn step_output(&self) -> Option<StepOutput<'a>> {
        StepOutput::parse(self.written.filter(|_| self.kind() != Some("internal_file"))?.text)
    }

    /// How messages refer to it.
    pub fn label(&self) -> String {
        self.name.map_or("this parameter".into(), |name| format!("`{name}`"))
    }

    /// The name that a file is sent under, and where the suite settles it.
    pub fn upload_name(&self) -> Option<Text<'_>> {
        let Some(Value::File { filename, .. }) = &self.value else { return None };
        let place = self.node.get("upload_filename").map_or(self.name, Node::text)?;
        Some(Text { text: filename, ..place })
    }
}

impl<'a> StepOutput<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let path = sole_expression(text)?.strip_prefix("setup.")?;
        let (id, rest) = path.split_once('.').unwrap_or((path, ""));
        let name = rest.strip_prefix("outputs.").filter(|name| !name.is_empty());
        Some(StepOutput { id, name, well_formed: rest == "output" || name.is_some() })
    }
}
