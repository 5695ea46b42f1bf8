//! How an output differs from what was expected, item by item.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Differences {
    pub total: usize,
    /// The gravest first. Of each kind there are at most as many as were asked for.
    pub rows: Vec<Difference>,
    /// Of all of them, in the order of their names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub categories: Vec<Category>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Difference {
    /// Reports of format 1 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<DifferenceKind>,
    /// Its place in `categories`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub category: Option<usize>,
    pub name: String,
    pub row: String,
    pub expected: String,
    pub actual: String,
    /// How far a number moved, in the uncertainties of the expected one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub in_su: Option<f64>,
    /// The lines that differ between two long texts, as a unified diff.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patch: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DifferenceKind {
    Changed,
    Lost,
    Added,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Category {
    pub name: String,
    pub changed: usize,
    pub lost: usize,
    pub added: usize,
}

impl DifferenceKind {
    pub const ALL: [DifferenceKind; 3] =
        [DifferenceKind::Changed, DifferenceKind::Lost, DifferenceKind::Added];

    pub fn word(self) -> &'static str {
        match self {
            DifferenceKind::Changed => "changed",
            DifferenceKind::Lost => "lost",
            DifferenceKind::Added => "added",
        }
    }
}

impl Difference {
    pub fn new(
        name: impl ToString,
        row: impl ToString,
        expected: impl ToString,
        actual: impl ToString,
    ) -> Self {
        Difference {
            name: name.to_string(),
            row: row.to_string(),
            expected: expected.to_string(),
            actual: actual.to_string(),
            ..Difference::default()
        }
    }

    /// Completes "the worst is".
    pub fn in_words(&self) -> String {
        let Difference { name, row, expected, actual, .. } = self;
        let of = if row.is_empty() { "" } else { " of " };
        format!("{name}{of}{row}: expected {expected}, got {actual}")
    }
}

impl Differences {
    /// The gravest, but so that many of one kind hide none of another.
    pub fn first(&self, most: usize) -> Vec<&Difference> {
        let mut seen = [0; 3];
        let is_early = |row: &Difference| {
            let count = &mut seen[row.kind.unwrap_or(DifferenceKind::Changed) as usize];
            *count += 1;
            *count <= most / 3
        };
        let early: Vec<_> = self.rows.iter().map(is_early).collect();
        let mut room = most - early.iter().filter(|is_early| **is_early).count();
        let mut takes_room = || room.checked_sub(1).map(|left| room = left).is_some();
        self.rows
            .iter()
            .zip(early)
            .filter(|(_, is_early)| *is_early || takes_room())
            .map(|(row, _)| row)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_few_have_some_of_each_kind() {
        let of_kind = |kind| Difference { kind: Some(kind), ..Difference::default() };
        let mut rows = vec![of_kind(DifferenceKind::Lost); 50];
        rows.push(of_kind(DifferenceKind::Changed));
        let all = Differences { total: 51, rows, categories: Vec::new() };
        let kinds: Vec<_> = all.first(6).iter().map(|row| row.kind.unwrap().word()).collect();
        assert_eq!(kinds, ["lost", "lost", "lost", "lost", "lost", "changed"]);
        assert_eq!(all.first(usize::MAX).len(), 51);
    }
}
