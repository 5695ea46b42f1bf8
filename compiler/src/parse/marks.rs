//! A case's tags, and the marks that may hold for only some combinations of its matrix.

use super::expand::Matrix;
use crate::format::keys;
use crate::mistake::Mistakes;
use crate::rules::matrix_condition::RULE;
use crate::yaml::Node;
use plan::text::suggestion;

#[derive(Default)]
pub struct Marks {
    pub tags: Vec<String>,
    /// Each with its reason.
    pub known_failure: Option<String>,
    pub skip: Option<String>,
}

impl Marks {
    /// `case` has been filled in with the values of `chosen`.
    pub fn of(case: &Node, chosen: Option<&Node>) -> Self {
        let reason = |key| {
            let conditional = marks(case, key)
                .find(|mark| mark.get(keys::WHEN).is_some_and(|when| holds(when, chosen)));
            // Whoever writes `skip: false` wants the case to run.
            let plain = case.word(key).filter(|_| case.flag(key) != Some(false));
            plain.or_else(|| conditional?.word(keys::REASON)).map(String::from)
        };
        Marks {
            tags: case.texts(keys::TAGS).map(|tag| tag.text.into()).collect(),
            known_failure: reason(keys::KNOWN_FAILURE),
            skip: reason(keys::SKIP),
        }
    }

    pub fn is_marked(&self) -> bool {
        self.known_failure.is_some() || self.skip.is_some()
    }
}

pub fn is_excluded<'a>(case: &Node, choose: impl FnOnce() -> Option<Node<'a>>) -> bool {
    let conditions = case.list(keys::EXCLUDE);
    let chosen = if conditions.is_empty() { None } else { choose() };
    conditions
        .iter()
        .any(|condition| !condition.entries().is_empty() && holds(condition, chosen.as_ref()))
}

/// A condition that can never hold would leave its cases unmarked, and an empty one mark them all.
pub fn check_conditions(case: &Node, matrix: &Matrix, found: &mut Mistakes) {
    let of_marks = [keys::KNOWN_FAILURE, keys::SKIP].into_iter().flat_map(|key| marks(case, key));
    let conditions =
        of_marks.filter_map(|mark| mark.get(keys::WHEN)).chain(case.list(keys::EXCLUDE));
    for condition in conditions.filter(|condition| !condition.is_broken() && matrix.is_sound()) {
        if condition.entries().is_empty() {
            found.push(RULE.at(
                condition.span,
                "this condition is empty",
                "write `NAME: VALUE` with a name of the matrix",
            ));
        }
        for entry in condition.entries() {
            let (axis, field) = split(&entry.key);
            let Some(values) = matrix.values(axis) else {
                let help = suggestion(axis, matrix.names(), "give the case a `matrix`, or use");
                found.push(RULE.at(
                    entry.key_span,
                    format!("the matrix has no `{}`", entry.key_text()),
                    help,
                ));
                continue;
            };
            let known = || values.iter().flat_map(|value| spellings(value, field));
            for wanted in
                condition.texts(&entry.key).filter(|wanted| known().all(|text| text != wanted.text))
            {
                let message = format!("`{}` is never `{wanted}`", entry.key_text());
                found.push(RULE.at(
                    wanted.span,
                    message,
                    suggestion(wanted.text, known(), "it can be"),
                ));
            }
        }
    }
}

/// One mapping, or a list of them.
fn marks<'n, 'a>(
    case: &'n Node<'a>,
    key: &str,
) -> impl Iterator<Item = &'n Node<'a>> + use<'n, 'a> {
    case.get(key).into_iter().flat_map(|given| [given].into_iter().chain(given.items()))
}

fn holds(condition: &Node, chosen: Option<&Node>) -> bool {
    condition.entries().iter().all(|entry| {
        let (axis, field) = split(&entry.key);
        let mut own = chosen
            .and_then(|chosen| chosen.get(axis))
            .into_iter()
            .flat_map(|value| spellings(value, field));
        own.any(|text| condition.texts(&entry.key).any(|wanted| wanted.text == text))
    })
}

fn split(name: &str) -> (&str, Option<&str>) {
    name.split_once('.').map_or((name, None), |(axis, field)| (axis, Some(field)))
}

/// What a condition may call a value: a mapping by its first entry, and a file by any of its names.
fn spellings<'n>(value: &'n Node, field: Option<&str>) -> Vec<&'n str> {
    let entries = value.entries().iter().filter_map(|entry| Some(entry.node.text()?.text));
    match (field, value.text()) {
        (Some(field), _) => value.word(field).into_iter().collect(),
        (None, Some(scalar)) => vec![scalar.text],
        (None, None) => {
            entries.take(if super::expand::is_file(value) { usize::MAX } else { 1 }).collect()
        }
    }
}
