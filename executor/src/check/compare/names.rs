//! Which names a comparison covers.

use cif::{Column, fold_name};
use plan::Comparison;
use regex::bytes::Regex;
use std::borrow::Cow;

pub struct Names {
    entries: Vec<(String, Option<Regex>)>,
    ignore: Vec<Regex>,
}

/// Only `*` and `?` are special, since real names hold brackets.
fn compile(pattern: &str) -> Option<Regex> {
    let folded = String::from_utf8_lossy(&fold_name(pattern.as_bytes())).into_owned();
    plan::text::regex(&format!(
        "^{}$",
        regex::escape(&folded).replace(r"\*", "(?-u:.)*").replace(r"\?", ".")
    ))
}

fn covers(pattern: &Regex, column: &Column) -> bool {
    let name = fold_name(column.name_bytes());
    pattern.is_match(&name)
        || name.strip_suffix(b"_su").is_some_and(|value| pattern.is_match(value))
}

impl Names {
    pub fn new(comparison: &Comparison) -> Self {
        Names {
            entries: comparison
                .entries
                .iter()
                .map(|pattern| (pattern.clone(), compile(pattern)))
                .collect(),
            ignore: comparison.ignore.iter().filter_map(|pattern| compile(pattern)).collect(),
        }
    }

    /// An `_su` item is part of its value, so a pattern for the value covers it.
    pub fn ignores(&self, column: &Column) -> bool {
        self.ignore.iter().any(|pattern| covers(pattern, column))
    }

    pub fn selects(&self, column: &Column) -> bool {
        let mut patterns = self.entries.iter().filter_map(|(_, pattern)| pattern.as_ref());
        (self.entries.is_empty() || patterns.any(|pattern| covers(pattern, column)))
            && !self.ignores(column)
    }

    /// For one in brackets, which goes by the name that its `_su` item would have.
    pub fn ignores_uncertainty_of(&self, column: &Column) -> bool {
        self.ignore.iter().any(|pattern| {
            pattern.is_match(&[&fold_name(column.name_bytes()), &b"_su"[..]].concat())
        })
    }

    /// A pattern of `entries` that fits none of these names.
    pub fn unmatched<'a, I: Iterator<Item = Cow<'a, str>>>(
        &self,
        names: impl Fn() -> I,
    ) -> Option<&str> {
        let is_used =
            |pattern: &Regex| names().any(|name| pattern.is_match(&fold_name(name.as_bytes())));
        self.entries
            .iter()
            .find(|(_, pattern)| !pattern.as_ref().is_some_and(is_used))
            .map(|(written, _)| written.as_str())
    }
}
