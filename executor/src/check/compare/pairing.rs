//! Pairs the rows of two loops that are in different orders, by sorting hashes of their keys.

use super::keys::Key;
use cif::{Column, RowOffset, RowReader};
use foldhash::HashMap;
use foldhash::fast::FixedState;
use rayon::prelude::*;
use std::collections::VecDeque;
use std::hash::BuildHasher;

pub const ROWS_PER_TASK: usize = 1 << 14;
/// So many fit into a core's own cache.
const ROWS_PER_PIECE: usize = 1 << 10;
const MOST_ROWS: usize = 50_000_000;
const _: () = assert!(plan::limits::STORED_BYTES <= u32::MAX as u64);

#[derive(Debug, thiserror::Error)]
#[error(
    "a loop has more than {MOST_ROWS} rows in another order than the reference's, which is the limit"
)]
pub struct TooManyRows;

/// A hash of a row's key, and then its offset. So rows with one key stay in their order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row(u64);

impl Row {
    fn hash(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub fn offset(self) -> RowOffset {
        self.0 as u32 as usize
    }
}

/// The key columns of one side.
pub struct Keys<'a> {
    pub kinds: Vec<Key>,
    pub columns: Vec<Column<'a>>,
    pub anchor: Column<'a>,
}

impl Keys<'_> {
    /// Those from `first` on.
    pub fn sorted_rows(&self, first: usize) -> Result<Vec<Row>, TooManyRows> {
        if self.anchor.rows() - first > MOST_ROWS {
            return Err(TooManyRows);
        }
        let mut rows = vec![Row::default(); self.anchor.rows() - first];
        rows.par_chunks_mut(ROWS_PER_TASK).enumerate().for_each(|(task, rows)| {
            let (mut reader, mut key) = (RowReader::new(&self.anchor, &self.columns), Vec::new());
            for (row, number) in rows.iter_mut().zip(first + task * ROWS_PER_TASK..) {
                let offset = reader.read(number);
                self.encode(&reader, &mut key);
                *row = Row(FixedState::default().hash_one(&key) << 32 | offset as u64);
            }
        });
        rows.par_sort_unstable();
        Ok(rows)
    }

    fn encode(&self, reader: &RowReader, key: &mut Vec<u8>) {
        key.clear();
        self.kinds.iter().zip(reader.cells()).for_each(|(kind, value)| kind.encode(value, key));
    }

    fn key_at(&self, row: Row) -> Vec<u8> {
        let (mut reader, mut key) = (RowReader::new(&self.anchor, &self.columns), Vec::new());
        reader.read_at(row.offset());
        self.encode(&reader, &mut key);
        key
    }
}

/// Cuts two sorted lists into pieces that share no hash with other pieces.
pub fn pieces(sides: [&[Row]; 2]) -> Vec<[&[Row]; 2]> {
    let count = 1 + (sides[0].len().max(sides[1].len()) / ROWS_PER_PIECE) as u64;
    let start = |rows: &[Row], piece: u64| {
        rows.partition_point(|row| u64::from(row.hash()) < (piece << 32) / count)
    };
    (0..count)
        .map(|piece| sides.map(|rows| &rows[start(rows, piece)..start(rows, piece + 1)]))
        .collect()
}

/// The rows of each hash that either side has.
pub fn groups(mut rest: [&[Row]; 2]) -> impl Iterator<Item = [&[Row]; 2]> {
    std::iter::from_fn(move || {
        let hash = rest.iter().filter_map(|rows| Some(rows.first()?.hash())).min()?;
        let halves = rest
            .map(|rows| rows.split_at(rows.iter().take_while(|row| row.hash() == hash).count()));
        rest = halves.map(|(_, later)| later);
        Some(halves.map(|(group, _)| group))
    })
}

/// For the rare group in which one hash stands for several keys.
pub fn by_exact_key(
    keys: &[Keys; 2],
    [expected, actual]: [&[Row]; 2],
    mut visit: impl FnMut([Option<Row>; 2]),
) {
    let mut waiting: HashMap<_, VecDeque<Row>> = HashMap::default();
    for &row in actual {
        waiting.entry(keys[1].key_at(row)).or_default().push_back(row);
    }
    for &row in expected {
        visit([Some(row), waiting.get_mut(&keys[0].key_at(row)).and_then(VecDeque::pop_front)]);
    }
    waiting.into_values().flatten().for_each(|row| visit([None, Some(row)]));
}
