//! Finds the column that a check names, and the rows that its lookup selects.

use super::describe::{conditions, equalities};
use crate::check::evidence::blocks;
use crate::check::text::require_utf8;
use crate::check::wording::shown;
use crate::check::{notation, pattern};
use crate::outcome::Failure;
use cif::{Block, Column, Document, Wanted, find_rows};
use foldhash::{HashMap, HashSet};
use plan::text::{nearest, one_of};
use plan::{CifCheck, Literal, Question};
use std::borrow::Cow;

/// How far into a loop a hint looks, so that many failed lookups stay quick.
const HINT_ROWS: usize = 2000;

pub type Lookup = [(String, Literal)];
type Found<T> = Result<T, Box<Failure>>;

/// A name in one block, and the rows there that a lookup selects.
pub struct Selection<'a> {
    pub column: Column<'a>,
    keys: Found<Vec<Column<'a>>>,
    /// `None` is all of them.
    rows: Option<Vec<usize>>,
}

impl Selection<'_> {
    pub fn len(&self) -> Found<usize> {
        self.keys.as_ref().map_err(Clone::clone)?;
        Ok(self.rows().len())
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = usize> {
        let count = self.rows.as_ref().map_or(self.column.rows(), Vec::len);
        (0..count).map(|index| self.rows.as_ref().map_or(index, |rows| rows[index]))
    }

    /// To be called after [`select`].
    pub fn narrow(&mut self, check: &CifCheck) {
        self.keep_matching(&check.lookup_patterns);
        // The end from which a bond is listed must not decide a test of its atoms.
        let tests_an_atom =
            matches!(check.question, Question::Values(..) | Question::RelativeValues(..))
                && ["atom_site_label_", "site_symmetry"]
                    .iter()
                    .any(|part| check.name.contains(part));
        if !tests_an_atom {
            self.keep_one_direction();
        }
    }

    /// `notation: any` lists a bond from both ends, and a lookup may fit both.
    fn keep_one_direction(&mut self) {
        if let Some(listed) = notation::listed_rows(&self.column) {
            let mut seen = HashSet::default();
            let rows = self.rows().zip(listed.values_at(self.rows()));
            self.rows =
                Some(rows.filter(|(_, own)| seen.insert(own.text())).map(|(row, _)| row).collect());
        }
    }

    fn keep_matching(&mut self, patterns: &[(String, String)]) {
        for (name, text) in patterns {
            let regex =
                pattern::of_values(text).ok_or_else(|| Failure::new("the pattern is too long"));
            match key(&self.column, name).and_then(|key| Ok((key, regex?))) {
                Ok((key, regex)) => {
                    let rows = self.rows().zip(key.values_at(self.rows()));
                    let fitting =
                        rows.filter(|(_, value)| regex.is_match(value.text().trim_ascii()));
                    self.rows = Some(fitting.map(|(row, _)| row).collect());
                }
                Err(failure) => self.keys = Err(failure),
            }
        }
    }

    pub fn no_row(&self, check: &CifCheck) -> Box<Failure> {
        if check.lookup_patterns.is_empty() {
            return self.no_equal_row(&check.lookup);
        }
        Failure::new(format!("no row has {}", conditions(check)))
    }

    fn no_equal_row(&self, lookup: &Lookup) -> Box<Failure> {
        match self.keys.as_deref() {
            Ok([]) | Err(_) => Failure::new("its loop has no rows"),
            Ok(keys) => no_row(keys, lookup),
        }
    }

    /// Whether it only stands in for a value, as in a template.
    fn is_placeholder(&self) -> bool {
        match self.rows().len() {
            0 => self.column.rows() > 0 && self.column.is_unknown(),
            _ => self.column.values_at(self.rows()).all(|value| value.is_placeholder()),
        }
    }
}

/// One for each block that has the name, of which there is at least one. Their rows are still to
/// be found, by [`select`].
pub fn locate<'a>(
    blocks: &'a [Block<'a>],
    name: &str,
    lookup: &Lookup,
) -> Found<Vec<Selection<'a>>> {
    let columns = blocks.iter().filter_map(|block| block.column(name));
    let selections: Vec<_> = columns
        .map(|column| Selection { column, keys: keys(&column, lookup), rows: None })
        .collect();
    if selections.is_empty() { Err(no_such_name(blocks, name)) } else { Ok(selections) }
}

/// A `?` in one block hides no value in a later one.
pub fn first_known<'s, 'a>(selections: &'s [Selection<'a>]) -> &'s Selection<'a> {
    selections
        .iter()
        .find(|selection| selections.len() == 1 || !selection.is_placeholder())
        .unwrap_or(&selections[0])
}

/// Those that have a real value, or rows with one.
pub fn known<'s, 'a>(selections: &'s [Selection<'a>]) -> impl Iterator<Item = &'s Selection<'a>> {
    selections
        .iter()
        .filter(|selection| matches!(selection.len(), Ok(1..)) && !selection.is_placeholder())
}

/// A count of 0 holds only if no block has such a row.
pub fn first_with_rows<'s, 'a>(selections: &'s [Selection<'a>]) -> &'s Selection<'a> {
    let has_rows = |selection: &&Selection| matches!(selection.len(), Ok(1..));
    (known(selections).next())
        .or_else(|| selections.iter().find(has_rows))
        .unwrap_or_else(|| first_known(selections))
}

fn no_such_name(blocks: &[Block], name: &str) -> Box<Failure> {
    let respelt = blocks
        .iter()
        .find_map(|block| block.spellings_of(name.as_bytes()).next())
        .map(|column| column.name());
    let near = respelt.or_else(|| nearest(name, names(blocks.iter().flat_map(Block::columns))));
    Failure::new(format!("there is no {name}"))
        .help(near.map(|near| format!("the nearest name there is {near}")))
}

fn names<'a>(columns: impl Iterator<Item = Column<'a>>) -> impl Iterator<Item = Cow<'a, str>> {
    columns.filter(|column| !notation::is_our_own(column)).map(|column| column.name())
}

/// The columns that a lookup names, which must be in the target's loop.
fn keys<'a>(target: &Column<'a>, lookup: &Lookup) -> Found<Vec<Column<'a>>> {
    let checked = |(name, value): &(String, Literal)| {
        let key = key(target, name)?;
        if !value.text.is_ascii() {
            key.values().try_for_each(|value| require_utf8(&value.text()))?;
        }
        Ok(key)
    };
    lookup.iter().map(checked).collect()
}

fn key<'a>(target: &Column<'a>, name: &str) -> Found<Column<'a>> {
    let key = target
        .block()
        .column(name)
        .ok_or_else(|| no_such_name(std::slice::from_ref(target.block()), name))?;
    if !key.shares_rows_with(target) {
        let names: Vec<_> = names(target.loop_columns()).collect();
        let help = format!("look the row up by {}", one_of(names.iter().map(|name| &**name)));
        return Err(Failure::new(format!("{name} is not in the same loop as {}", target.name()))
            .help(Some(help)));
    }
    Ok(key)
}

fn wanted(lookup: &Lookup) -> Vec<Wanted<'_>> {
    lookup.iter().map(|(_, value)| Wanted::new(&value.text, value.quoted)).collect()
}

/// Finds the rows of each lookup. Those on the same columns share one scan.
pub fn select(lookups: Vec<(&mut Selection, &Lookup)>) {
    let mut by_columns: HashMap<Vec<*const u8>, (Vec<Column>, Vec<_>)> = HashMap::default();
    for (selection, lookup) in lookups {
        if let Ok(keys @ [_, ..]) = selection.keys.as_deref() {
            let names = keys.iter().map(|key| key.name_bytes().as_ptr()).collect();
            by_columns
                .entry(names)
                .or_insert_with(|| (keys.to_vec(), Vec::new()))
                .1
                .push((selection, lookup));
        }
    }
    for (keys, group) in by_columns.into_values() {
        let values: Vec<_> = group.iter().map(|(_, lookup)| wanted(lookup)).collect();
        for ((selection, _), rows) in group.into_iter().zip(find_rows(&keys, &values)) {
            selection.rows = Some(rows);
        }
    }
}

/// Says that no row fits, and which comes nearest.
fn no_row(keys: &[Column], lookup: &Lookup) -> Box<Failure> {
    let wanted = wanted(lookup);
    let columns: Vec<Vec<_>> =
        keys.iter().map(|key| key.values().take(HINT_ROWS).collect()).collect();
    let agreement = |row: &usize| {
        columns.iter().zip(&wanted).filter(|(values, wanted)| wanted.matches(&values[*row])).count()
    };
    let rows = 0..columns[0].len();
    let most = rows.clone().map(|row| agreement(&row)).max();
    let closest: Vec<_> = rows.filter(|row| Some(agreement(row)) == most).collect();
    let help = closest.first().map(|&first| {
        let differing =
            (0..keys.len()).find(|&key| !wanted[key].matches(&columns[key][first])).unwrap_or(0);
        let texts: Vec<_> = closest
            .iter()
            .map(|&row| String::from_utf8_lossy(&columns[differing][row].text()).into_owned())
            .collect();
        match nearest(&lookup[differing].1.text, &texts)
            .and_then(|near| texts.iter().position(|text| text == near))
        {
            Some(index) => {
                let cells = keys.iter().zip(&columns).map(|(key, values)| {
                    format!("{} = {}", key.name(), shown(&values[closest[index]]))
                });
                format!("the nearest row has {}", cells.collect::<Vec<_>>().join(" and "))
            }
            None => format!(
                "{} there is {}",
                keys[differing].name(),
                one_of(texts.iter().map(String::as_str))
            ),
        }
    });
    Failure::new(format!("no row has {}", equalities(lookup).join(" and "))).help(help)
}

/// What `query` prints: a column, and its selected rows or else `None` for all of them. The error
/// says why there are none.
pub fn pick_rows<'a>(
    document: &'a Document<'a>,
    block: Option<&str>,
    name: &str,
    lookup: &Lookup,
) -> Result<(Column<'a>, Option<Vec<usize>>), String> {
    let pick = || {
        let mut selections = locate(blocks(document, block, "file")?, name, lookup)?;
        select(selections.iter_mut().map(|selection| (selection, lookup)).collect());
        selections.iter_mut().for_each(Selection::keep_one_direction);
        let selection = first_known(&selections);
        match selection.len()? {
            _ if selection.column.rows() == 0 => {
                Err(Failure::new(format!("the loop of {name} has no rows")))
            }
            0 => Err(selection.no_equal_row(lookup)),
            _ => Ok((selection.column, selection.rows.clone())),
        }
    };
    pick().map_err(|failure| in_words(*failure))
}

/// The named block, or else all.
pub fn pick_blocks<'a>(
    document: &'a Document<'a>,
    block: Option<&str>,
) -> Result<&'a [Block<'a>], String> {
    blocks(document, block, "file").map_err(|failure| in_words(*failure))
}

fn in_words(failure: Failure) -> String {
    [failure.reason].into_iter().chain(failure.help).collect::<Vec<_>>().join("; ")
}
