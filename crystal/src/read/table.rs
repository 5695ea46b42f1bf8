//! Reads the wanted columns of one loop in a single pass.

use crate::measured::{Coarsest, Measured};
use crate::structure::Text;
use cif::{Block, Column, RowReader, Value};
use std::borrow::Cow;

pub struct Table<'a> {
    anchor: Column<'a>,
    columns: Vec<Column<'a>>,
}

/// A place in a row. `None` for a name that the loop lacks.
pub type TextCell = Option<usize>;

#[derive(Clone, Copy)]
pub struct NumberCell {
    value: TextCell,
    su: TextCell,
    coarsest: Coarsest,
}

pub struct Row<'r, 'a>(&'r [Value<'a>]);

/// Of several spellings, the first that has a value.
pub fn column<'a>(block: &'a Block<'a>, name: &str) -> Option<Column<'a>> {
    let is_unknown =
        |found: &Column| found.rows() == 0 || found.rows() == 1 && found.value(0).is_placeholder();
    block.spellings_of(name.as_bytes()).find(|found| !is_unknown(found))
}

pub fn item(block: &Block, name: &str, coarsest: Coarsest) -> Option<Measured> {
    let value = column(block, name)?.value(0);
    let su = column(block, &format!("{name}_su")).map(|found| found.value(0));
    Measured::read(&value, su.as_ref(), coarsest)
}

pub fn item_text<'a>(block: &'a Block<'a>, name: &str) -> Option<Text<'a>> {
    Some(text_of(&column(block, name)?.value(0)))
}

fn text_of<'a>(value: &Value<'a>) -> Text<'a> {
    match value.text() {
        // Half of all the texts in a structure.
        Cow::Borrowed(b".") => ".".into(),
        Cow::Borrowed(bytes) => String::from_utf8_lossy(bytes.trim_ascii()),
        Cow::Owned(bytes) => String::from_utf8_lossy(bytes.trim_ascii()).into_owned().into(),
    }
}

impl<'a> Table<'a> {
    /// The loop that has this name.
    pub fn of(block: &'a Block<'a>, name: &str) -> Option<Self> {
        Some(Table { anchor: column(block, name)?, columns: Vec::new() })
    }

    pub fn text(&mut self, name: &str) -> TextCell {
        let mut spellings = self.anchor.block().spellings_of(name.as_bytes());
        self.columns.push(spellings.find(|found| found.shares_rows_with(&self.anchor))?);
        Some(self.columns.len() - 1)
    }

    pub fn number(&mut self, name: &str, coarsest: Coarsest) -> NumberCell {
        let value = self.text(name);
        NumberCell { value, su: value.and_then(|_| self.text(&format!("{name}_su"))), coarsest }
    }

    pub fn for_each(&self, mut visit: impl FnMut(Row<'_, 'a>)) {
        let mut reader = RowReader::new(&self.anchor, &self.columns);
        for row in 0..self.anchor.rows() {
            reader.read(row);
            visit(Row(reader.cells()));
        }
    }
}

impl<'a> Row<'_, 'a> {
    /// `None` for a placeholder too.
    pub fn text(&self, cell: TextCell) -> Option<Text<'a>> {
        Some(&self.0[cell?]).filter(|value| !value.is_placeholder()).map(text_of)
    }

    pub fn verbatim(&self, cell: TextCell) -> Option<Text<'a>> {
        Some(text_of(&self.0[cell?]))
    }

    pub fn number(&self, cell: NumberCell) -> Option<Measured> {
        Measured::read(&self.0[cell.value?], cell.su.map(|su| &self.0[su]), cell.coarsest)
    }
}
