//! A parsed file: blocks, and the columns in them.

use crate::cursor::Cursor;
use crate::lexer::Lexer;
use crate::name::{fold_name, item_of};
use crate::value::Value;
use fearless_simd::Level;
use foldhash::HashMap;
use std::borrow::Cow;
use std::sync::OnceLock;

pub struct Document<'a> {
    pub(crate) blocks: Vec<Block<'a>>,
}

impl<'a> Document<'a> {
    pub fn blocks(&self) -> &[Block<'a>] {
        &self.blocks
    }

    /// The block of this name, which may be given with its `data_`.
    pub fn block(&self, name: &str) -> Option<&Block<'a>> {
        let named = |name: &str| {
            let wanted = fold_name(name.as_bytes());
            self.blocks.iter().find(|block| fold_name(block.name) == wanted)
        };
        named(name).or_else(|| named(name.strip_prefix("data_")?))
    }
}

/// A data block, or a save frame in one.
pub struct Block<'a> {
    name: &'a [u8],
    lexer: Lexer<'a>,
    level: Level,
    names: Vec<Declared<'a>>,
    by_folded_name: HashMap<Cow<'a, [u8]>, usize>,
    by_item: OnceLock<Vec<(Vec<u8>, usize)>>,
    pub(crate) tables: Vec<Table>,
    pub(crate) frames: Vec<Block<'a>>,
}

struct Declared<'a> {
    name: &'a [u8],
    table: usize,
    position: usize,
}

/// A loop, or an unlooped item as a loop of one row and one column.
pub(crate) struct Table {
    pub start: usize,
    pub end: usize,
    pub width: usize,
    pub rows: usize,
    pub checkpoints: Vec<Checkpoint>,
}

/// A place between two values of a loop, with the number of values before it.
#[derive(Clone, Copy)]
pub(crate) struct Checkpoint {
    pub offset: usize,
    pub values: usize,
}

impl<'a> Block<'a> {
    pub(crate) fn new(name: &'a [u8], lexer: Lexer<'a>, level: Level) -> Self {
        Block {
            name,
            lexer,
            level,
            names: Vec::new(),
            by_folded_name: HashMap::default(),
            by_item: OnceLock::new(),
            tables: Vec::new(),
            frames: Vec::new(),
        }
    }

    /// Adds a name to the table that is pushed next. False if the block has it already.
    pub(crate) fn declare(&mut self, name: &'a [u8], position: usize) -> bool {
        self.names.push(Declared { name, table: self.tables.len(), position });
        self.by_folded_name.insert(fold_name(name), self.names.len() - 1).is_none()
    }

    pub fn name(&self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.name)
    }

    pub fn column(&self, name: impl AsRef<[u8]>) -> Option<Column<'_>> {
        let index = self.by_folded_name.get(&*fold_name(name.as_ref()))?;
        Some(Column { block: self, declared: &self.names[*index] })
    }

    /// The columns that name the same item, in this spelling or another.
    pub fn spellings_of(&self, name: &[u8]) -> impl Iterator<Item = Column<'_>> + use<'_, 'a> {
        let by_item = self.by_item();
        let wanted = item_of(name);
        let from = &by_item[by_item.partition_point(|(item, _)| *item < wanted)..];
        from.iter()
            .take_while(move |(item, _)| *item == wanted)
            .map(|(_, index)| Column { block: self, declared: &self.names[*index] })
    }

    /// Each item that has two spellings here, as [`item_of`] gives it, with those columns.
    pub fn spelt_twice(&self) -> impl Iterator<Item = (&[u8], [Column<'_>; 2])> {
        let column = |index: usize| Column { block: self, declared: &self.names[index] };
        let pairs = self.by_item().windows(2).filter(|pair| pair[0].0 == pair[1].0);
        pairs.map(move |pair| (&pair[0].0[..], [column(pair[0].1), column(pair[1].1)]))
    }

    /// Sorted, each with its place among the names.
    fn by_item(&self) -> &[(Vec<u8>, usize)] {
        self.by_item.get_or_init(|| {
            let mut items: Vec<_> =
                self.names.iter().map(|declared| item_of(declared.name)).zip(0..).collect();
            items.sort_unstable();
            items
        })
    }

    pub fn is_cif2(&self) -> bool {
        self.lexer.version == crate::lexer::Version::V2
    }

    pub fn frames(&self) -> &[Block<'a>] {
        &self.frames
    }

    /// Itself, and then its save frames.
    pub fn with_frames(&self) -> impl Iterator<Item = &Block<'a>> {
        [self].into_iter().chain(&self.frames)
    }

    /// Every data name, in the order of the file.
    pub fn columns(&self) -> impl Iterator<Item = Column<'_>> {
        self.names.iter().map(|declared| Column { block: self, declared })
    }
}

/// The values of one data name, looped or not.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    block: &'a Block<'a>,
    declared: &'a Declared<'a>,
}

impl<'a> Column<'a> {
    /// The name as the file spells it.
    pub fn name(&self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.declared.name)
    }

    pub fn name_bytes(&self) -> &'a [u8] {
        self.declared.name
    }

    pub fn block(&self) -> &'a Block<'a> {
        self.block
    }

    pub fn rows(&self) -> usize {
        self.table().rows
    }

    /// Equal for the columns of one loop, and different for any other in the file.
    pub fn loop_id(&self) -> usize {
        self.table().start
    }

    /// Whether a row number means the same in both. Unlooped items and one-row loops are one row.
    pub fn shares_rows_with(&self, other: &Column) -> bool {
        self.loop_id() == other.loop_id() || self.rows() == 1 && other.rows() == 1
    }

    /// Whether their loops have the same names in the same order, and the same bytes as values.
    pub fn is_loop_written_as(&self, other: &Column) -> bool {
        let [own, others] = [self, other].map(|column| {
            let (lexer, table) = (column.block.lexer, column.table());
            (
                lexer.version,
                table.width,
                table.rows,
                lexer.bytes[table.start..table.end].trim_ascii_end(),
            )
        });
        own == others
            && self
                .loop_columns()
                .zip(other.loop_columns())
                .all(|(one, other)| one.name_bytes() == other.name_bytes())
    }

    /// The other columns of its loop, and itself.
    pub fn loop_columns(&self) -> impl Iterator<Item = Column<'a>> + use<'a> {
        let (block, table) = (self.block, self.declared.table);
        let first = block.names.partition_point(|declared| declared.table < table);
        block.names[first..first + self.table().width]
            .iter()
            .map(move |declared| Column { block, declared })
    }

    /// Panics if there is no such row.
    pub fn value(&self, row: usize) -> Value<'a> {
        self.cursor().read(row, self.position())
    }

    pub fn values(&self) -> impl Iterator<Item = Value<'a>> + use<'a> {
        self.values_at(0..self.rows())
    }

    /// Whether it has no value but `?` and `.`, or no rows at all.
    pub fn is_unknown(&self) -> bool {
        self.values().all(|value| value.is_placeholder())
    }

    /// The values in these rows. Quickest when they ascend.
    pub fn values_at<R: IntoIterator<Item = usize>>(
        &self,
        rows: R,
    ) -> impl Iterator<Item = Value<'a>> + use<'a, R> {
        let (mut cursor, position) = (self.cursor(), self.position());
        rows.into_iter().map(move |row| cursor.read(row, position))
    }

    pub(crate) fn position(&self) -> usize {
        self.declared.position
    }

    pub(crate) fn cursor(&self) -> Cursor<'a> {
        Cursor::new(self.block.lexer, self.block.level, self.table())
    }

    fn table(&self) -> &'a Table {
        &self.block.tables[self.declared.table]
    }
}
