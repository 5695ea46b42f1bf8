//! The other file that a check compares with, or takes a value from.

use crate::ast::StepOutput;
use crate::files::{File, Loader, Role};
use crate::format::Kind::{self, Name, Object, OrMap};
use crate::format::{Field, Key, Shape, keys, optional, required};
use crate::yaml::{Node, Text, Value};
use plan::finding::Span;

#[rustfmt::skip]
const ORIGIN: &[Key] = &[
    optional(keys::INPUT, Name, "A file parameter of the command."),
    optional(keys::STEP, Name, "The `id` of a step."),
    optional(keys::OUTPUT, Name, "One of that step's outputs. The default is its output CIF."),
];

#[rustfmt::skip]
pub const KEY: Key = required(keys::REFERENCE, OrMap(&Name, &Object(&Shape { noun: "a reference to an input or a step", keys: &[ORIGIN] })),
    "The file to compare with: a path relative to the suite, `{input: NAME}` or `{step: ID}`.");

#[rustfmt::skip]
pub const BORROWED: Kind = Object(&Shape { noun: "a value from an input or a step", keys: &[ORIGIN, &[
    optional(keys::CIF_ENTRY_NAME, Name, "The data name to read there. The default is the check's own."),
]]});

pub enum Reference<'a> {
    File(File<'a>),
    Origin(Origin<'a>),
}

/// `{input: NAME}` or `{step: ID}`.
pub struct Origin<'a> {
    pub span: Span,
    pub input: Field<Text<'a>>,
    pub step: Field<Text<'a>>,
    pub output: Field<Text<'a>>,
    pub name: Field<Text<'a>>,
}

impl<'a> Reference<'a> {
    /// `None` if it is absent or has a finding.
    pub fn parse(check: &'a Node<'a>, files: &Loader, role: Role) -> Option<Self> {
        let node = check.get(keys::REFERENCE)?;
        match node.text() {
            Some(path) => Some(Reference::File(files.load(path, role))),
            None => Origin::parse(node).map(Reference::Origin),
        }
    }

    pub fn lower(&self) -> Option<(plan::Reference, Option<Span>)> {
        Some(match self {
            Reference::File(file) => {
                let path = file.path?;
                (
                    plan::Reference::File { path: path.text.into(), content: file.digest() },
                    Some(path.span),
                )
            }
            Reference::Origin(origin) => (origin.lower()?, Some(origin.span)),
        })
    }
}

impl<'a> Origin<'a> {
    /// `None` unless it is a mapping.
    pub fn parse(node: &'a Node<'a>) -> Option<Self> {
        matches!(node.value, Value::Map(_)).then(|| Origin {
            span: node.span,
            input: Field::text(node, keys::INPUT),
            step: Field::text(node, keys::STEP),
            output: Field::text(node, keys::OUTPUT),
            name: Field::text(node, keys::CIF_ENTRY_NAME),
        })
    }

    pub fn step_output(&self) -> Option<(StepOutput<'a>, Span)> {
        let id = self.step.get()?;
        Some((StepOutput { id: id.text, name: self.output.str(), well_formed: true }, id.span))
    }

    pub fn lower(&self) -> Option<plan::Reference> {
        match self.step.owned() {
            Some(id) => Some(plan::Reference::Step { id, output: self.output.owned() }),
            None => self.input.owned().map(plan::Reference::Input),
        }
    }

    pub fn borrowed(&self) -> Option<plan::Borrowed> {
        Some(plan::Borrowed { from: self.lower()?, name: self.name.owned() })
    }
}
