//! Which names a comparison covers.

use crate::check::pattern;
use cif::{Aliases, Block, Column, fold_name};
use plan::Comparison;
use regex::bytes::Regex;

pub struct Names {
    entries: Vec<Pattern>,
    ignore: Vec<Regex>,
    /// Those of each entry of `tolerances`.
    by_name: Vec<Vec<Pattern>>,
}

/// As written, and compiled unless it is too long.
type Pattern = (String, Option<Regex>);

fn covers(pattern: &Regex, column: &Column) -> bool {
    let name = fold_name(column.name_bytes());
    let value = name.strip_suffix(b"_su").or_else(|| name.strip_suffix(b"_esd"));
    pattern.is_match(&name)
        || value.is_some_and(|value| pattern.is_match(value) || covers_su_of(pattern, value))
}

fn covers_su_of(pattern: &Regex, name: &[u8]) -> bool {
    pattern.is_match(&[&fold_name(name), &b"_su"[..]].concat())
}

fn has_brackets(column: &Column) -> bool {
    column.values().any(|value| value.number().is_some_and(|number| number.has_uncertainty()))
}

impl Names {
    /// With `unified`, it is for files in our own notation: these aliases made them from these blocks.
    pub fn new(comparison: &Comparison, unified: Option<(&Aliases, &[&[Block]])>) -> Self {
        let compile = |text: &str| match unified {
            Some((aliases, originals)) => pattern::of_dotted_names(text, aliases, originals),
            None => pattern::of_names(text),
        };
        let ignored = |text: &String| match unified {
            Some((aliases, originals)) => pattern::of_ignored_names(text, aliases, originals),
            None => pattern::of_names(text),
        };
        let all =
            |texts: &[String]| texts.iter().map(|text| (text.clone(), compile(text))).collect();
        Names {
            entries: all(&comparison.entries),
            ignore: comparison.ignore.iter().filter_map(ignored).collect(),
            by_name: comparison.by_name.iter().map(|(texts, _)| all(texts)).collect(),
        }
    }

    /// The first entry of `tolerances` that is for this name.
    pub fn tolerance_of(&self, column: &Column) -> Option<usize> {
        let fits = |(_, pattern): &Pattern| {
            pattern.as_ref().is_some_and(|pattern| covers(pattern, column))
        };
        self.by_name.iter().position(|patterns| patterns.iter().any(fits))
    }

    /// An `_su` item is part of its value, so a pattern for the value covers it.
    pub fn ignores(&self, column: &Column) -> bool {
        self.ignore.iter().any(|pattern| covers(pattern, column))
    }

    pub fn selects(&self, column: &Column) -> bool {
        self.selects_values(column) || self.selects_brackets(column) && has_brackets(column)
    }

    pub fn selects_values(&self, column: &Column) -> bool {
        (self.entries.is_empty() || self.patterns().any(|pattern| covers(pattern, column)))
            && !self.ignores(column)
    }

    /// An uncertainty in brackets goes by the name that its `_su` item would have.
    fn selects_brackets(&self, column: &Column) -> bool {
        self.patterns().any(|pattern| covers_su_of(pattern, column.name_bytes()))
            && !self.ignores(column)
            && !self.ignores_uncertainty_of(column)
    }

    pub fn ignores_uncertainty_of(&self, column: &Column) -> bool {
        self.ignore.iter().any(|pattern| covers_su_of(pattern, column.name_bytes()))
    }

    /// A pattern of `entries` that fits none of these columns.
    pub fn unmatched<'a, I: Iterator<Item = Column<'a>>>(
        &self,
        columns: impl Fn() -> I,
    ) -> Option<&str> {
        let is_used = |pattern: &Regex| {
            columns().any(|column| {
                covers(pattern, &column)
                    || covers_su_of(pattern, column.name_bytes()) && has_brackets(&column)
            })
        };
        self.entries
            .iter()
            .chain(self.by_name.iter().flatten())
            .find(|(_, pattern)| !pattern.as_ref().is_some_and(is_used))
            .map(|(written, _)| written.as_str())
    }

    fn patterns(&self) -> impl Iterator<Item = &Regex> {
        self.entries.iter().filter_map(|(_, pattern)| pattern.as_ref())
    }
}
