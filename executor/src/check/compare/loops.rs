//! Compares the columns that share a loop in the reference and also in the output.
//!
//! Rows are taken side by side for as long as their keys agree, which needs no memory. Only the
//! rest are paired by key.

use super::differences::{Found, is_bookkeeping};
use super::keys::Key;
use super::names::Names;
use super::pairing::{self, Keys, ROWS_PER_TASK, Row, TooManyRows};
use super::values::{Movement, Role, Tolerance, Tolerances, contrast};
use crate::check::numbers::su_column;
use crate::check::ranking::{Gravity, Rank};
use crate::check::wording::shown;
use crate::outcome::{Difference, DifferenceKind};
use cif::{Column, RowOffset, RowReader};
use rayon::prelude::*;
use std::ops::Range;

pub struct Loops<'a> {
    keys: [Keys<'a>; 2],
    /// What is read of each side: the keys, the compared columns, and on the reference's side
    /// the `_su` items of those.
    read: [Vec<Column<'a>>; 2],
    compared: Vec<Compared<'a>>,
}

struct Compared<'a> {
    role: Role,
    tolerance: &'a Tolerance,
    is_bookkeeping: bool,
    /// Places among the cells that are read.
    cell: usize,
    su_cell: Option<usize>,
}

impl<'a> Loops<'a> {
    pub fn new(
        columns: &[[Column<'a>; 2]],
        keys: Vec<(Key, [Column<'a>; 2])>,
        names: &Names,
        tolerances: &'a Tolerances,
    ) -> Self {
        let kinds: Vec<_> = keys.iter().map(|(kind, _)| *kind).collect();
        let keys = [0, 1].map(|side| Keys {
            kinds: kinds.clone(),
            columns: keys.iter().map(|(_, pair)| pair[side]).collect(),
            anchor: columns[0][side],
        });
        let mut read = [0, 1].map(|side| {
            keys[side]
                .columns
                .iter()
                .copied()
                .chain(columns.iter().map(|pair| pair[side]))
                .collect::<Vec<_>>()
        });
        let mut compared = Vec::new();
        for ([expected, _], cell) in columns.iter().zip(kinds.len()..) {
            let tolerance = tolerances.of(expected, names);
            let su = su_column(expected);
            compared.push(Compared {
                role: Role::of(expected, names),
                tolerance,
                is_bookkeeping: is_bookkeeping(expected),
                cell,
                su_cell: su.map(|_| read[0].len()),
            });
            read[0].extend(su);
        }
        Loops { keys, read, compared }
    }

    pub fn compare(&self, found: &mut Found) -> Result<(), TooManyRows> {
        let [reference, output] = self.keys.each_ref().map(|keys| keys.anchor);
        if reference.rows() > 1 && reference.is_loop_written_as(&output) {
            found.compared += reference.rows() * self.compared.len();
            return Ok(());
        }
        let common = reference.rows().min(output.rows());
        let task = |first: usize| {
            self.side_by_side(first..common.min(first + ROWS_PER_TASK), found.empty())
        };
        let tasks = match common {
            ..=ROWS_PER_TASK => vec![task(0)],
            _ => (0..common).into_par_iter().step_by(ROWS_PER_TASK).map(task).collect(),
        };
        for (differences, first_out_of_order) in tasks {
            found.absorb(differences);
            if let Some(first) = first_out_of_order {
                return self.by_key(first, found);
            }
        }
        let mut walker = Walker::new(self, found.empty());
        for (side, column) in [reference, output].iter().enumerate() {
            for number in common..column.rows() {
                let offset = walker.readers[side].read(number);
                walker.unpaired(side, offset, Some(number));
            }
        }
        found.absorb(walker.found);
        Ok(())
    }

    /// With the first row whose keys differ.
    fn side_by_side(&self, mut rows: Range<usize>, found: Found) -> (Found, Option<usize>) {
        let mut walker = Walker::new(self, found);
        let first_out_of_order = rows.find(|&number| {
            let offset = walker.readers[0].read(number);
            walker.readers[1].read(number);
            !walker.compare_if_paired(offset, Some(number))
        });
        (walker.found, first_out_of_order)
    }

    fn by_key(&self, first: usize, found: &mut Found) -> Result<(), TooManyRows> {
        let (expected, actual) =
            (self.keys[0].sorted_rows(first)?, self.keys[1].sorted_rows(first)?);
        let of_piece = |piece: [&[Row]; 2]| {
            let mut walker = Walker::new(self, found.empty());
            walker
                .readers
                .iter()
                .zip(piece)
                .for_each(|(reader, rows)| reader.prefetch(rows.iter().map(|row| row.offset())));
            for [expected, actual] in pairing::groups(piece) {
                let in_order = expected
                    .iter()
                    .zip(actual)
                    .take_while(|(one, other)| walker.visit([Some(**one), Some(**other)]))
                    .count();
                match [&expected[in_order..], &actual[in_order..]] {
                    [missing, []] => {
                        missing.iter().for_each(|row| _ = walker.visit([Some(*row), None]))
                    }
                    [[], extra] => {
                        extra.iter().for_each(|row| _ = walker.visit([None, Some(*row)]))
                    }
                    rest => pairing::by_exact_key(&self.keys, rest, |rows| _ = walker.visit(rows)),
                }
            }
            walker.found
        };
        let of_pieces: Vec<_> =
            pairing::pieces([&expected, &actual]).into_par_iter().map(of_piece).collect();
        of_pieces.into_iter().for_each(|differences| found.absorb(differences));
        Ok(())
    }
}

/// One thread's way through the rows.
struct Walker<'l, 'a> {
    loops: &'l Loops<'a>,
    readers: [RowReader<'a>; 2],
    found: Found,
}

impl<'l, 'a> Walker<'l, 'a> {
    fn new(loops: &'l Loops<'a>, found: Found) -> Self {
        let readers =
            [0, 1].map(|side| RowReader::new(&loops.keys[side].anchor, &loops.read[side]));
        Walker { loops, readers, found }
    }

    /// False for two rows whose keys turn out to differ.
    fn visit(&mut self, rows: [Option<Row>; 2]) -> bool {
        for (reader, row) in self.readers.iter_mut().zip(rows) {
            row.inspect(|row| reader.read_at(row.offset()));
        }
        match rows {
            [Some(expected), Some(_)] => return self.compare_if_paired(expected.offset(), None),
            [Some(missing), None] => self.unpaired(0, missing.offset(), None),
            [None, Some(extra)] => self.unpaired(1, extra.offset(), None),
            [None, None] => {}
        }
        true
    }

    fn compare_if_paired(&mut self, offset: RowOffset, number: Option<usize>) -> bool {
        let (loops, [expected, actual]) =
            (self.loops, [self.readers[0].cells(), self.readers[1].cells()]);
        let mut keys = loops.keys[0].kinds.iter().enumerate();
        if !keys.all(|(cell, key)| key.is_same([&expected[cell], &actual[cell]])) {
            return false;
        }
        self.found.compared += loops.compared.len();
        for &Compared { role, tolerance, is_bookkeeping, cell, su_cell } in &loops.compared {
            let (values, su_item) =
                ([&expected[cell], &actual[cell]], su_cell.map(|su| &expected[su]));
            let Some(gravity) = tolerance.gravity(role, values, su_item) else { continue };
            let (kind, gravity) = match values.map(cif::Value::is_placeholder) {
                [true, true] => (DifferenceKind::Changed, Gravity::Bookkeeping),
                [false, true] => (DifferenceKind::Lost, Gravity::LostValue),
                [true, false] => (DifferenceKind::Added, Gravity::AddedValue),
                [false, false] => (DifferenceKind::Changed, gravity),
            };
            let (size, in_su) = match (gravity == Gravity::ChangedNumber)
                .then(|| Movement::of(values, su_item))
                .flatten()
            {
                Some(Movement::InSu(times)) => (times, Some(times)),
                Some(Movement::InPerCent(size)) => (size, None),
                None => (0.0, None),
            };
            let (column, gravity) =
                (&loops.read[0][cell], if is_bookkeeping { Gravity::Bookkeeping } else { gravity });
            self.found.ranking.add(
                Rank { kind, gravity, size, offset },
                column.name_bytes(),
                || {
                    let difference = contrast(&column.name(), values);
                    let places = [label(loops, &self.readers[0], number), difference.row];
                    let row = places
                        .into_iter()
                        .filter(|part| !part.is_empty())
                        .collect::<Vec<_>>()
                        .join(", ");
                    Difference { row, in_su, ..difference }
                },
            );
        }
        true
    }

    fn unpaired(&mut self, side: usize, offset: RowOffset, number: Option<usize>) {
        let (kind, expected, actual) = match side {
            0 => (DifferenceKind::Lost, "a row", "(absent)"),
            _ => (DifferenceKind::Added, "(absent)", "a row"),
        };
        let (anchor, is_trivial) =
            (&self.loops.keys[0].anchor, self.loops.compared[0].is_bookkeeping);
        let word = || {
            Difference::new(
                anchor.name(),
                label(self.loops, &self.readers[side], number),
                expected,
                actual,
            )
        };
        self.found.one_sided(kind, anchor, is_trivial, offset, word);
    }
}

/// Of the row that was read last.
fn label(loops: &Loops, reader: &RowReader, number: Option<usize>) -> String {
    let has_several_rows = loops.keys.iter().any(|keys| keys.anchor.rows() > 1);
    match (&reader.cells()[..loops.keys[0].kinds.len()], number) {
        ([], Some(number)) if has_several_rows => format!("row {}", number + 1),
        (keys, _) => keys.iter().map(shown).collect::<Vec<_>>().join(" "),
    }
}
