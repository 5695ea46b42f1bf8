//! The items of a block under their dotted names, in a form that can be edited.

use crate::check::pattern::rival_name;
use cif::{Aliases, Block, Column, Value, fold_name};
use foldhash::HashMap;
use std::borrow::Cow;

pub struct Item<'a> {
    pub name: String,
    /// Equal for the columns of one loop. `None` for a single value.
    pub table: Option<usize>,
    pub cells: Vec<Cell<'a>>,
}

#[derive(Clone)]
pub enum Cell<'a> {
    Read(Value<'a>),
    /// It needs no quotes.
    Made(Box<str>),
}

impl Cell<'_> {
    pub fn made(text: impl ToString) -> Self {
        Cell::Made(text.to_string().into())
    }

    pub fn value(&self) -> Value<'_> {
        match self {
            Cell::Read(value) => *value,
            Cell::Made(text) => Value::bare(text.as_bytes()),
        }
    }

    pub fn text(&self) -> Cow<'_, [u8]> {
        self.value().content()
    }
}

impl Item<'_> {
    pub fn shares_rows_with(&self, other: &Item) -> bool {
        self.table == other.table
    }
}

pub fn of<'a>(block: &'a Block<'a>, aliases: &Aliases) -> Vec<Item<'a>> {
    let columns = block.columns().filter(|column| column.rows() > 0);
    let named: Vec<_> =
        columns.map(|column| (aliases.dotted(column.name_bytes()), column)).collect();
    // The choice among spellings must not depend on their order in the file.
    let rank = |name: &str, column: &Column<'a>| {
        let written = fold_name(column.name_bytes());
        let is_renamed =
            !written.iter().zip(name.as_bytes()).all(|(one, other)| one == other || *other == b'.');
        (column.is_unknown(), is_renamed, written)
    };
    let mut preferred: HashMap<&str, Column> = HashMap::default();
    for (name, column) in &named {
        let best = preferred.entry(name).or_insert(*column);
        if best.name_bytes() != column.name_bytes() && rank(name, column) < rank(name, best) {
            *best = *column;
        }
    }
    let item = |(name, column): &(String, Column<'a>)| {
        let best = &preferred[name.as_str()];
        let says_the_same = || {
            column
                .values()
                .map(|value| value.content())
                .eq(best.values().map(|value| value.content()))
        };
        let name = if best.name_bytes() == column.name_bytes() {
            name.clone()
        } else if column.is_unknown() || says_the_same() {
            return None;
        } else {
            rival_name(name, column.name_bytes())
        };
        let table = (column.rows() > 1).then(|| column.loop_id());
        Some(Item { name, table, cells: column.values().map(Cell::Read).collect() })
    };
    named.iter().filter_map(item).collect()
}
