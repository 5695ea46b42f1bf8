//! Reads some columns of a loop row by row, in any order of rows.

use crate::cursor::Cursor;
use crate::document::Column;
use crate::value::Value;

/// Where a row begins in its file. Later rows have greater offsets.
pub type RowOffset = usize;

pub struct RowReader<'a> {
    cursor: Cursor<'a>,
    /// Each column's position in the loop and in `cells`, from left to right.
    order: Vec<(usize, usize)>,
    cells: Vec<Value<'a>>,
}

impl<'a> RowReader<'a> {
    /// Every one of `columns` must share its rows with `anchor`.
    pub fn new(anchor: &Column<'a>, columns: &[Column<'a>]) -> Self {
        let (mut order, mut cells) = (Vec::new(), Vec::new());
        for (index, column) in columns.iter().enumerate() {
            if column.loop_id() == anchor.loop_id() {
                order.push((column.position(), index));
                cells.push(Value::bare(b"?"));
            } else {
                cells.push(column.value(0));
            }
        }
        order.sort_unstable();
        RowReader { cursor: anchor.cursor(), order, cells }
    }

    /// Quickest when the rows ascend.
    #[inline]
    pub fn read(&mut self, row: usize) -> RowOffset {
        let offset = self.cursor.offset_of(row);
        self.fill(row);
        offset
    }

    /// `offset` must come from [`RowReader::read`] on the same loop.
    #[inline]
    pub fn read_at(&mut self, offset: RowOffset) {
        self.cursor.restart_at(offset);
        self.fill(0);
    }

    /// Has memory fetch many rows at once, which it is far quicker at than one after another.
    pub fn prefetch(&self, offsets: impl Iterator<Item = RowOffset>) {
        let bytes = self.cursor.bytes();
        let touched =
            offsets.flat_map(|offset| [offset, offset + 63]).filter_map(|at| bytes.get(at));
        std::hint::black_box(touched.fold(0, |sum, byte| sum ^ byte));
    }

    /// Of the row that was read last, in the order of the columns as they were given.
    pub fn cells(&self) -> &[Value<'a>] {
        &self.cells
    }

    #[inline(always)]
    fn fill(&mut self, row: usize) {
        let mut previous: Option<(usize, Value<'a>)> = None;
        for &(position, index) in &self.order {
            let value = match previous {
                Some((same, value)) if same == position => value,
                _ => self.cursor.read(row, position),
            };
            (self.cells[index], previous) = (value, Some((position, value)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Document;

    #[test]
    fn a_row_reads_the_same_by_number_and_by_offset() {
        let row = |n: usize| {
            if n.is_multiple_of(7) {
                format!("'q {n}' # note\n;t{n}\n;\n{n}\n")
            } else {
                format!("a{n} b{n} {n}\n")
            }
        };
        let file = format!("data_x loop_ _a _b _c\n{}", (0..3000).map(row).collect::<String>());
        let document = Document::parse(file.as_bytes()).unwrap();
        let columns = ["_c", "_b"].map(|name| document.blocks()[0].column(name).unwrap());
        let (mut by_number, mut by_offset) =
            (RowReader::new(&columns[0], &columns), RowReader::new(&columns[0], &columns));
        for number in (0..3000).chain([2100, 7, 2999, 0]) {
            by_offset.read_at(by_number.read(number));
            for reader in [&by_number, &by_offset] {
                assert_eq!(*reader.cells()[0].text(), *number.to_string().as_bytes());
                assert_eq!(reader.cells()[1].text()[1..], *number.to_string().as_bytes());
            }
        }
    }
}
