use crate::rules::prelude::*;
use cif::{Number, Wanted};
use foldhash::HashMap;
use plan::{Assertion, CifCheck, Literal, Question, Range, Rows, Status, Test, TextSource};

pub static RULE: Rule = Rule {
    name: "contradiction",
    severity: Severity::Error,
    reason: "A case whose checks exclude each other can never pass.",
    example: Example::Checks,
    wrong: "- {result_type: cif_value, test_type: present, cif_entry_name: _cell.volume}
- {result_type: cif_value, test_type: missing, cif_entry_name: _cell.volume}",
    right: "- {result_type: cif_value, test_type: present, cif_entry_name: _cell.volume}
- {result_type: cif_value, test_type: missing, cif_entry_name: _cell.density}",
    check: Subject::Checks(check),
};

/// How many earlier checks on the same name one check is held against, to stay linear.
const LOOK_BACK: usize = 64;

fn check(checks: &[&Check], found: &mut Mistakes) {
    let mut status: Option<(Status, Span)> = None;
    let mut reads_output = None;
    let mut by_name: HashMap<_, Vec<(&CifCheck, Span)>> = HashMap::default();
    for check in checks.iter().filter_map(|check| check.lowered()) {
        let span = check.span;
        let mut report = |message: String, other| {
            found.push(
                RULE.at(span, message, "change or remove one of the two checks")
                    .see(other, "the other check"),
            )
        };
        match &check.assertion {
            Assertion::Status(expected) => match *status.get_or_insert((*expected, span)) {
                (first, other) if first != *expected => {
                    report(format!("the status cannot be both `{first}` and `{expected}`"), other)
                }
                _ => {}
            },
            Assertion::Cif(this) => {
                reads_output.get_or_insert(span);
                let earlier = by_name.entry(cif::fold_name(this.name.as_bytes())).or_default();
                if let Some((_, other)) =
                    earlier.iter().rev().take(LOOK_BACK).find(|(other, _)| conflict(this, other))
                {
                    report(
                        format!(
                            "no value of `{}` can pass both this check and an earlier one",
                            short(&this.name)
                        ),
                        *other,
                    );
                }
                earlier.push((this, span));
            }
            Assertion::Compare(_)
            | Assertion::Sbml(_)
            | Assertion::StructureValid(_)
            | Assertion::StructureCompare(_)
            | Assertion::Geometry(_)
            | Assertion::TextCompare(_)
            | Assertion::Json(_) => _ = reads_output.get_or_insert(span),
            Assertion::Text(text) => match text.source {
                TextSource::Output(_) => _ = reads_output.get_or_insert(span),
                TextSource::Stdout | TextSource::Stderr | TextSource::Error => {}
            },
        }
    }
    if let (Some((Status::Failed, other)), Some(span)) = (status, reads_output) {
        let message = "this check reads the output of a command that is expected to have `failed`, and so has none";
        let help = "remove it, or check why the command failed with `result_type: text`";
        found.push(RULE.at(span, message, help).see(other, "the failure is expected here"));
    }
}

fn conflict(a: &CifCheck, b: &CifCheck) -> bool {
    a.place == b.place
        && match (&a.question, &b.question) {
            (Question::Missing, other) | (other, Question::Missing) => *other != Question::Missing,
            _ if (&a.lookup, &a.lookup_patterns, a.notation)
                != (&b.lookup, &b.lookup_patterns, b.notation) =>
            {
                false
            }
            (Question::RowCount(a), Question::RowCount(b)) => disjoint(a, b),
            (Question::Values(Rows::Any, _), Question::Values(Rows::Any, _)) => false,
            (Question::Values(_, a), Question::Values(_, b)) => excludes(a, b) || excludes(b, a),
            _ => false,
        }
}

fn excludes(a: &Test, b: &Test) -> bool {
    match (a, b) {
        (Test::Match(a), Test::Match(b)) => !wanted(a).overlaps(&wanted(b)),
        (Test::Match(a), Test::NonMatch(b)) => wanted(a).implies(&wanted(b)),
        (Test::Match(Literal { text, .. }), Test::Within(range)) => {
            let only = Some(text.trim().to_owned());
            Number::parse(text.trim().as_bytes()).is_none()
                || disjoint(&Range { min: only.clone(), max: only }, range)
        }
        (Test::Within(a), Test::Within(b)) => disjoint(a, b),
        _ => false,
    }
}

fn wanted(literal: &Literal) -> Wanted<'_> {
    Wanted::new(&literal.text, literal.quoted)
}

fn disjoint(a: &Range, b: &Range) -> bool {
    let is_above = |min: &Option<String>, max: &Option<String>| {
        min.as_ref()
            .zip(max.as_ref())
            .is_some_and(|(min, max)| Number::parse(min.as_bytes()) > Number::parse(max.as_bytes()))
    };
    is_above(&a.min, &b.max) || is_above(&b.min, &a.max)
}
