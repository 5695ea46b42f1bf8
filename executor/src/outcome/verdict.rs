//! What one check says of one outcome, with its evidence.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone)]
pub enum Verdict {
    Passed,
    Failed(Box<Failure>),
    /// The check cannot be answered, which makes its case an error.
    Unanswerable(String),
    /// There is nothing to compare with, which makes its case skipped.
    NotCompared(String),
}

#[derive(Debug, Default, Clone)]
pub struct Failure {
    /// Completes "expected that ..., but".
    pub reason: String,
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub help: Option<String>,
    pub figure: Option<Figure>,
}

impl Failure {
    pub fn new(reason: impl ToString) -> Box<Self> {
        Box::new(Failure { reason: reason.to_string(), ..Failure::default() })
    }

    pub fn comparing(
        mut self: Box<Self>,
        expected: impl ToString,
        actual: impl ToString,
    ) -> Box<Self> {
        (self.expected, self.actual) = (Some(expected.to_string()), Some(actual.to_string()));
        self
    }

    pub fn help(mut self: Box<Self>, help: Option<String>) -> Box<Self> {
        self.help = help;
        self
    }

    pub fn figure(mut self: Box<Self>, figure: Option<Figure>) -> Box<Self> {
        self.figure = figure;
        self
    }
}

impl From<Box<Failure>> for Verdict {
    fn from(failure: Box<Failure>) -> Self {
        Verdict::Failed(failure)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Figure {
    Range {
        min: Option<f64>,
        max: Option<f64>,
        actual: f64,
    },
    /// The worst few of `total`, worst first.
    Differences {
        total: usize,
        rows: Vec<Difference>,
    },
    Curve(Curve),
    /// Of the rules of a sound structure.
    Breaches {
        total: usize,
        rows: Vec<Breach>,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Breach {
    pub rule: String,
    pub message: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Difference {
    pub name: String,
    pub row: String,
    pub expected: String,
    pub actual: String,
}

/// The variable that is furthest off. `None` is a point that is not finite.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Curve {
    pub variable: String,
    pub worst: usize,
    pub time: Vec<Option<f64>>,
    pub expected: Vec<Option<f64>>,
    pub delivered: Vec<Option<f64>>,
    pub low: Vec<Option<f64>>,
    pub high: Vec<Option<f64>>,
}
