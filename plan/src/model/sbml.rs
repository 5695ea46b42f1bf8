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
    pub fn is_case_name(name: &str) -> bool {
        name.len() == 5 && name.bytes().all(|byte| byte.is_ascii_digit())
    }

    pub fn action(&self, files: Vec<(String, Digest)>) -> Action {
        let file = |(filename, digest): (String, Digest)| {
            (format!("./{filename}"), Value::File { filename, source: Source::Blob(digest) })
        };
        let mut arguments: Vec<_> = files.into_iter().map(file).collect();
        arguments.push(("case".into(), Value::Str(self.case.into())));
        arguments.push(("level".into(), Value::Int(self.level)));
        arguments.push(("version".into(), Value::Int(self.version)));
        Action::new(
            System::Sbml,
            if self.stochastic { "sample" } else { "simulate" }.into(),
            arguments,
        )
    }

    pub fn of(action: &'a Action) -> Option<Self> {
        match action.arguments.last_chunk()? {
            [(_, Value::Str(case)), (_, Value::Int(level)), (_, Value::Int(version))]
                if Self::is_case_name(case) =>
            {
                Some(Simulation {
                    case,
                    level: *level,
                    version: *version,
                    stochastic: action.command == "sample",
                })
            }
            _ => None,
        }
    }

    pub fn model_name(&self) -> String {
        format!("{}-sbml-l{}v{}.xml", self.case, self.level, self.version)
    }
}

/// The words that select these tags: each itself, and `comp` for `comp:Port`.
pub fn tag_words<'a>(
    tags: impl Iterator<Item = &'a String>,
) -> std::collections::BTreeSet<&'a str> {
    tags.flat_map(|tag| [tag.as_str(), tag.split(':').next().unwrap_or(tag)]).collect()
}

/// Whether a case has a tag. `comp` also matches `comp:Port`.
pub fn tag_matches(wanted: &str, tags: &[String]) -> bool {
    tags.iter().any(|tag| {
        tag.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
    })
}
