use crate::checks::ResultType;
use crate::checks::value_test::{Limits, Test, TestType};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    name: "key-combination",
    severity: Severity::Error,
    reason: "Some checks can be stated in several ways, and take the keys of exactly one. With a \
        mixture, part of the check would be ignored.",
    example: Example::Check,
    wrong: "result_type: cif_value
test_type: within
cif_entry_name: _cell.length_a
expected_value: 10.234",
    right: "result_type: cif_value
test_type: within
cif_entry_name: _cell.length_a
expected_value: 10.234
allowed_deviation: 0.001",
    check: Subject::Check(check),
};

/// A key's name, and its place if it is given.
type Key = (&'static str, Option<Span>);

fn key<T>(field: &Field<T>) -> Key {
    (field.key, field.key_span())
}

fn check(check: &Check, found: &mut Mistakes) {
    let mut require = |word, span, forms: &[&[Key]]| {
        found.extend(mixture(word, span, forms, check.has_unknown_key))
    };
    match &check.body {
        Body::Text(text) => require(
            ResultType::Text.word(),
            check.result_type.span,
            &[&[key(&text.source)], &[key(&text.output)]],
        ),
        Body::Geometry(geometry) => require(
            ResultType::Geometry.word(),
            check.result_type.span,
            &[&[key(&geometry.atoms)], &[key(&geometry.bonds)]],
        ),
        Body::CifValue(value) => {
            for condition in value.conditions().iter().filter(|_| !check.is_broken) {
                let span = condition.name.span().unwrap_or(check.span);
                require(
                    keys::ROW_LOOKUP,
                    span,
                    &[&[key(&condition.value)], &[key(&condition.pattern)]],
                );
            }
        }
        Body::Status(_)
        | Body::Compare(_)
        | Body::StructureValid(_)
        | Body::StructureCompare(_)
        | Body::TextCompare(_)
        | Body::JsonValue(_) => {}
    }
    let Some(test) = check.body.parts().value_test else { return };
    let keys = |limits: &Limits| {
        [&limits.expected, &limits.deviation, &limits.su, &limits.min, &limits.max].map(key)
    };
    match &test.kind {
        Test::Within(limits) => {
            let [expected, deviation, su, min, max] = keys(limits);
            require(
                TestType::Within.word(),
                test.span,
                &[&[expected, deviation], &[expected, su], &[min, max]],
            );
        }
        Test::RowCount(limits) => {
            let [expected, deviation, _, min, max] = keys(limits);
            require(
                TestType::RowCount.word(),
                test.span,
                &[&[expected], &[expected, deviation], &[min, max], &[min], &[max]],
            );
        }
        Test::NonMatch { forbidden, other_spelling } => {
            require(
                TestType::NonMatch.word(),
                test.span,
                &[&[key(forbidden)], &[key(other_spelling)]],
            );
        }
        Test::Match(_)
        | Test::OneBound(_)
        | Test::Search(_)
        | Test::Present { .. }
        | Test::Missing => {}
    }
}

/// `forms` are the sets of keys that the check, which `word` names at `span`, accepts.
fn mixture(word: &str, span: Span, forms: &[&[Key]], has_unknown_key: bool) -> Option<Mistake> {
    let mut given: Vec<Key> =
        forms.iter().copied().flatten().copied().filter(|(_, span)| span.is_some()).collect();
    given.sort_by_key(|(name, span)| (span.map(|span| span.start), *name));
    given.dedup();
    let holds_all = |form: &[Key]| given.iter().all(|key| form.contains(key));
    if forms.iter().any(|form| holds_all(form) && form.len() == given.len()) {
        return None;
    }
    let list = |keys: &[Key]| {
        keys.iter().map(|(name, _)| format!("`{name}`")).collect::<Vec<_>>().join(" with ")
    };
    let message = match given[..] {
        _ if !forms.iter().any(|form| holds_all(form)) => {
            format!("`{word}` cannot take {}", list(&given))
        }
        // It may be the one that is lacking.
        _ if has_unknown_key => return None,
        [] => format!("`{word}` needs {}", list(forms[0])),
        _ => format!("`{word}` needs more than {}", list(&given)),
    };
    let mut help =
        format!("give {}", forms.iter().map(|form| list(form)).collect::<Vec<_>>().join(", or "));
    if let [(keys::MIN_VALUE | keys::MAX_VALUE, _)] = given[..] {
        help += "; for one bound, use `at_least` or `at_most`";
    }
    Some(RULE.at(given.last().and_then(|(_, span)| *span).unwrap_or(span), message, help))
}
