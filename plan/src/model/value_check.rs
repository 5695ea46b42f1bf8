//! Checks on single values.

use super::{Literal, Notation, Place, Reference};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CifCheck {
    pub place: Place,
    /// For `Missing`, it may be a pattern.
    pub name: String,
    /// Data names, and the values that select rows.
    pub lookup: Vec<(String, Literal)>,
    /// Data names, and patterns that the selected rows must also fit.
    pub lookup_patterns: Vec<(String, String)>,
    pub question: Question,
    pub notation: Notation,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Question {
    Missing,
    RowCount(Range),
    Values(Rows, Test),
    RelativeRowCount(Box<Relative>),
    RelativeValues(Rows, Box<Relative>),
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
pub struct GeometryCheck {
    pub place: Place,
    pub quantity: Quantity,
    pub expectation: Expectation,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Quantity {
    /// The distance, angle or torsion of two, three or four.
    Atoms(Vec<String>),
    /// Each bond between the elements with these symbols.
    Bonds([String; 2]),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JsonCheck {
    pub output: String,
    /// As in RFC 6901.
    pub pointer: String,
    /// `None` says that there is no such value.
    pub expectation: Option<Expectation>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Expectation {
    Given(Test),
    Relative(Box<Relative>),
}

/// A test that takes a value from another file, and is a [`Test`] once that is read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Relative {
    Match(Borrowed),
    NonMatch(Borrowed),
    Within { middle: Borrowed, deviation: String },
    WithinSu { middle: Borrowed, multiple: String },
    Between { min: Bound, max: Bound },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Bound {
    Open,
    Given(String),
    Borrowed(Borrowed),
}

/// What the check would find in another file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Borrowed {
    pub from: Reference,
    /// A data name to read there in place of the check's own.
    pub name: Option<String>,
}

impl CifCheck {
    /// The data names that select its rows.
    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.lookup
            .iter()
            .map(|(name, _)| name)
            .chain(self.lookup_patterns.iter().map(|(name, _)| name))
    }
}

impl fmt::Display for Borrowed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} of {}", self.name.as_deref().unwrap_or("that"), self.from)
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
