//! What most rules need.

pub(super) use super::{Example, Rule, Subject};
pub(super) use crate::mistake::{Mistake, Mistakes};
pub(super) use crate::suite::shape::{Field, Object};
pub(super) use crate::suite::view::{Call, Case, Chain, Check, File, Parameter, Suite};
pub(super) use crate::yaml::{Entry, Node, Text, Value};
pub(super) use plan::finding::{Severity, Span};
pub(super) use plan::text::{nearest, one_of, short, suggestion};

/// Each text that has come before: its index, itself, and the place of the first.
pub(super) fn repeats<'a>(
    texts: impl Iterator<Item = Text<'a>> + Clone,
) -> Vec<(usize, Text<'a>, Span)> {
    // Nearly every list is a handful of keys, for which hashing costs more than comparing.
    const FEW: usize = 12;
    let mut later = foldhash::HashMap::default();
    let first_of = |(index, again): (usize, Text<'a>)| {
        let early = texts
            .clone()
            .take(index.min(FEW))
            .find(|first| first.text == again.text)
            .map(|first| first.span);
        let late = || {
            Some(*later.entry(again.text).or_insert((index, again.span)))
                .filter(|first| first.0 != index)
        };
        let first = early.or_else(|| (index >= FEW).then(late)?.map(|first| first.1))?;
        Some((index, again, first))
    };
    texts.clone().enumerate().filter_map(first_of).collect()
}
