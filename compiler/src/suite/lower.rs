//! Turns a case that has passed the rules into the plan's types.

use super::view::{self, Chain};
use crate::yaml::Node;
use cif::{BigDecimal, Number};
use plan::{
    Action, Assertion, Call, Check, CifCheck, Comparison, Digest, Place, Question, Range, Rows,
    Source, Status, System, Test, TextSource, TextTest, Value,
};
use std::path::PathBuf;

pub struct Lowered {
    pub case: plan::Case,
    /// Each after those that it needs.
    pub actions: Vec<(Digest, Action)>,
    /// The index and the real reference path of each `cif_compare`.
    pub references: Vec<(usize, PathBuf)>,
}

/// `None` if something that it depends on has a finding, such as one of the suite's steps.
pub fn case(case: &view::Case) -> Option<Lowered> {
    let node = case.call.node;
    let mut calls = Calls {
        chain: case.chain(),
        case: node,
        entered: Vec::new(),
        steps: Vec::new(),
        actions: Vec::new(),
    };
    let call = calls.lower(&case.call)?;
    let check = |check: &view::Check| {
        Some(Check {
            span: check.node.span,
            focus: focus(check.node),
            assertion: check.assertion.clone()?,
        })
    };
    let run = plan::Run {
        steps: calls.steps,
        call,
        checks: case.checks.iter().map(check).collect::<Option<_>>()?,
    };
    Some(Lowered {
        case: plan::Case {
            description: node.word("description").map(String::from),
            preconditions: strings(node, "manual_precondition"),
            tags: Vec::new(),
            work: plan::Work::Run(run),
        },
        actions: calls.actions,
        references: case
            .checks
            .iter()
            .enumerate()
            .filter_map(|(index, check)| Some((index, check.reference_path.clone()?)))
            .collect(),
    })
}

struct Calls<'a> {
    chain: Chain<'a>,
    case: &'a Node<'a>,
    entered: Vec<&'a str>,
    steps: Vec<(String, Call)>,
    actions: Vec<(Digest, Action)>,
}

impl<'a> Calls<'a> {
    fn lower(&mut self, call: &view::Call<'a>) -> Option<Call> {
        let mut arguments = Vec::with_capacity(call.parameters.len());
        for parameter in &call.parameters {
            let mut value = parameter.value.clone()?;
            if let (Some(output), Value::File { source, .. }) =
                (parameter.step_output(), &mut value)
            {
                *source = Source::Output {
                    action: self.step(output.id)?,
                    name: output.name.map(String::from),
                };
            }
            arguments.push((parameter.name?.text.into(), value));
        }
        let system = System::Application {
            slug: call.slug?.text.into(),
            version: call.version?.text.into(),
        };
        let action = Action::new(system, call.node.word("command_name")?.into(), arguments);
        let digest = action.digest();
        self.actions.push((digest, action));
        let timeout = call
            .node
            .word("timeout_seconds")
            .map_or(Some(Call::DEFAULT_TIMEOUT), |seconds| Call::timeout(seconds.parse().ok()?))?;
        // A case that opts out of the cache must not rest on a stale step either.
        let cache = [call.node, self.case].iter().all(|node| node.flag("cache") != Some(false));
        Some(Call { action: digest, timeout, cache })
    }

    fn step(&mut self, id: &'a str) -> Option<Digest> {
        if let Some((_, call)) = self.steps.iter().find(|(done, _)| done == id) {
            return Some(call.action);
        }
        if self.entered.contains(&id) || self.entered.len() >= plan::limits::STEPS {
            return None;
        }
        self.entered.push(id);
        let call = self.lower(self.chain.step(id)?)?;
        self.steps.push((id.into(), call));
        Some(call.action)
    }
}

fn focus(check: &Node) -> plan::finding::Span {
    let keys = [
        "expected_value",
        "forbidden_value",
        "min_value",
        "max_value",
        "pattern",
        "reference",
        "expected",
        "cif_entry_name",
    ];
    keys.iter()
        .find_map(|key| check.entry(key))
        .map_or(check.span, |entry| entry.key_span.to(entry.node.span))
}

/// `None` if a key is absent or has been reported.
pub fn assertion(check: &Node, reference: Option<Digest>) -> Option<Assertion> {
    if check.is_broken() {
        return None;
    }
    let owned = |key| check.word(key).map(String::from);
    let place = || Place { output: owned("output"), block: owned("data_block") };
    Some(match check.word("result_type")? {
        "status" => Assertion::Status(match check.word("expected")? {
            "successful" => Status::Successful,
            "failed" => Status::Failed,
            _ => Status::Warning,
        }),
        "cif_compare" => Assertion::Compare(Box::new(Comparison {
            place: place(),
            reference_path: owned("reference")?,
            reference,
            entries: strings(check, "entries"),
            ignore: strings(check, "ignore"),
            allowed_deviation: owned("allowed_deviation"),
            relative_deviation: owned("relative_deviation"),
            allowed_su: owned("allowed_su"),
        })),
        "text" => Assertion::Text(
            match check.word("source") {
                Some("stdout") => TextSource::Stdout,
                Some("stderr") => TextSource::Stderr,
                Some(_) => TextSource::Error,
                None => TextSource::Output(owned("output")?),
            },
            match check.word("test_type")? {
                "regex" => TextTest::Regex(owned("pattern")?),
                "contain" => TextTest::Contain(owned("expected_value")?),
                _ => TextTest::Match(owned("expected_value")?),
            },
        ),
        result_type => {
            let condition = |lookup: &Node| {
                Some((
                    lookup.word("row_entry_name")?.into(),
                    lookup.field("row_entry_value")?.literal(),
                ))
            };
            let lookup = check.list("row_lookup").iter().map(condition).collect::<Option<_>>()?;
            let rows = match check.word("rows") {
                Some("all") => Rows::All,
                Some(_) => Rows::Any,
                None if result_type == "cif_value" => Rows::Item,
                None => Rows::One,
            };
            Assertion::Cif(CifCheck {
                place: place(),
                name: owned("cif_entry_name")?,
                lookup,
                question: question(check, rows)?,
            })
        }
    })
}

fn question(check: &Node, rows: Rows) -> Option<Question> {
    let owned = |key| check.word(key).map(String::from);
    let test = match check.word("test_type")? {
        "missing" => return Some(Question::Missing),
        "row_count" => return Some(Question::RowCount(range(check)?)),
        "match" => Test::Match(check.field("expected_value")?.literal()),
        "non-match" => Test::NonMatch(
            check.field("forbidden_value").or(check.field("expected_value"))?.literal(),
        ),
        "contain" => Test::Contain(owned("expected_value")?),
        "regex" => Test::Regex(owned("pattern")?),
        "present" => Test::Present { allow_unknown: check.flag("allow_unknown").unwrap_or(false) },
        _ => match owned("allowed_su") {
            Some(multiple) => Test::WithinSu { expected: owned("expected_value")?, multiple },
            None => Test::Within(range(check)?),
        },
    };
    Some(Question::Values(rows, test))
}

fn range(check: &Node) -> Option<Range> {
    let bound = |key| check.word(key).filter(|text| infinity(text).is_none()).map(String::from);
    match (check.word("expected_value"), check.word("allowed_deviation")) {
        (None, _) => Some(Range { min: bound("min_value"), max: bound("max_value") }),
        (Some(only), None) => Some(Range { min: Some(only.into()), max: Some(only.into()) }),
        (Some(middle), Some(deviation)) => {
            let (middle, deviation) = (decimal(middle)?, decimal(deviation)?);
            let text = |end: BigDecimal| Some(end.to_plain_string());
            Some(Range { min: text(&middle - &deviation), max: text(middle + deviation) })
        }
    }
}

pub fn decimal(text: &str) -> Option<BigDecimal> {
    Number::parse_plain(text)?.exact()
}

/// For YAML's `.inf` and `-.inf`, whether it is the positive one.
pub fn infinity(text: &str) -> Option<bool> {
    text.trim_start_matches(['+', '-']).eq_ignore_ascii_case(".inf").then(|| !text.starts_with('-'))
}

fn strings(node: &Node, key: &str) -> Vec<String> {
    node.texts(key).map(|item| item.text.into()).collect()
}
