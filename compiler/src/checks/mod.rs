//! The kinds of check. Each module has the keys of one kind, its typed form, how that is parsed,
//! and what it becomes in a plan.

pub mod cif_value;
pub mod compare;
mod place;
pub mod status;
pub mod text;

pub use place::Place;

use crate::files::{File, Loader};
use crate::format::Kind::Choice;
use crate::format::{DESCRIPTION, Field, Located, Shape, keys, required, words};
use crate::yaml::{Node, Text};
use cif_value::CifValue;
use compare::Compare;
use plan::Assertion;
use plan::finding::Span;
use status::StatusCheck;
use std::sync::{Arc, OnceLock};
use text::TextCheck;

words!(ResultType {
    Status = "status",
    CifValue = "cif_value",
    CifLoopValue = "cif_loop_value",
    CifCompare = "cif_compare",
    Text = "text",
});

#[rustfmt::skip]
pub static CHECK: Shape = Shape { noun: "a check", keys: &[&[
    required(keys::RESULT_TYPE, Choice(&[
        (ResultType::Status.word(), status::SHAPE),
        (ResultType::CifValue.word(), cif_value::SHAPE),
        (ResultType::CifLoopValue.word(), cif_value::LOOP_SHAPE),
        (ResultType::CifCompare.word(), compare::SHAPE),
        (ResultType::Text.word(), text::SHAPE),
    ]), "What kind of check this is."),
    DESCRIPTION,
]]};

pub struct Check<'a> {
    pub span: Span,
    pub result_type: Located<ResultType>,
    pub body: Body<'a>,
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
    Text(TextCheck<'a>),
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
            ResultType::Text => Body::Text(TextCheck::parse(node)),
        };
        let has_unknown_key =
            node.entries().iter().any(|entry| entry.key.starts_with(keys::UNKNOWN_PREFIX));
        Some(Check {
            span: node.span,
            result_type,
            body,
            is_broken: node.is_broken(),
            has_unknown_key,
            lowered: OnceLock::new(),
        })
    }

    /// Made once, so that the cases of a matrix share it. `None` if a key is absent or reported.
    pub fn lowered(&self) -> Option<&Arc<plan::Check>> {
        let lower = || {
            let (assertion, focus) = self.body.lower()?;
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
    fn lower(&self) -> Option<(Assertion, Option<Span>)> {
        match self {
            Body::Status(check) => check.lower(),
            Body::CifValue(check) => check.lower(),
            Body::Compare(check) => check.lower(),
            Body::Text(check) => check.lower(),
        }
    }

    /// Where it reads a CIF, if it does.
    pub fn place(&self) -> Option<&Place<'a>> {
        match self {
            Body::CifValue(check) => Some(&check.place),
            Body::Compare(check) => Some(&check.place),
            Body::Status(_) | Body::Text(_) => None,
        }
    }

    /// The output that it names.
    pub fn output(&self) -> Option<Text<'a>> {
        match self {
            Body::CifValue(check) => check.place.output.get(),
            Body::Compare(check) => check.place.output.get(),
            Body::Text(check) => check.output.get(),
            Body::Status(_) => None,
        }
    }

    /// The file that it compares with.
    pub fn reference(&self) -> Option<&File<'a>> {
        match self {
            Body::Compare(check) => check.reference.as_ref(),
            Body::Status(_) | Body::CifValue(_) | Body::Text(_) => None,
        }
    }

    pub fn text_test(&self) -> Option<&text::Search<'a>> {
        match self {
            Body::CifValue(check) => check.test.as_ref()?.value.search(),
            Body::Text(check) => check.test.as_ref()?.search(),
            Body::Status(_) | Body::Compare(_) => None,
        }
    }
}
