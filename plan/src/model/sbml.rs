//! An SBML case as an action, and what its output is held against.

use super::{Action, Digest, Source, System, Value};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SbmlCheck {
    /// The expected results, as CSV. The online suite's download has none.
    pub expected: Option<Digest>,
    /// The columns after the time.
    pub variables: Vec<String>,
    pub method: SbmlMethod,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum SbmlMethod {
    TimeCourse { absolute: f64, relative: f64 },
    FluxBalance { absolute: f64, relative: f64 },
    Stochastic { mean_range: (f64, f64), sd_range: (f64, f64) },
}

const CASE: &str = "case";
const LEVEL: &str = "level";
const VERSION: &str = "version";
const SAMPLE: &str = "sample";
const SIMULATE: &str = "simulate";

/// The arguments of an SBML action, other than its files.
#[derive(Debug, Clone, Copy)]
pub struct Simulation<'a> {
    /// Five digits.
    pub case: &'a str,
    pub level: i64,
    pub version: i64,
    pub stochastic: bool,
}

impl<'a> Simulation<'a> {
    /// The name of its main output.
    pub const RESULTS: &'static str = "results";
    /// That of a stochastic result which failed, where the main output is from another seed.
    pub const FIRST_SAMPLE: &'static str = "first-sample";

    pub fn is_case_name(name: &str) -> bool {
        name.len() == 5 && name.bytes().all(|byte| byte.is_ascii_digit())
    }

    pub fn action(&self, mut files: Vec<(String, Digest)>) -> Action {
        // A folder lists them in any order.
        files.sort();
        let file = |(filename, digest): (String, Digest)| {
            (
                format!("{}{filename}", Action::IN_FOLDER),
                Value::File { filename, source: Source::Blob(digest) },
            )
        };
        let mut arguments: Vec<_> = files.into_iter().map(file).collect();
        arguments.push((CASE.into(), Value::Str(self.case.into())));
        arguments.push((LEVEL.into(), Value::Int(self.level)));
        arguments.push((VERSION.into(), Value::Int(self.version)));
        Action::new(System::Sbml, if self.stochastic { SAMPLE } else { SIMULATE }.into(), arguments)
    }

    pub fn of(action: &'a Action) -> Option<Self> {
        let arguments = [CASE, LEVEL, VERSION].map(|name| action.argument(name));
        let [Some(Value::Str(case)), Some(&Value::Int(level)), Some(&Value::Int(version))] =
            arguments
        else {
            return None;
        };
        let stochastic = action.command == SAMPLE;
        Self::is_case_name(case).then_some(Simulation { case, level, version, stochastic })
    }

    pub fn model_name(&self) -> String {
        format!("{}-sbml-l{}v{}.xml", self.case, self.level, self.version)
    }
}
