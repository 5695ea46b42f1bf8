//! What it means for a value to match, and the rows of a loop that do.

use crate::document::Column;
use crate::number::Number;
use crate::value::{Kind, Value};
use foldhash::HashMap;
use foldhash::fast::FixedState;
use rayon::prelude::*;
use std::hash::BuildHasher;

/// The share of a long loop that one thread scans at a time.
const ROWS_PER_TASK: usize = 1 << 16;

/// A value that someone asks for.
#[derive(Debug, Clone, Copy)]
pub struct Wanted<'a> {
    text: &'a [u8],
    number: Option<Number<'a>>,
    flag: Option<&'static [u8]>,
}

impl<'a> Wanted<'a> {
    /// Quoted, it is only text. Unquoted, it also matches an equal number, or `yes` and `no` for
    /// `true` and `false`. White space around either side does not count.
    pub fn new(text: &'a str, quoted: bool) -> Self {
        let text = text.trim_ascii();
        let number = Number::parse_plain(text).filter(|_| !quoted);
        Wanted { text: text.as_bytes(), number, flag: flag(text.as_bytes()).filter(|_| !quoted) }
    }

    pub fn matches(&self, value: &Value) -> bool {
        self.matches_text(value.text().trim_ascii(), value.kind() == Kind::Bare)
    }

    /// Whether some value could match both.
    pub fn overlaps(&self, other: &Wanted) -> bool {
        self.matches_text(other.text, true) || other.matches_text(self.text, true)
    }

    /// With `bare`, the text may be read as a number.
    pub fn matches_text(&self, text: &[u8], bare: bool) -> bool {
        text == self.text
            || Some(text) == self.flag
            || bare && self.number.is_some() && self.number == Number::parse(text)
    }

    /// Whether every value that matches this one matches `other` too.
    pub fn implies(&self, other: &Wanted) -> bool {
        let is_only_text = self.number.is_none() && self.flag.is_none();
        other.matches_text(self.text, true)
            && (is_only_text || other.number.is_some() || other.flag.is_some())
    }
}

#[inline]
fn flag(text: &[u8]) -> Option<&'static [u8]> {
    match text {
        b"true" | b"True" | b"TRUE" => Some(b"yes"),
        b"false" | b"False" | b"FALSE" => Some(b"no"),
        _ => None,
    }
}

/// Mixes a text into a hash, so that texts that could match give the same result.
#[inline(always)]
fn mix(hash: u64, text: &[u8]) -> u64 {
    let own = match Number::parse(text) {
        Some(number) => number.hash(),
        None => FixedState::default().hash_one(flag(text).unwrap_or(text)),
    };
    (hash.rotate_left(23) ^ own).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// For each lookup, the rows in which every key column matches its wanted value, in ascending order.
///
/// All lookups share one pass over the loop. `keys` must not be empty and must share their rows,
/// and each lookup has one value per key.
pub fn find_rows(keys: &[Column], lookups: &[Vec<Wanted>]) -> Vec<Vec<usize>> {
    let rows = keys[0].rows();
    if rows == 1 {
        // Unlooped items have no common loop to scan.
        let holds = |lookup: &[Wanted]| {
            keys.iter().zip(lookup).all(|(key, wanted)| wanted.matches(&key.value(0)))
        };
        return lookups
            .iter()
            .map(|lookup| if holds(lookup) { vec![0] } else { Vec::new() })
            .collect();
    }
    let scan = Scan::new(keys, lookups);
    let matches: Vec<_> = if rows <= ROWS_PER_TASK {
        vec![scan.rows(0..rows)]
    } else {
        let firsts = (0..rows).into_par_iter().step_by(ROWS_PER_TASK);
        firsts.map(|first| scan.rows(first..rows.min(first + ROWS_PER_TASK))).collect()
    };
    let mut found = vec![Vec::new(); lookups.len()];
    for (lookup, row) in matches.into_iter().flatten() {
        found[lookup].push(row);
    }
    found
}

struct Scan<'a> {
    column: Column<'a>,
    /// Each key's position in the row and in a lookup, from left to right.
    order: Vec<(usize, usize)>,
    lookups: &'a [Vec<Wanted<'a>>],
    /// A bit for the hash of every leading part of every lookup, so that most rows end at their
    /// first key.
    sieve: Vec<u64>,
    by_hash: HashMap<u64, Vec<usize>>,
}

impl<'a> Scan<'a> {
    const SIEVE_BITS: u32 = 16;

    fn new(keys: &[Column<'a>], lookups: &'a [Vec<Wanted<'a>>]) -> Self {
        let mut order: Vec<_> = keys.iter().map(Column::position).zip(0..).collect();
        order.sort_unstable();
        let mut sieve = vec![0; (1 << Self::SIEVE_BITS) / 64];
        let mut by_hash: HashMap<u64, Vec<usize>> = HashMap::default();
        for (index, lookup) in lookups.iter().enumerate() {
            let mut hash = 0;
            for &(_, key) in &order {
                hash = mix(hash, lookup[key].text);
                let (word, bit) = Self::place(hash);
                sieve[word] |= bit;
            }
            by_hash.entry(hash).or_default().push(index);
        }
        Scan { column: keys[0], order, lookups, sieve, by_hash }
    }

    #[inline]
    fn place(hash: u64) -> (usize, u64) {
        let index = (hash >> (64 - Self::SIEVE_BITS)) as usize;
        (index / 64, 1 << (index % 64))
    }

    /// Pairs of a lookup and a row that it matches.
    fn rows(&self, rows: std::ops::Range<usize>) -> Vec<(usize, usize)> {
        let mut matches = Vec::new();
        let mut cursor = self.column.cursor();
        let mut cells = vec![Value::bare(b""); self.order.len()];
        'rows: for row in rows {
            let mut hash = 0;
            for &(position, key) in &self.order {
                let cell = cursor.read(row, position);
                hash = match cell.kind {
                    Kind::Bare => mix(hash, cell.raw),
                    _ => mix(hash, cell.text().trim_ascii()),
                };
                let (word, bit) = Self::place(hash);
                if self.sieve[word] & bit == 0 {
                    continue 'rows;
                }
                cells[key] = cell;
            }
            for &lookup in self.by_hash.get(&hash).into_iter().flatten() {
                if self.lookups[lookup]
                    .iter()
                    .zip(&cells)
                    .all(|(wanted, cell)| wanted.matches(cell))
                {
                    matches.push((lookup, row));
                }
            }
        }
        matches
    }
}
