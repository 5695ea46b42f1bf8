//! What a case asserts about the outcome of its action.

use super::{
    CifCheck, Comparison, Digest, GeometryCheck, JsonCheck, Notation, Place, Reference, SbmlCheck,
    StructureComparison, StructureRules, TextComparison,
};
use crate::finding::Span;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Check {
    /// The whole check in the suite's YAML, and the part of it that states the expectation.
    pub span: Span,
    pub focus: Span,
    pub assertion: Assertion,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Assertion {
    Status(Status),
    /// Shared among the cases of a plan that ask the same.
    Cif(Arc<CifCheck>),
    Compare(Box<Comparison>),
    Text(TextCheck),
    Sbml(SbmlCheck),
    StructureValid(StructureRules),
    StructureCompare(Box<StructureComparison>),
    Geometry(Box<GeometryCheck>),
    TextCompare(Box<TextComparison>),
    Json(Box<JsonCheck>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Successful,
    Failed,
    Warning,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TextCheck {
    pub source: TextSource,
    pub test: TextTest,
    /// It passes if the test does not.
    pub is_negated: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum TextSource {
    Stdout,
    Stderr,
    Error,
    Output(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum TextTest {
    Contain(String),
    Regex(String),
    Match(String),
}

impl Assertion {
    /// The stored files that it needs.
    pub fn blobs(&self) -> impl Iterator<Item = Digest> {
        let dictionary = |notation: &Notation| match notation {
            Notation::Any { dictionary } => *dictionary,
            Notation::Exact => None,
        };
        let own = match self {
            Assertion::Sbml(check) => check.expected,
            Assertion::Cif(check) => dictionary(&check.notation),
            Assertion::Compare(comparison) => dictionary(&comparison.notation),
            Assertion::Status(_)
            | Assertion::Text(_)
            | Assertion::StructureValid(_)
            | Assertion::StructureCompare(_)
            | Assertion::Geometry(_)
            | Assertion::TextCompare(_)
            | Assertion::Json(_) => None,
        };
        own.into_iter().chain(self.compared().and_then(|(_, reference)| reference.content()))
    }

    /// The output that it holds against a whole file, and that file.
    pub fn compared(&self) -> Option<(&Place, &Reference)> {
        match self {
            Assertion::Compare(check) => Some((&check.place, &check.reference)),
            Assertion::StructureCompare(check) => Some((&check.place, &check.reference)),
            Assertion::TextCompare(check) => Some((&check.place, &check.reference)),
            Assertion::Status(_)
            | Assertion::Cif(_)
            | Assertion::Text(_)
            | Assertion::Sbml(_)
            | Assertion::StructureValid(_)
            | Assertion::Geometry(_)
            | Assertion::Json(_) => None,
        }
    }

    pub fn reference_mut(&mut self) -> Option<&mut Reference> {
        match self {
            Assertion::Compare(check) => Some(&mut check.reference),
            Assertion::StructureCompare(check) => Some(&mut check.reference),
            Assertion::TextCompare(check) => Some(&mut check.reference),
            Assertion::Status(_)
            | Assertion::Cif(_)
            | Assertion::Text(_)
            | Assertion::Sbml(_)
            | Assertion::StructureValid(_)
            | Assertion::Geometry(_)
            | Assertion::Json(_) => None,
        }
    }

    /// Whether it says that the command should fail.
    pub fn expects_failure(&self) -> bool {
        match self {
            Assertion::Status(status) => *status == Status::Failed,
            // That a message lacks some words does not say that there should be one.
            Assertion::Text(check) => check.source == TextSource::Error && !check.is_negated,
            Assertion::Cif(_)
            | Assertion::Compare(_)
            | Assertion::Sbml(_)
            | Assertion::StructureValid(_)
            | Assertion::StructureCompare(_)
            | Assertion::Geometry(_)
            | Assertion::TextCompare(_)
            | Assertion::Json(_) => false,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Status::Successful => "successful",
            Status::Failed => "failed",
            Status::Warning => "warning",
        })
    }
}
