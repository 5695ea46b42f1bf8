//! Counts differences, and words only the few that will be shown.

use crate::outcome::Difference;

const SHOWN: usize = 12;

/// What is absent counts for more than what has changed, and text for more than any number.
pub mod rank {
    pub const MISSING_NAME: f64 = f64::MAX;
    pub const MISSING_ROW: f64 = f64::MAX / 2.0;
    pub const EXTRA: f64 = f64::MAX / 4.0;
    pub const TEXT: f64 = f64::MAX / 8.0;
    pub const UNCERTAINTY: f64 = 0.0;
    pub const SPELLING: f64 = -1.0;
}

#[derive(Default)]
pub struct Differences {
    /// Pairs of values.
    pub compared: usize,
    pub total: usize,
    /// Those of `total` in which only the spelling of a name differs.
    pub respelt: usize,
    worst: Vec<(f64, usize, Difference)>,
}

impl Differences {
    /// Of two with one rank, the one at the lower `offset` in its file is shown first.
    pub fn add(&mut self, rank: f64, offset: usize, word: impl FnOnce() -> Difference) {
        self.total += 1;
        self.keep_if_bad_enough(rank, offset, word);
    }

    pub fn absorb(&mut self, other: Differences) {
        self.compared += other.compared;
        self.total += other.total;
        self.respelt += other.respelt;
        for (rank, offset, difference) in other.worst {
            self.keep_if_bad_enough(rank, offset, || difference);
        }
    }

    /// Says which block or frame they are in.
    pub fn within(mut self, heading: &str) -> Self {
        self.worst.iter_mut().for_each(|(.., difference)| difference.name.insert_str(0, heading));
        self
    }

    pub fn into_worst(self) -> Vec<Difference> {
        self.worst.into_iter().map(|(.., difference)| difference).collect()
    }

    fn keep_if_bad_enough(&mut self, rank: f64, offset: usize, word: impl FnOnce() -> Difference) {
        let place = self
            .worst
            .partition_point(|(other, at, _)| *other > rank || *other == rank && *at <= offset);
        if place < SHOWN {
            self.worst.insert(place, (rank, offset, word()));
            self.worst.truncate(SHOWN);
        }
    }
}

pub fn difference(
    column: &cif::Column,
    row: impl ToString,
    expected: impl ToString,
    actual: impl ToString,
) -> Difference {
    Difference {
        name: column.name().into(),
        row: row.to_string(),
        expected: expected.to_string(),
        actual: actual.to_string(),
    }
}
