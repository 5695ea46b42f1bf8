//! Format 1, as 0.1.0 wrote it, and its conversion to the live types.

mod interface;
mod recipe;
pub(crate) mod types;

pub use interface::interface_digest;
pub use recipe::Recipe;

use crate::finding::Span;
use crate::model::{self as live, Digest};
use foldhash::HashMap;
use std::sync::Arc;
use types::*;

/// The live digest of each action, by the digest that format 1 gave it.
type Renamed = HashMap<Digest, Digest>;

/// `None` if it is damaged.
pub(crate) fn decode(bytes: &[u8]) -> Option<live::Body> {
    let stored: Body = super::codec::decode(bytes)?;
    let (mut actions, mut renamed) = (Vec::new(), Renamed::default());
    for Action { system, command, arguments } in stored.actions {
        // They are sorted by name, which is also the order in which 0.1.0 sent files.
        let arguments = arguments.into_iter().map(|(name, value)| (name, value.into())).collect();
        let mut action = live::Action::new(system.into(), command, arguments);
        let old_digest = Recipe::of(&action, |_| None).digest();
        for (_, value) in &mut action.arguments {
            if let live::Value::File { source: live::Source::Output { action: step, .. }, .. } =
                value
            {
                *step = *renamed.get(step)?;
            }
        }
        renamed.insert(old_digest, action.digest());
        actions.push(action);
    }
    let cases =
        stored.cases.into_iter().map(|stored| case(stored, &renamed)).collect::<Option<_>>()?;
    Some(live::Body { actions, cases })
}

fn case(stored: Case, renamed: &Renamed) -> Option<live::Case> {
    let call = |Call { action, timeout, cache }| {
        Some(live::Call { action: *renamed.get(&Digest(action))?, timeout, cache })
    };
    let step = |(id, stored)| Some(Arc::new(live::Step { id, call: call(stored)? }));
    let work = match stored.work {
        Work::Skip(reason) => live::Work::Skip(reason),
        Work::Run { steps, call: own, checks } => live::Work::Run(live::Run {
            steps: steps.into_iter().map(step).collect::<Option<_>>()?,
            call: call(own)?,
            checks: checks.into_iter().map(|check| Arc::new(check.into())).collect(),
            follow_ups: Vec::new(),
        }),
    };
    let notes = live::Notes::shared(stored.description, stored.preconditions);
    Some(live::Case { notes, tags: stored.tags, known_failure: None, work })
}

impl From<System> for live::System {
    fn from(system: System) -> Self {
        match system {
            System::Application { slug, version } => Self::Application { slug, version },
            System::Sbml => Self::Sbml,
        }
    }
}

impl From<Value> for live::Value {
    fn from(value: Value) -> Self {
        match value {
            Value::Str(text) => Self::Str(text),
            Value::Int(number) => Self::Int(number),
            Value::Float(number) => Self::Float(number),
            Value::Bool(flag) => Self::Bool(flag),
            Value::Untyped(literal) => Self::Untyped(literal.into()),
            Value::File { filename, source } => Self::File { filename, source: source.into() },
        }
    }
}

impl From<Source> for live::Source {
    fn from(source: Source) -> Self {
        match source {
            Source::Blob(digest) => Self::Blob(Digest(digest)),
            Source::Output { action, name } => Self::Output { action: Digest(action), name },
        }
    }
}

impl From<Literal> for live::Literal {
    fn from(Literal { text, quoted }: Literal) -> Self {
        Self { text, quoted }
    }
}

impl From<Check> for live::Check {
    fn from(check: Check) -> Self {
        let span = |(start, end)| Span { start, end };
        Self { span: span(check.span), focus: span(check.focus), assertion: check.assertion.into() }
    }
}

impl From<Assertion> for live::Assertion {
    fn from(assertion: Assertion) -> Self {
        match assertion {
            Assertion::Status(Status::Successful) => Self::Status(live::Status::Successful),
            Assertion::Status(Status::Failed) => Self::Status(live::Status::Failed),
            Assertion::Status(Status::Warning) => Self::Status(live::Status::Warning),
            Assertion::Cif { place, name, lookup, question } => {
                Self::Cif(std::sync::Arc::new(live::CifCheck {
                    place: place.into(),
                    name,
                    lookup: lookup.into_iter().map(|(name, value)| (name, value.into())).collect(),
                    lookup_patterns: Vec::new(),
                    question: question.into(),
                    notation: live::Notation::Exact,
                }))
            }
            Assertion::Compare(comparison) => Self::Compare(Box::new(comparison.into())),
            Assertion::Text(source, test) => Self::Text(live::TextCheck {
                source: source.into(),
                test: test.into(),
                is_negated: false,
            }),
            Assertion::Sbml { expected, variables, method } => Self::Sbml(live::SbmlCheck {
                expected: expected.map(Digest),
                variables,
                method: method.into(),
            }),
        }
    }
}

impl From<Place> for live::Place {
    fn from(Place { output, block }: Place) -> Self {
        Self { output, block }
    }
}

impl From<Question> for live::Question {
    fn from(question: Question) -> Self {
        match question {
            Question::Missing => Self::Missing,
            Question::RowCount(range) => Self::RowCount(range.into()),
            Question::Values(Rows::Item, test) => Self::Values(live::Rows::Item, test.into()),
            Question::Values(Rows::One, test) => Self::Values(live::Rows::One, test.into()),
            Question::Values(Rows::All, test) => Self::Values(live::Rows::All, test.into()),
            Question::Values(Rows::Any, test) => Self::Values(live::Rows::Any, test.into()),
        }
    }
}

impl From<Test> for live::Test {
    fn from(test: Test) -> Self {
        match test {
            Test::Match(literal) => Self::Match(literal.into()),
            Test::NonMatch(literal) => Self::NonMatch(literal.into()),
            Test::Within(range) => Self::Within(range.into()),
            Test::WithinSu { expected, multiple } => Self::WithinSu { expected, multiple },
            Test::Contain(part) => Self::Contain(part),
            Test::Regex(pattern) => Self::Regex(pattern),
            Test::Present { allow_unknown } => Self::Present { allow_unknown },
        }
    }
}

impl From<Range> for live::Range {
    fn from(Range { min, max }: Range) -> Self {
        Self { min, max }
    }
}

impl From<Comparison> for live::Comparison {
    fn from(stored: Comparison) -> Self {
        Self {
            place: stored.place.into(),
            reference: live::Reference::File {
                path: stored.reference_path,
                content: stored.reference.map(Digest),
            },
            notation: live::Notation::Exact,
            entries: stored.entries,
            ignore: stored.ignore,
            deviations: live::Deviations {
                absolute: stored.allowed_deviation,
                relative: stored.relative_deviation,
                su: stored.allowed_su,
            },
            by_name: Vec::new(),
        }
    }
}

impl From<TextSource> for live::TextSource {
    fn from(source: TextSource) -> Self {
        match source {
            TextSource::Stdout => Self::Stdout,
            TextSource::Stderr => Self::Stderr,
            TextSource::Error => Self::Error,
            TextSource::Output(name) => Self::Output(name),
        }
    }
}

impl From<TextTest> for live::TextTest {
    fn from(test: TextTest) -> Self {
        match test {
            TextTest::Contain(part) => Self::Contain(part),
            TextTest::Regex(pattern) => Self::Regex(pattern),
            TextTest::Match(whole) => Self::Match(whole),
        }
    }
}

impl From<SbmlMethod> for live::SbmlMethod {
    fn from(method: SbmlMethod) -> Self {
        match method {
            SbmlMethod::TimeCourse { absolute, relative } => {
                Self::TimeCourse { absolute, relative }
            }
            SbmlMethod::FluxBalance { absolute, relative } => {
                Self::FluxBalance { absolute, relative }
            }
            SbmlMethod::Stochastic { mean_range, sd_range } => {
                Self::Stochastic { mean_range, sd_range }
            }
        }
    }
}
