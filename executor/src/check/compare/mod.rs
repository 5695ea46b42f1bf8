//! `cif_compare`: a whole output against a reference.

mod names;
mod pairing;
mod tolerance;

use super::numbers::su_column;
use super::{Checked, Outputs, Verdict, blocks, failure, shown};
use crate::report::{Difference, Figure};
use cif::{Block, Column, Document, Value, fold_name};
use foldhash::HashMap;
use names::Names;
use pairing::Pairing;
use plan::Comparison;
use plan::text::{count, nearest};
use std::collections::BTreeMap;
use tolerance::Tolerance;

const SHOWN: usize = 12;

pub(super) fn check(comparison: &Comparison, outputs: &Outputs) -> Verdict {
    let path = &comparison.reference_path;
    let read = comparison.reference.map(|digest| (outputs.evidence.stored)(&digest));
    let output = match outputs.document(&comparison.place) {
        Ok(output) => output,
        Err(failure) => return Verdict::Failed(failure),
    };
    let bytes = match read.unwrap_or_else(|| Err(format!("the reference {path} does not exist"))) {
        Ok(bytes) => bytes,
        Err(cause) => return Verdict::Unanswerable(cause),
    };
    match Document::parse_nonempty(&bytes) {
        Ok(reference) => compare(comparison, &reference, output).into(),
        Err(fault) => {
            Verdict::Unanswerable(format!("the reference {path} is not a valid CIF: {fault}"))
        }
    }
}

fn compare(comparison: &Comparison, reference: &Document, output: &Document) -> Checked {
    let block = comparison.place.block.as_deref();
    let ours = blocks(output, block, "output")?;
    let theirs = blocks(reference, block.filter(|_| reference.blocks().len() > 1), "reference")?;
    let names = Names::new(comparison);
    let all = || ours.iter().chain(theirs).flat_map(Block::columns).map(|column| column.name());
    if let Some(pattern) = names.unmatched(all) {
        let help = nearest(pattern.trim_matches('*'), all())
            .map(|near| format!("the nearest name there is {near}"));
        return Err(failure(format!("`{pattern}` in `entries` matches no name")).help(help));
    }

    let mut walk = Walk {
        names,
        tolerance: Tolerance::new(comparison),
        prefix: String::new(),
        compared: 0,
        total: 0,
        worst: Vec::new(),
    };
    if let ([reference], [output]) = (theirs, ours) {
        // A program names its one block as it likes.
        walk.block(Some(reference), Some(output));
    } else {
        let mut pairs: BTreeMap<_, [Option<&Block>; 2]> = BTreeMap::new();
        for (side, block) in
            theirs.iter().map(|block| (0, block)).chain(ours.iter().map(|block| (1, block)))
        {
            pairs.entry(fold_name(block.name().as_bytes()).into_owned()).or_default()[side] =
                Some(block);
        }
        for (name, [reference, output]) in pairs {
            walk.prefix = format!("data_{} ", String::from_utf8_lossy(&name));
            walk.block(reference, output);
        }
    }
    let rows: Vec<_> = walk.worst.into_iter().map(|(_, difference)| difference).collect();
    match rows.first() {
        None if walk.compared == 0 => {
            Err(failure("nothing was compared").help(Some("check `entries` and `ignore`".into())))
        }
        None => Ok(()),
        Some(Difference { name, row, expected, actual }) => {
            let place = if row.is_empty() { name.clone() } else { format!("{name} of {row}") };
            let reason = format!(
                "it has {}; the worst is {place}: expected {expected}, got {actual}",
                count(walk.total, "difference")
            );
            Err(failure(reason).figure(Some(Figure::Differences { total: walk.total, rows })))
        }
    }
}

/// What is absent counts for more than what has changed, and text for more than any number.
mod rank {
    pub const MISSING_NAME: f64 = f64::MAX;
    pub const MISSING_ROW: f64 = f64::MAX / 2.0;
    pub const EXTRA: f64 = f64::MAX / 4.0;
    pub const TEXT: f64 = f64::MAX / 8.0;
}

struct Walk {
    names: Names,
    tolerance: Tolerance,
    /// The block, where there are several.
    prefix: String,
    compared: usize,
    total: usize,
    worst: Vec<(f64, Difference)>,
}

impl Walk {
    fn block(&mut self, reference: Option<&Block>, output: Option<&Block>) {
        let summary = |column: &Column| {
            if column.rows() == 1 { shown(&column.value(0)) } else { count(column.rows(), "row") }
        };
        let mut loops: BTreeMap<_, Vec<[Column; 2]>> = BTreeMap::new();
        for expected in reference.into_iter().flat_map(Block::columns) {
            match output.and_then(|block| block.column(expected.name_bytes())) {
                _ if !self.names.selects(&expected) => {}
                Some(actual) => loops
                    .entry((expected.loop_id(), actual.loop_id()))
                    .or_default()
                    .push([expected, actual]),
                None => self.differ(rank::MISSING_NAME, &expected, || {
                    [String::new(), summary(&expected), "(absent)".into()]
                }),
            }
        }
        for actual in output.into_iter().flat_map(Block::columns) {
            if self.names.selects(&actual)
                && reference.and_then(|block| block.column(actual.name_bytes())).is_none()
            {
                self.differ(rank::EXTRA, &actual, || {
                    [String::new(), "(absent)".into(), summary(&actual)]
                });
            }
        }
        loops.values().for_each(|columns| self.table(columns));
    }

    /// Columns that share a loop in the reference and also in the output.
    fn table(&mut self, columns: &[[Column; 2]]) {
        let [first, _] = &columns[0];
        let pairing = Pairing::new(&columns[0], &self.names);
        if let Some(key) = &pairing.lost_key {
            self.differ(rank::MISSING_NAME, key, || {
                [
                    String::new(),
                    format!("in the loop of {}", first.name()),
                    "not in that loop".into(),
                ]
            });
        }
        for &row in &pairing.missing {
            self.differ(rank::MISSING_ROW, first, || {
                [pairing.label(0, row), "a row".into(), "(absent)".into()]
            });
        }
        for &row in &pairing.extra {
            self.differ(rank::EXTRA, first, || {
                [pairing.label(1, row), "(absent)".into(), "a row".into()]
            });
        }
        let mut read: HashMap<*const u8, Vec<Value>> = HashMap::default();
        for pair in columns {
            let su_columns =
                pair.map(|column| su_column(&column).filter(|_| self.tolerance.uses_su()));
            read.clear();
            read.extend(
                pair.iter()
                    .chain(su_columns.iter().flatten())
                    .map(|column| (column.name_bytes().as_ptr(), column.values().collect())),
            );
            let values = |column: &Column| &read[&column.name_bytes().as_ptr()];
            let ([expected, actual], su_items) = (
                pair.each_ref().map(values),
                su_columns.each_ref().map(|su| su.as_ref().map(values)),
            );
            // Labels and indices are names, however like numbers they look.
            let (is_key, is_index) = (pairing::is_key(&pair[0]), pairing::is_index(&pair[0]));
            let is_su = fold_name(pair[0].name_bytes()).ends_with(b"_su");
            self.compared += pairing.rows.len();
            for &rows in &pairing.rows {
                let cells = [expected[rows[0]], actual[rows[1]]];
                // An uncertainty may move as far as its value may, by the reference's own measure.
                let su = if is_su {
                    [Some(&cells[0]), None]
                } else {
                    [0, 1].map(|side| su_items[side].map(|items| &items[rows[side]]))
                };
                let excess = if is_key {
                    (!pairing::same_key(&cells, is_index)).then_some(rank::TEXT)
                } else {
                    self.tolerance.excess(&cells, su)
                };
                if let Some(excess) = excess {
                    self.differ(excess, &pair[0], || {
                        [pairing.label(0, rows[0]), shown(&cells[0]), shown(&cells[1])]
                    });
                }
            }
        }
    }

    /// Words only the few differences that will be shown. `cells` gives the row, expected and actual.
    fn differ(&mut self, rank: f64, column: &Column, cells: impl FnOnce() -> [String; 3]) {
        self.total += 1;
        let place = self.worst.partition_point(|(other, _)| *other >= rank);
        if place < SHOWN {
            let [row, expected, actual] = cells();
            self.worst.insert(
                place,
                (
                    rank,
                    Difference {
                        name: format!("{}{}", self.prefix, column.name()),
                        row,
                        expected,
                        actual,
                    },
                ),
            );
            self.worst.truncate(SHOWN);
        }
    }
}
