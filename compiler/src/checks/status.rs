//! `result_type: status`.

use crate::format::Kind::Word;
use crate::format::{Field, Located, Shape, Vocabulary, keys, required, words};
use crate::yaml::Node;
use plan::finding::Span;
use plan::{Assertion, Status};

words!(Expected { Successful = "successful", Failed = "failed", Warning = "warning" });

#[rustfmt::skip]
pub const SHAPE: Shape = Shape { noun: "a `status` check", keys: &[&[
    required(keys::EXPECTED, Word(Expected::WORDS), "How the command should end."),
]]};

pub struct StatusCheck {
    pub expected: Field<Located<Expected>>,
}

impl StatusCheck {
    pub fn parse(node: &Node) -> Self {
        StatusCheck { expected: Field::word(node, keys::EXPECTED) }
    }

    pub fn lower(&self) -> Option<(Assertion, Option<Span>)> {
        let expected = self.expected.get()?;
        let status = match expected.value {
            Expected::Successful => Status::Successful,
            Expected::Failed => Status::Failed,
            Expected::Warning => Status::Warning,
        };
        Some((Assertion::Status(status), self.expected.key_span().map(|key| key.to(expected.span))))
    }
}
