//! Frozen: these fields and variants, in this order, are what 0.1.0 wrote.

use serde::Deserialize;
use std::time::Duration;

pub type Digest = [u8; 32];

#[derive(Deserialize)]
pub struct Metadata {
    pub suites: Vec<Suite>,
    pub blobs: Vec<(Digest, Extent)>,
}

/// Each blob is one zstd frame.
#[derive(Deserialize)]
pub struct Extent {
    pub offset: u64,
    pub length: u64,
    pub size: u64,
}

#[derive(Deserialize)]
pub struct Suite {
    pub path: String,
    pub case_names: Vec<String>,
    pub systems: Vec<System>,
    pub body: Digest,
    pub source: Option<Digest>,
}

#[derive(Deserialize)]
pub enum System {
    Application { slug: String, version: String },
    Sbml,
}

#[derive(Deserialize)]
pub struct Body {
    pub actions: Vec<Action>,
    pub cases: Vec<Case>,
}

#[derive(Deserialize)]
pub struct Action {
    pub system: System,
    pub command: String,
    pub arguments: Vec<(String, Value)>,
}

#[derive(Deserialize)]
pub enum Value {
    Str(String),
    Int(i64),
    Float(f64),
    Bool(bool),
    Untyped(Literal),
    File { filename: String, source: Source },
}

#[derive(Deserialize)]
pub struct Literal {
    pub text: String,
    pub quoted: bool,
}

#[derive(Deserialize)]
pub enum Source {
    Blob(Digest),
    Output { action: Digest, name: Option<String> },
}

#[derive(Deserialize)]
pub struct Case {
    pub description: Option<String>,
    pub preconditions: Vec<String>,
    pub tags: Vec<String>,
    pub work: Work,
}

#[derive(Deserialize)]
pub enum Work {
    Run { steps: Vec<(String, Call)>, call: Call, checks: Vec<Check> },
    Skip(String),
}

#[derive(Deserialize)]
pub struct Call {
    pub action: Digest,
    pub timeout: Duration,
    pub cache: bool,
}

#[derive(Deserialize)]
pub struct Check {
    pub span: (u32, u32),
    pub focus: (u32, u32),
    pub assertion: Assertion,
}

#[derive(Deserialize)]
pub enum Assertion {
    Status(Status),
    Cif { place: Place, name: String, lookup: Vec<(String, Literal)>, question: Question },
    Compare(Comparison),
    Text(TextSource, TextTest),
    Sbml { expected: Option<Digest>, variables: Vec<String>, method: SbmlMethod },
}

#[derive(Deserialize)]
pub enum Status {
    Successful,
    Failed,
    Warning,
}

#[derive(Deserialize)]
pub struct Place {
    pub output: Option<String>,
    pub block: Option<String>,
}

#[derive(Deserialize)]
pub enum Question {
    Missing,
    RowCount(Range),
    Values(Rows, Test),
}

#[derive(Deserialize)]
pub enum Rows {
    Item,
    One,
    All,
    Any,
}

#[derive(Deserialize)]
pub enum Test {
    Match(Literal),
    NonMatch(Literal),
    Within(Range),
    WithinSu { expected: String, multiple: String },
    Contain(String),
    Regex(String),
    Present { allow_unknown: bool },
}

#[derive(Deserialize)]
pub struct Range {
    pub min: Option<String>,
    pub max: Option<String>,
}

#[derive(Deserialize)]
pub struct Comparison {
    pub place: Place,
    pub reference_path: String,
    pub reference: Option<Digest>,
    pub entries: Vec<String>,
    pub ignore: Vec<String>,
    pub allowed_deviation: Option<String>,
    pub relative_deviation: Option<String>,
    pub allowed_su: Option<String>,
}

#[derive(Deserialize)]
pub enum TextSource {
    Stdout,
    Stderr,
    Error,
    Output(String),
}

#[derive(Deserialize)]
pub enum TextTest {
    Contain(String),
    Regex(String),
    Match(String),
}

#[derive(Deserialize)]
pub enum SbmlMethod {
    TimeCourse { absolute: f64, relative: f64 },
    FluxBalance { absolute: f64, relative: f64 },
    Stochastic { mean_range: (f64, f64), sd_range: (f64, f64) },
}
