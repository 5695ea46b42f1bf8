//! What a case asserts about the outcome of its action.

use super::{Digest, Literal, SbmlCheck};
use crate::finding::Span;
use serde::{Deserialize, Serialize};
use std::fmt;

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
    Cif(CifCheck),
    Compare(Box<Comparison>),
    Text(TextCheck),
    Sbml(SbmlCheck),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Successful,
    Failed,
    Warning,
}

/// Where a CIF check looks: by default the main output, and the first block that has the name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub output: Option<String>,
    pub block: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CifCheck {
    pub place: Place,
    pub name: String,
    /// Data names, and the values that select rows.
    pub lookup: Vec<(String, Literal)>,
    pub question: Question,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Question {
    Missing,
    RowCount(Range),
    Values(Rows, Test),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rows {
    /// `cif_value`: the name has a single value.
    Item,
    /// The lookup selects exactly one row.
    One,
    All,
    Any,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Test {
    Match(Literal),
    NonMatch(Literal),
    Within(Range),
    /// Within `multiple` standard uncertainties of `expected`, which may have its own in brackets.
    WithinSu {
        expected: String,
        multiple: String,
    },
    Contain(String),
    Regex(String),
    Present {
        allow_unknown: bool,
    },
}

/// Exact decimals, in order, both included. `None` leaves that end open.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Range {
    pub min: Option<String>,
    pub max: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub place: Place,
    /// As the suite spells it.
    pub reference_path: String,
    /// `None` only while `--update-references` has yet to write it.
    pub reference: Option<Digest>,
    pub entries: Vec<String>,
    pub ignore: Vec<String>,
    /// Exact decimals. Meeting any one of them is enough.
    pub allowed_deviation: Option<String>,
    pub relative_deviation: Option<String>,
    pub allowed_su: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TextCheck {
    pub source: TextSource,
    pub test: TextTest,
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
    /// The stored file that it compares against.
    pub fn blob(&self) -> Option<Digest> {
        match self {
            Assertion::Compare(comparison) => comparison.reference,
            Assertion::Sbml(check) => check.expected,
            Assertion::Status(_) | Assertion::Cif(_) | Assertion::Text(_) => None,
        }
    }

    /// Whether it says that the command should fail.
    pub fn expects_failure(&self) -> bool {
        match self {
            Assertion::Status(status) => *status == Status::Failed,
            Assertion::Text(check) => check.source == TextSource::Error,
            Assertion::Cif(_) | Assertion::Compare(_) | Assertion::Sbml(_) => false,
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

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (&self.min, &self.max) {
            (Some(min), Some(max)) if min == max => f.write_str(min),
            (Some(min), Some(max)) => write!(f, "from {min} to {max}"),
            (Some(min), None) => write!(f, "at least {min}"),
            (None, Some(max)) => write!(f, "at most {max}"),
            (None, None) => f.write_str("any number"),
        }
    }
}
