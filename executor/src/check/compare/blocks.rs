//! Pairs the blocks, frames, names and loops of two files.

use super::differences::{Found, is_bookkeeping};
use super::keys::Key;
use super::loops::Loops;
use super::names::Names;
use super::pairing::TooManyRows;
use super::values::Tolerances;
use crate::check::ranking::{Gravity, Rank};
use crate::check::wording::summary;
use crate::outcome::Difference;
use crate::outcome::DifferenceKind::{Added, Changed, Lost};
use cif::{Block, Column, fold_name};
use foldhash::{HashMap, HashSet};
use std::collections::BTreeMap;

const ABSENT: &str = "(absent)";

pub struct Walk<'w> {
    pub names: &'w Names,
    pub tolerances: &'w Tolerances,
    pub found: Found,
}

type Pair<'a> = [Option<&'a Block<'a>>; 2];

impl Walk<'_> {
    pub fn files<'a>(
        &mut self,
        reference: &'a [Block<'a>],
        output: &'a [Block<'a>],
    ) -> Result<(), TooManyRows> {
        let is_covered = |block: &&Block| {
            block.with_frames().flat_map(Block::columns).any(|column| self.names.selects(&column))
        };
        let [reference, output] = [reference, output].map(|blocks| {
            blocks.iter().filter(|block| blocks.len() == 1 || is_covered(block)).collect::<Vec<_>>()
        });
        if let ([reference], [output]) = (&reference[..], &output[..]) {
            // A program names its one block as it likes.
            return self.block([Some(reference), Some(output)]);
        }
        self.by_name("data_", [reference, output])
    }

    fn by_name<'a>(
        &mut self,
        keyword: &str,
        sides: [Vec<&'a Block<'a>>; 2],
    ) -> Result<(), TooManyRows> {
        let mut pairs: BTreeMap<_, Pair> = BTreeMap::new();
        for (side, blocks) in sides.into_iter().enumerate() {
            for block in blocks {
                pairs.entry(fold_name(block.name().as_bytes()).into_owned()).or_default()[side] =
                    Some(block);
            }
        }
        for (name, pair) in pairs {
            let mut inner = Walk { found: self.found.empty(), ..*self };
            inner.block(pair)?;
            inner
                .found
                .ranking
                .add_heading(&format!("{keyword}{} ", String::from_utf8_lossy(&name)));
            self.found.absorb(inner.found);
        }
        Ok(())
    }

    /// Or a save frame.
    fn block(&mut self, pair: Pair) -> Result<(), TooManyRows> {
        let columns = self.pair_columns(pair);
        let mut by_loops: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for pair in columns {
            by_loops.entry(pair.map(|column| column.loop_id())).or_default().push(pair);
        }
        let mut first_of_loop: [HashMap<usize, [Column; 2]>; 2] = Default::default();
        for (ids, columns) in &by_loops {
            let pair = columns[0];
            // A loop of one row and unlooped items are interchangeable.
            for side in [0, 1].into_iter().filter(|&side| pair[side].rows() != 1) {
                let first = *first_of_loop[side].entry(ids[side]).or_insert(pair);
                if first[1 - side].loop_id() != ids[1 - side] {
                    self.regrouped(&pair[0], &first[0], side == 0);
                }
            }
            let keys = self.keys(pair);
            Loops::new(columns, keys, self.names, self.tolerances).compare(&mut self.found)?;
        }
        self.by_name(
            "save_",
            pair.map(|block| block.iter().flat_map(|block| block.frames()).collect()),
        )
    }

    fn pair_columns<'a>(&mut self, [reference, output]: Pair<'a>) -> Vec<[Column<'a>; 2]> {
        let selected = |block: Option<&'a Block<'a>>| {
            block.into_iter().flat_map(Block::columns).filter(|column| self.names.selects(column))
        };
        let (mut pairs, mut respelt) = (Vec::new(), HashSet::default());
        // Only one of the two may have the brackets that a name is selected for.
        let is_selected = |column: &Column| {
            self.names.selects(column)
                || output
                    .and_then(|block| block.column(column.name_bytes()))
                    .is_some_and(|actual| self.names.selects(&actual))
        };
        for expected in reference.into_iter().flat_map(Block::columns).filter(is_selected) {
            let Some(actual) = output.and_then(|block| counterpart(&expected, block)) else {
                self.found.one_sided(
                    Lost,
                    &expected,
                    says_nothing(&expected),
                    expected.loop_id(),
                    || Difference::new(expected.name(), "", summary(&expected), ABSENT),
                );
                continue;
            };
            if fold_name(expected.name_bytes()) != fold_name(actual.name_bytes()) {
                respelt.insert(actual.name_bytes());
                self.found.respelt += 1;
                let rank = Rank {
                    gravity: Gravity::Spelling,
                    ..Rank::in_order(Changed, expected.loop_id())
                };
                self.found.ranking.add(rank, expected.name_bytes(), || {
                    Difference::new(expected.name(), "", expected.name(), actual.name())
                });
            }
            pairs.push([expected, actual]);
        }
        for actual in selected(output).filter(|actual| !respelt.contains(actual.name_bytes())) {
            if reference.and_then(|block| block.column(actual.name_bytes())).is_none() {
                self.found.one_sided(
                    Added,
                    &actual,
                    says_nothing(&actual),
                    actual.loop_id(),
                    || Difference::new(actual.name(), "", ABSENT, summary(&actual)),
                );
            }
        }
        pairs
    }

    /// The columns that tell the rows of these loops apart.
    fn keys<'a>(&mut self, [reference, output]: [Column<'a>; 2]) -> Vec<(Key, [Column<'a>; 2])> {
        let is_loop = [reference, output]
            .iter()
            .any(|side| side.rows() != 1 || side.loop_columns().nth(1).is_some());
        let mut keys = Vec::new();
        for expected in
            reference.loop_columns().filter(|column| is_loop && !self.names.ignores(column))
        {
            let Some(key) = Key::of(&expected) else { continue };
            match counterpart(&expected, output.block()) {
                Some(actual) if actual.shares_rows_with(&output) => {
                    keys.push((key, [expected, actual]))
                }
                // It has been reported, as absent or as being in another loop.
                _ if self.names.selects(&expected) => {}
                _ => self.regrouped(&expected, &reference, true),
            }
        }
        keys
    }

    fn regrouped(&mut self, column: &Column, other: &Column, is_shared_in_reference: bool) {
        self.found.one_sided(Changed, column, false, column.loop_id(), || {
            let [expected, actual] =
                if is_shared_in_reference { ["in", "not in"] } else { ["not in", "in"] };
            Difference::new(
                column.name(),
                "",
                format!("{expected} the loop of {}", other.name()),
                format!("{actual} that loop"),
            )
        });
    }
}

fn says_nothing(column: &Column) -> bool {
    is_bookkeeping(column) || column.is_unknown()
}

/// The column of this name, or else of another spelling that the column's own block lacks.
fn counterpart<'a>(column: &Column, other: &'a Block<'a>) -> Option<Column<'a>> {
    let is_unmatched = |candidate: &Column| column.block().column(candidate.name_bytes()).is_none();
    other
        .column(column.name_bytes())
        .or_else(|| other.spellings_of(column.name_bytes()).find(is_unmatched))
}
