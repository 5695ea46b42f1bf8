//! The kinds of check. Each module has the keys of one kind, its typed form, how that is parsed,
//! and what it becomes in a plan.

pub mod cif_value;
pub mod compare;
pub mod geometry;
pub mod json_value;
mod place;
pub mod reference;
pub mod status;
pub mod structure_compare;
pub mod structure_valid;
pub mod text;
pub mod text_compare;
pub mod value_test;

pub use place::Place;

use crate::files::{File, Loader};
use crate::format::Kind::Word;
use crate::format::{Field, Key, Located, Shape, Vocabulary, keys, optional, words};
use crate::yaml::{Node, Text};
use cif_value::CifValue;
use compare::Compare;
use geometry::Geometry;
use json_value::JsonValue;
use plan::Assertion;
use plan::finding::Span;
use reference::{Origin, Reference};
use status::StatusCheck;
use std::sync::{Arc, OnceLock};
use structure_compare::StructureCompare;
use structure_valid::StructureValid;
use text::TextCheck;
use text_compare::TextCompare;
use value_test::ValueTest;

words!(ResultType {
    Status = "status",
    CifValue = "cif_value",
    CifLoopValue = "cif_loop_value",
    CifCompare = "cif_compare",
    StructureValid = "structure_valid",
    StructureCompare = "structure_compare",
    Geometry = "geometry",
    Text = "text",
    TextCompare = "text_compare",
    JsonValue = "json_value",
});
words!(Notation { Exact = "exact", Any = "any" });

#[rustfmt::skip]
pub const KINDS: [(&str, Shape); 10] = [
    (ResultType::Status.word(), status::SHAPE),
    (ResultType::CifValue.word(), cif_value::SHAPE),
    (ResultType::CifLoopValue.word(), cif_value::LOOP_SHAPE),
    (ResultType::CifCompare.word(), compare::SHAPE),
    (ResultType::StructureValid.word(), structure_valid::SHAPE),
    (ResultType::StructureCompare.word(), structure_compare::SHAPE),
    (ResultType::Geometry.word(), geometry::SHAPE),
    (ResultType::Text.word(), text::SHAPE),
    (ResultType::TextCompare.word(), text_compare::SHAPE),
    (ResultType::JsonValue.word(), json_value::SHAPE),
];

#[rustfmt::skip]
pub const NOTATION: Key = optional(keys::NOTATION, Word(Notation::WORDS),
    "`any` reads a CIF's old and dotted names, and its other ways to write one thing, as the same. The default is `exact`.");

pub struct Check<'a> {
    pub span: Span,
    pub result_type: Located<ResultType>,
    pub body: Body<'a>,
    notation: plan::Notation,
    /// Some value in it has a finding.
    pub is_broken: bool,
    /// So a key that seems to be lacking may only be misspelt.
    pub has_unknown_key: bool,
    lowered: OnceLock<Option<Arc<plan::Check>>>,
}

pub enum Body<'a> {
    Status(StatusCheck),
    CifValue(Box<CifValue<'a>>),
    Compare(Box<Compare<'a>>),
    StructureValid(Box<StructureValid<'a>>),
    StructureCompare(Box<StructureCompare<'a>>),
    Geometry(Box<Geometry<'a>>),
    Text(TextCheck<'a>),
    TextCompare(Box<TextCompare<'a>>),
    JsonValue(Box<JsonValue<'a>>),
}

/// What several kinds of check have, for the rules that are about that alone.
#[derive(Default)]
pub struct Parts<'c, 'a> {
    /// Where it reads a CIF.
    pub place: Option<&'c Place<'a>>,
    /// The output that it names.
    pub output: Option<Text<'a>>,
    pub reference: Option<&'c Reference<'a>>,
    pub value_test: Option<&'c ValueTest<'a>>,
    pub search: Option<&'c text::Search<'a>>,
}

impl<'a> Check<'a> {
    /// `None` if its kind has a finding.
    pub fn parse(node: &'a Node<'a>, files: &Loader) -> Option<Self> {
        let result_type = Field::word(node, keys::RESULT_TYPE).get()?;
        let body = match result_type.value {
            ResultType::Status => Body::Status(StatusCheck::parse(node)),
            ResultType::CifValue => Body::CifValue(CifValue::parse_item(node).into()),
            ResultType::CifLoopValue => Body::CifValue(CifValue::parse_loop(node).into()),
            ResultType::CifCompare => Body::Compare(Compare::parse(node, files).into()),
            ResultType::StructureValid => Body::StructureValid(StructureValid::parse(node).into()),
            ResultType::StructureCompare => {
                Body::StructureCompare(StructureCompare::parse(node, files).into())
            }
            ResultType::Geometry => Body::Geometry(Geometry::parse(node).into()),
            ResultType::Text => Body::Text(TextCheck::parse(node)),
            ResultType::TextCompare => Body::TextCompare(TextCompare::parse(node, files).into()),
            ResultType::JsonValue => Body::JsonValue(JsonValue::parse(node).into()),
        };
        let notation = match Field::word(node, keys::NOTATION).value() {
            Some(Notation::Any) => plan::Notation::Any { dictionary: files.dictionary },
            Some(Notation::Exact) | None => plan::Notation::Exact,
        };
        Some(Check {
            span: node.span,
            result_type,
            body,
            notation,
            is_broken: node.is_broken(),
            has_unknown_key: node
                .entries()
                .iter()
                .any(|entry| entry.key.starts_with(keys::UNKNOWN_PREFIX)),
            lowered: OnceLock::new(),
        })
    }

    /// Made once, so that the cases of a matrix share it. `None` if a key is absent or reported.
    pub fn lowered(&self) -> Option<&Arc<plan::Check>> {
        let lower = || {
            let (assertion, focus) = self.body.lower(self.notation)?;
            Some(Arc::new(plan::Check {
                span: self.span,
                focus: focus.unwrap_or(self.span),
                assertion,
            }))
        };
        self.lowered.get_or_init(|| if self.is_broken { None } else { lower() }).as_ref()
    }
}

impl<'a> Body<'a> {
    /// With the part that states the expectation.
    fn lower(&self, notation: plan::Notation) -> Option<(Assertion, Option<Span>)> {
        match self {
            Body::Status(check) => check.lower(),
            Body::CifValue(check) => check.lower(notation),
            Body::Compare(check) => check.lower(notation),
            Body::StructureValid(check) => Some(check.lower()),
            Body::StructureCompare(check) => check.lower(),
            Body::Geometry(check) => check.lower(),
            Body::Text(check) => check.lower(),
            Body::TextCompare(check) => check.lower(),
            Body::JsonValue(check) => check.lower(),
        }
    }

    pub fn parts<'c>(&'c self) -> Parts<'c, 'a> {
        let of_cif = |place: &'c Place<'a>| Parts {
            place: Some(place),
            output: place.output.get(),
            ..Parts::default()
        };
        let of_file = |output: Field<Text<'a>>| Parts { output: output.get(), ..Parts::default() };
        let testing = |test: &'c Option<ValueTest<'a>>, parts| Parts {
            value_test: test.as_ref(),
            search: test.as_ref().and_then(|test| test.kind.search()),
            ..parts
        };
        match self {
            Body::Status(_) => Parts::default(),
            Body::CifValue(check) => testing(&check.test, of_cif(&check.place)),
            Body::Compare(check) => {
                Parts { reference: check.reference.as_ref(), ..of_cif(&check.place) }
            }
            Body::StructureValid(check) => of_cif(&check.place),
            Body::StructureCompare(check) => {
                Parts { reference: check.reference.as_ref(), ..of_cif(&check.place) }
            }
            Body::Geometry(check) => testing(&check.test, of_cif(&check.place)),
            Body::Text(check) => Parts {
                search: check.test.as_ref().and_then(text::Test::search),
                ..of_file(check.output)
            },
            Body::TextCompare(check) => {
                Parts { reference: check.reference.as_ref(), ..of_file(check.place.output) }
            }
            Body::JsonValue(check) => testing(&check.test, of_file(check.output)),
        }
    }

    /// The file of the project that it compares with.
    pub fn reference(&self) -> Option<&File<'a>> {
        match self.parts().reference? {
            Reference::File(file) => Some(file),
            Reference::Origin(_) => None,
        }
    }

    /// The inputs and steps that it reads.
    pub fn origins(&self) -> impl Iterator<Item = &Origin<'a>> {
        let Parts { reference, value_test, .. } = self.parts();
        let whole = reference.and_then(|reference| match reference {
            Reference::Origin(origin) => Some(origin),
            Reference::File(_) => None,
        });
        whole.into_iter().chain(value_test.into_iter().flat_map(ValueTest::origins))
    }
}
