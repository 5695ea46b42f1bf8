//! Finds the values of a checked loop again.

use crate::document::{Checkpoint, Table};
use crate::lexer::{Lexer, Token};
use crate::scan::{Run, dull_run};
use crate::value::Value;
use fearless_simd::Level;

/// Nearer than this many values, skipping is quicker than looking for a checkpoint.
const NEAR: usize = 512;

pub(crate) struct Cursor<'a> {
    lexer: Lexer<'a>,
    level: Level,
    table: &'a Table,
    checkpoints: &'a [Checkpoint],
    /// Words that are scanned and not yet passed, and the offset that their bits count from.
    run: Run,
    run_offset: usize,
    /// The index of the next value.
    next: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(lexer: Lexer<'a>, level: Level, table: &'a Table) -> Self {
        let lexer = Lexer { at: table.start, ..lexer };
        Cursor {
            lexer,
            level,
            table,
            checkpoints: &table.checkpoints,
            run: Run::default(),
            run_offset: 0,
            next: 0,
        }
    }

    #[inline(always)]
    pub fn read(&mut self, row: usize, position: usize) -> Value<'a> {
        assert!(row < self.table.rows, "the loop has no row {row}");
        let target = row * self.table.width + position;
        if target.wrapping_sub(self.next) > NEAR {
            self.jump_towards(target);
        }
        while target - self.next >= self.run.count {
            self.next += self.run.count;
            self.run_offset = self.lexer.at;
            self.run = dull_run(self.level, &self.lexer.bytes[self.lexer.at..]);
            self.lexer.at += self.run.length;
            if self.run.count == 0 {
                let value = self.lexed();
                if self.next > target {
                    return value;
                }
            }
        }
        let Run { mut starts, mut ends, .. } = self.run;
        for _ in self.next..target {
            starts &= starts - 1;
            ends &= ends - 1;
        }
        self.run.starts = starts & (starts - 1);
        self.run.ends = ends & (ends - 1);
        self.run.count -= target + 1 - self.next;
        self.next = target + 1;
        let offset = |bits: u64| self.run_offset + bits.trailing_zeros() as usize;
        Value::bare(&self.lexer.bytes[offset(starts)..offset(ends)])
    }

    pub fn bytes(&self) -> &'a [u8] {
        self.lexer.bytes
    }

    /// Moves to the start of a row, and returns an offset from which it can be read again.
    #[inline(always)]
    pub fn offset_of(&mut self, row: usize) -> usize {
        if row == 0 {
            self.restart_at(self.table.start);
        } else if self.next != row * self.table.width {
            self.read(row - 1, self.table.width - 1);
        }
        match self.run.count {
            0 => self.lexer.at,
            _ => self.run_offset + self.run.starts.trailing_zeros() as usize,
        }
    }

    /// The row at `offset` then counts as row 0.
    #[inline(always)]
    pub fn restart_at(&mut self, offset: usize) {
        (self.lexer.at, self.next, self.run) = (offset, 0, Run::default());
        self.checkpoints = if offset == self.table.start { &self.table.checkpoints } else { &[] };
    }

    #[cold]
    fn jump_towards(&mut self, target: usize) {
        let checkpoints = self.checkpoints;
        let before = &checkpoints[..checkpoints.partition_point(|point| point.values <= target)];
        let point =
            before.last().copied().unwrap_or(Checkpoint { offset: self.table.start, values: 0 });
        if target < self.next || point.values > self.next {
            (self.lexer.at, self.next, self.run) = (point.offset, point.values, Run::default());
        }
    }

    fn lexed(&mut self) -> Value<'a> {
        self.next += 1;
        match self.lexer.token() {
            Ok((_, Token::Value(value))) => value,
            _ => unreachable!("the parser counted a value here"),
        }
    }
}
