//! What one check says of one outcome, with its evidence.

use super::Differences;
use crystal::scene::Scene;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone)]
pub enum Verdict {
    Passed(Seen),
    Failed(Box<Failure>),
    /// The check cannot be answered, which makes its case an error.
    Unanswerable(String),
    /// There is nothing to compare with, which makes its case skipped.
    NotCompared(String),
}

/// What a check saw that passed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    /// Empty where the check itself says it all.
    pub text: String,
    /// It is worth telling though nobody asked.
    pub is_notable: bool,
}

impl From<String> for Seen {
    fn from(text: String) -> Self {
        Seen { text, is_notable: false }
    }
}

#[derive(Debug, Default, Clone)]
pub struct Failure {
    /// Completes "expected that ..., but".
    pub reason: String,
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub help: Option<String>,
    pub figure: Option<Figure>,
    pub scene: Option<Scene>,
    /// The `name` and `row` of a single fault, as they would stand in a table of several.
    pub place: Option<[String; 2]>,
    /// It is that of a random sample.
    pub is_random: bool,
    /// A correct program gives such a sample now and then, so it is worth taking another.
    pub may_be_chance: bool,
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

    pub fn scene(mut self: Box<Self>, scene: Option<Scene>) -> Box<Self> {
        self.scene = scene;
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
    Differences(Differences),
    /// Of the variable that is furthest off, and of the others that fail.
    Curve {
        #[serde(flatten)]
        first: Box<Curve>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        others: Vec<Curve>,
    },
    /// Of the rules of a sound structure.
    Breaches {
        total: usize,
        rows: Vec<Breach>,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Breach {
    pub rule: String,
    /// The labels of the sites concerned.
    pub atoms: Vec<String>,
    pub message: String,
}

/// `None` is a point that is not finite.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Curve {
    pub variable: String,
    /// The row that is furthest off.
    pub worst: usize,
    /// The worst first. Reports of format 1 have none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failing: Vec<FailingPoint>,
    pub time: Vec<Option<f64>>,
    pub expected: Vec<Option<f64>>,
    pub delivered: Vec<Option<f64>>,
    pub low: Vec<Option<f64>>,
    pub high: Vec<Option<f64>>,
}

/// With its values as text, since JSON has no NaN.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FailingPoint {
    pub row: usize,
    pub expected: String,
    pub delivered: String,
}
