//! Counts differences, and words only the gravest.

use crate::outcome::{Category, Difference, DifferenceKind, Differences};
use foldhash::HashMap;
use std::cmp::Ordering;
use std::collections::BTreeMap;

/// From the gravest on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gravity {
    LostValue,
    ChangedNumber,
    ChangedText,
    AddedValue,
    ChangedUncertainty,
    /// Dates, authors, programs, and `?` or `.` in place of nothing.
    Bookkeeping,
    Spelling,
}

#[derive(Clone, Copy)]
pub struct Rank {
    pub kind: DifferenceKind,
    pub gravity: Gravity,
    /// Within one gravity, the larger comes first, and then the one that is earlier in its file.
    pub size: f64,
    pub offset: usize,
}

impl Rank {
    /// For differences that are in order already.
    pub fn in_order(kind: DifferenceKind, offset: usize) -> Rank {
        Rank { kind, gravity: Gravity::ChangedText, size: 0.0, offset }
    }

    fn order(&self, other: &Rank) -> Ordering {
        self.gravity
            .cmp(&other.gravity)
            .then(other.size.total_cmp(&self.size))
            .then(self.offset.cmp(&other.offset))
    }
}

pub struct Ranking {
    /// How many of each kind are worded.
    most: usize,
    /// By what they are about, and then by kind.
    counts: HashMap<Box<[u8]>, [usize; 3]>,
    kept: [Kept; 3],
}

#[derive(Default)]
struct Kept {
    rows: Vec<(Rank, Box<[u8]>, Difference)>,
    /// Once some have been dropped, one must be graver than this to stay.
    threshold: Option<Rank>,
}

impl Ranking {
    pub fn new(most: usize) -> Self {
        Ranking { most, counts: HashMap::default(), kept: Default::default() }
    }

    /// Another with the same limit.
    pub fn empty(&self) -> Self {
        Ranking::new(self.most)
    }

    /// `subject` is what its category is later found by.
    pub fn add(&mut self, rank: Rank, subject: &[u8], word: impl FnOnce() -> Difference) {
        match self.counts.get_mut(subject) {
            Some(counts) => counts[rank.kind as usize] += 1,
            None => self.counts.entry(subject.into()).or_default()[rank.kind as usize] += 1,
        }
        self.keep(rank, || (subject.into(), Difference { kind: Some(rank.kind), ..word() }));
    }

    pub fn absorb(&mut self, other: Ranking) {
        for (subject, counts) in other.counts {
            let own = self.counts.entry(subject).or_default();
            own.iter_mut().zip(counts).for_each(|(own, more)| *own += more);
        }
        for (rank, subject, difference) in other.kept.into_iter().flat_map(|kept| kept.rows) {
            self.keep(rank, || (subject, difference));
        }
    }

    /// Says which block or frame they are in.
    pub fn add_heading(&mut self, heading: &str) {
        let rows = self.kept.iter_mut().flat_map(|kept| &mut kept.rows);
        rows.for_each(|(.., difference)| difference.name.insert_str(0, heading));
    }

    /// For subjects that are their own categories.
    pub fn finish(self) -> Differences {
        self.finish_by(|subject| String::from_utf8_lossy(subject).into())
    }

    pub fn finish_by(mut self, category_of: impl Fn(&[u8]) -> String) -> Differences {
        let mut by_name = BTreeMap::<String, Vec<_>>::new();
        self.counts
            .iter()
            .for_each(|entry| by_name.entry(category_of(entry.0)).or_default().push(entry));
        let (mut categories, mut places) = (Vec::new(), HashMap::default());
        for (name, subjects) in by_name {
            places.extend(subjects.iter().map(|(subject, _)| (*subject, categories.len())));
            let [changed, lost, added] = DifferenceKind::ALL
                .map(|kind| subjects.iter().map(|(_, counts)| counts[kind as usize]).sum());
            categories.push(Category { name, changed, lost, added });
        }
        self.kept.iter_mut().for_each(|kept| kept.cut_to(self.most));
        let mut rows: Vec<_> = self.kept.into_iter().flat_map(|kept| kept.rows).collect();
        rows.sort_by(|one, other| one.0.order(&other.0));
        let rows = rows
            .into_iter()
            .map(|(_, subject, row)| Difference { category: Some(places[&subject]), ..row });
        Differences {
            total: self.counts.values().flatten().sum(),
            rows: rows.collect(),
            categories,
        }
    }

    fn keep(&mut self, rank: Rank, word: impl FnOnce() -> (Box<[u8]>, Difference)) {
        let kept = &mut self.kept[rank.kind as usize];
        if kept.threshold.is_none_or(|threshold| rank.order(&threshold).is_lt()) {
            let (subject, difference) = word();
            kept.rows.push((rank, subject, difference));
            if kept.rows.len() / 2 >= self.most {
                kept.cut_to(self.most);
            }
        }
    }
}

impl Kept {
    fn cut_to(&mut self, most: usize) {
        if self.rows.len() > most {
            self.rows.sort_by(|one, other| one.0.order(&other.0));
            self.rows.truncate(most);
            self.threshold = self.rows.last().map(|(rank, ..)| *rank);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_counts_all_and_keeps_the_gravest_of_each_kind() {
        let (mut ranking, mut random) = (Ranking::new(3), fastrand::Rng::with_seed(1));
        let mut sizes: Vec<_> = (0..100).collect();
        random.shuffle(&mut sizes);
        for half in sizes.chunks(50) {
            let mut part = ranking.empty();
            for &size in half {
                let rank = Rank {
                    kind: DifferenceKind::Changed,
                    gravity: Gravity::ChangedNumber,
                    size: f64::from(size),
                    offset: 0,
                };
                part.add(rank, b"a", || Difference::new(size, "", "", ""));
            }
            ranking.absorb(part);
        }
        ranking.add(Rank::in_order(DifferenceKind::Added, 0), b"b", || {
            Difference::new("new", "", "", "")
        });
        let found = ranking.finish();
        let rows: Vec<_> =
            found.rows.iter().map(|row| (&*row.name, row.category.unwrap())).collect();
        assert_eq!(rows, [("99", 0), ("98", 0), ("97", 0), ("new", 1)]);
        assert_eq!(
            (found.total, found.categories[0].changed, found.categories[1].added),
            (101, 100, 1)
        );
    }
}
