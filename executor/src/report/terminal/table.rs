//! A table of differences.

use super::{DIM, RED};
use crate::outcome::{Category, Difference, Differences};
use anstyle::Style;
use plan::text::printable;

const MARKED: Style = RED.underline();
const WIDEST: usize = 48;

/// `headings` are those of the two sides. With terminal colours.
pub fn differences(all: &Differences, headings: [&str; 2], most: usize) -> Vec<String> {
    let shown = all.first(most);
    let cells = |row: &Difference| {
        [&row.name, &row.row, &row.expected, &row.actual].map(|cell| printable(cell).into_owned())
    };
    let head = ["name", "row", headings[0], headings[1]].map(String::from);
    let table: Vec<_> = shown.iter().map(|row| cells(row)).collect();
    let [first, second, third, fourth] = [0, 1, 2, 3].map(|column| {
        table
            .iter()
            .chain([&head])
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
            .min(WIDEST)
    });
    let mut lines =
        vec![format!("{:first$}  {:second$}  {:third$}  {}", head[0], head[1], head[2], head[3])];
    for ([name, row, expected, actual], difference) in table.iter().zip(&shown) {
        let gap = fourth.saturating_sub(actual.chars().count());
        let in_su = difference
            .in_su
            .map(|times| format!("{:gap$}  {DIM}{times:.1} s.u.{DIM:#}", ""))
            .unwrap_or_default();
        lines.push(format!(
            "{name:first$}  {row:second$}  {expected:third$}  {}{in_su}",
            marked(expected, actual)
        ));
        // The first line that differs is in the table already.
        let patch = difference.patch.iter().flat_map(|patch| patch.lines());
        if patch.clone().count() > 3 {
            lines.extend(
                patch.take(most).map(|line| format!("    {DIM}|{DIM:#} {}", printable(line))),
            );
        }
    }
    if all.total > shown.len() {
        lines.push(format!("and {} more", all.total - shown.len()));
    }
    if all.total > 3 && !all.categories.is_empty() {
        let mut categories: Vec<_> = all.categories.iter().collect();
        categories.sort_by_key(|category| std::cmp::Reverse(category.changed + category.lost));
        lines.extend(
            categories.iter().take(most).map(|category| format!("{DIM}{}{DIM:#}", tally(category))),
        );
    }
    lines
}

fn tally(Category { name, changed, lost, added }: &Category) -> String {
    let counts = [(changed, "changed"), (lost, "lost"), (added, "added")]
        .into_iter()
        .filter(|(count, _)| **count > 0);
    format!(
        "in {}: {}",
        printable(name),
        counts.map(|(count, word)| format!("{count} {word}")).collect::<Vec<_>>().join(", ")
    )
}

/// Underlines it from where it departs from the other to where they agree again.
fn marked(other: &str, text: &str) -> String {
    let shared = |pairs: &mut dyn Iterator<Item = (char, char)>| -> usize {
        pairs.take_while(|(one, other)| one == other).map(|(c, _)| c.len_utf8()).sum()
    };
    let start = shared(&mut other.chars().zip(text.chars()));
    let end =
        text.len() - shared(&mut other[start..].chars().rev().zip(text[start..].chars().rev()));
    format!("{}{MARKED}{}{MARKED:#}{}", &text[..start], &text[start..end], &text[end..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_part_that_differs_is_marked() {
        assert_eq!(marked("é 4.633(1)", "é 4.999(1)"), format!("é 4.{MARKED}999{MARKED:#}(1)"));
        assert_eq!(marked("aaa", "aa"), format!("aa{MARKED}{MARKED:#}"));
    }
}
