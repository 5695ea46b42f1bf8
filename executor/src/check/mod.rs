//! Holds an outcome against checks. Each kind of assertion has a module.

mod compare;
mod describe;
mod item;
mod numbers;
mod rows;
mod sbml;
mod text;

pub use describe::describe;
pub use rows::{pick_blocks, pick_rows};

use crate::outcome::{Blobs, Outcome};
use crate::report::Figure;
use cif::Document;
use foldhash::HashMap;
use plan::{Assertion, Digest, Place, Status};
use std::cell::OnceCell;

#[derive(Debug)]
pub enum Verdict {
    Passed,
    Failed(Box<Failure>),
    /// The check cannot be answered, which makes its case an error.
    Unanswerable(String),
    /// There is nothing to compare with, which makes its case skipped.
    NotCompared(String),
}

#[derive(Debug, Default)]
pub struct Failure {
    pub reason: String,
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub help: Option<String>,
    pub figure: Option<Figure>,
}

type Checked = Result<(), Box<Failure>>;

fn failure(reason: impl Into<String>) -> Box<Failure> {
    Box::new(Failure { reason: reason.into(), ..Failure::default() })
}

impl Failure {
    fn comparing(mut self: Box<Self>, expected: impl ToString, actual: impl ToString) -> Box<Self> {
        (self.expected, self.actual) = (Some(expected.to_string()), Some(actual.to_string()));
        self
    }

    fn help(mut self: Box<Self>, help: Option<String>) -> Box<Self> {
        self.help = help;
        self
    }

    fn figure(mut self: Box<Self>, figure: Option<Figure>) -> Box<Self> {
        self.figure = figure;
        self
    }
}

impl From<Checked> for Verdict {
    fn from(checked: Checked) -> Self {
        checked.map_or_else(Verdict::Failed, |()| Verdict::Passed)
    }
}

pub struct Evidence<'a> {
    pub outcome: &'a Outcome,
    /// Every blob of the outcome.
    pub blobs: &'a Blobs,
    /// Reads a reference or an expected result.
    pub stored: &'a dyn Fn(&Digest) -> Result<Vec<u8>, String>,
    /// The number of runs behind a stochastic result.
    pub repeats: u64,
}

/// The verdict of each assertion. An output is parsed once, and a loop scanned once, for all.
pub fn judge(assertions: &[&Assertion], evidence: &Evidence) -> Vec<Verdict> {
    let outputs = Outputs {
        evidence,
        parsed: evidence
            .outcome
            .outputs
            .iter()
            .map(|output| (output.digest, OnceCell::new()))
            .collect(),
    };
    let cif_checks = assertions.iter().filter_map(|assertion| {
        if let Assertion::Cif(check) = assertion { Some(check) } else { None }
    });
    let mut cif_verdicts = item::check_all(&cif_checks.collect::<Vec<_>>(), &outputs).into_iter();
    let verdict = |assertion: &&Assertion| match assertion {
        Assertion::Status(expected) => status(*expected, evidence.outcome).into(),
        Assertion::Cif(_) => cif_verdicts.next().expect("one for each").into(),
        Assertion::Compare(comparison) => compare::check(comparison, &outputs),
        Assertion::Text(source, test) => text::check(source, test, evidence),
        Assertion::Sbml(check) => sbml::check(check, evidence),
    };
    assertions.iter().map(verdict).collect()
}

fn status(expected: Status, outcome: &Outcome) -> Checked {
    match outcome.status {
        actual if actual == expected => Ok(()),
        actual => Err(failure(format!("it is {actual}")).comparing(expected, actual)),
    }
}

struct Outputs<'a> {
    evidence: &'a Evidence<'a>,
    parsed: HashMap<Digest, OnceCell<Result<Document<'a>, cif::Error>>>,
}

impl<'a> Outputs<'a> {
    /// An output that is absent, empty or malformed fails every CIF check.
    fn document(&self, place: &Place) -> Result<&Document<'a>, Box<Failure>> {
        let digest = self.evidence.outcome.output(place.output.as_deref()).map_err(failure)?.digest;
        let parsed = self.parsed[&digest]
            .get_or_init(|| Document::parse_nonempty(&self.evidence.blobs[&digest]));
        parsed.as_ref().map_err(|fault| failure(format!("the output is not a valid CIF: {fault}")))
    }
}

/// The named block, or else all of them.
fn blocks<'a>(
    document: &'a Document<'a>,
    name: Option<&str>,
    owner: &str,
) -> Result<&'a [cif::Block<'a>], Box<Failure>> {
    let Some(name) = name else { return Ok(document.blocks()) };
    document.block(name).map(std::slice::from_ref).ok_or_else(|| {
        let names: Vec<_> = document.blocks().iter().map(cif::Block::name).collect();
        let help = plan::text::suggestion(name, names.iter().map(|name| &**name), "it has");
        failure(format!("the {owner} has no block `{name}`")).help(Some(help))
    })
}

/// A value as a message shows it.
fn shown(value: &cif::Value) -> String {
    let text = value.text();
    let text = String::from_utf8_lossy(&text[..text.len().min(1000)]);
    let text = plan::text::short(text.trim());
    if value.kind() == cif::Kind::Bare { text.into_owned() } else { format!("'{text}'") }
}
