//! Finds the column that a check names, and the rows that its lookup selects.

use super::describe::conditions;
use super::{Failure, blocks, failure, shown};
use cif::{Block, Column, Document, Wanted, find_rows};
use foldhash::HashMap;
use plan::Literal;
use plan::text::{nearest, one_of};

/// How far into a loop a hint looks, so that many failed lookups stay quick.
const HINT_ROWS: usize = 2000;

pub type Lookup = [(String, Literal)];
type Found<T> = Result<T, Box<Failure>>;

/// A name is read from the first block that has it.
pub fn column<'a>(blocks: &'a [Block<'a>], name: &str) -> Option<Column<'a>> {
    blocks.iter().find_map(|block| block.column(name))
}

pub fn required_column<'a>(blocks: &'a [Block<'a>], name: &str) -> Found<Column<'a>> {
    column(blocks, name).ok_or_else(|| {
        let near =
            nearest(name, blocks.iter().flat_map(Block::columns).map(|column| column.name()));
        failure(format!("there is no {name}"))
            .help(near.map(|near| format!("the nearest name there is {near}")))
    })
}

/// The columns that a lookup names, which must be in the target's loop.
pub fn keys<'a>(target: &Column<'a>, lookup: &Lookup) -> Found<Vec<Column<'a>>> {
    let key = |(name, value): &(String, Literal)| {
        let key = required_column(std::slice::from_ref(target.block()), name)?;
        if !key.shares_rows_with(target) {
            let names: Vec<_> = target.loop_columns().map(|column| column.name()).collect();
            let help = format!("look the row up by {}", one_of(names.iter().map(|name| &**name)));
            return Err(failure(format!("{name} is not in the same loop as {}", target.name()))
                .help(Some(help)));
        }
        if !value.text.is_ascii() {
            key.values().try_for_each(|value| super::text::require_utf8(&value.text()))?;
        }
        Ok(key)
    };
    lookup.iter().map(key).collect()
}

fn wanted(lookup: &Lookup) -> Vec<Wanted<'_>> {
    lookup.iter().map(|(_, value)| Wanted::new(&value.text, value.quoted)).collect()
}

/// The rows of each lookup. Those on the same columns share one scan. One with no keys gets none.
pub fn select(lookups: &[(&[Column], &Lookup)]) -> Vec<Vec<usize>> {
    let mut by_columns: HashMap<Vec<*const u8>, Vec<usize>> = HashMap::default();
    for (index, (keys, _)) in lookups.iter().enumerate().filter(|(_, (keys, _))| !keys.is_empty()) {
        by_columns
            .entry(keys.iter().map(|key| key.name_bytes().as_ptr()).collect())
            .or_default()
            .push(index);
    }
    let mut selected = vec![Vec::new(); lookups.len()];
    for group in by_columns.into_values() {
        let values: Vec<_> = group.iter().map(|&index| wanted(lookups[index].1)).collect();
        for (index, rows) in group.iter().zip(find_rows(lookups[group[0]].0, &values)) {
            selected[*index] = rows;
        }
    }
    selected
}

/// Says that no row fits, and which comes nearest.
pub fn no_row(keys: &[Column], lookup: &Lookup) -> Box<Failure> {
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
    failure(format!("no row has {}", conditions(lookup))).help(help)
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
        let target = required_column(blocks(document, block, "file")?, name)?;
        let keys = keys(&target, lookup)?;
        match select(&[(&keys, lookup)]).remove(0) {
            _ if target.rows() == 0 => Err(failure(format!("the loop of {name} has no rows"))),
            _ if keys.is_empty() => Ok((target, None)),
            rows if rows.is_empty() => Err(no_row(&keys, lookup)),
            rows => Ok((target, Some(rows))),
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
