//! Two files held against each other outside any case: by `diff`, and before a reference is replaced.

use super::contrast::contrast;
use super::evidence::{self, Answer, Detail};
use super::ranking::{Rank, Ranking};
use super::{compare, structure, text_compare};
use crate::outcome::{DifferenceKind, Differences, Figure, Seen, Verdict};
use cif::{Aliases, Document};
use plan::{Comparison, Deviations, Notation, Place, Reference, Shifts};

/// What counts as a difference between two CIFs.
#[derive(Default)]
pub struct Criteria {
    pub block: Option<String>,
    /// `None` for the exact notation.
    pub aliases: Option<Aliases>,
    pub entries: Vec<String>,
    pub ignore: Vec<String>,
    pub deviations: Deviations,
    /// With these, the structures are compared and not the items.
    pub shifts: Option<Shifts>,
}

#[derive(Default)]
pub struct Changes {
    pub differences: Differences,
    /// What would explain them.
    pub help: Option<String>,
}

/// At most `rows` of each kind are listed. The error says why the two cannot be compared.
pub fn of_cifs(files: [&Document; 2], criteria: &Criteria, rows: usize) -> Result<Changes, String> {
    match verdict(files, criteria, Detail { rows, has_pictures: false }) {
        Ok(_) | Err(Verdict::Passed(_)) => Ok(Changes::default()),
        Err(Verdict::Failed(failure)) => match failure.figure {
            Some(Figure::Differences(differences)) => {
                Ok(Changes { differences, help: failure.help })
            }
            _ => {
                Err([failure.reason].into_iter().chain(failure.help).collect::<Vec<_>>().join("; "))
            }
        },
        Err(Verdict::Unanswerable(reason) | Verdict::NotCompared(reason)) => Err(reason),
    }
}

/// As CIFs if both are, and else as text.
pub fn of_any(files: [&[u8]; 2], criteria: &Criteria, rows: usize) -> Result<Changes, String> {
    if let [Ok(old), Ok(new)] = files.map(Document::parse_nonempty) {
        return of_cifs([&old, &new], criteria, rows);
    }
    if files.iter().any(|file| file.contains(&0)) {
        return Err("it is not text".into());
    }
    let differences = text_compare::changed_lines(files, rows);
    if differences.total > 0 {
        return Ok(Changes { differences, help: None });
    }
    // All that can be left is white space, or how a number is written.
    let mut ranking = Ranking::new(rows);
    if files[0] != files[1] {
        ranking
            .add(Rank::in_order(DifferenceKind::Changed, 0), b"text", || contrast("text", files));
    }
    Ok(Changes { differences: ranking.finish(), help: None })
}

fn verdict([old, new]: [&Document; 2], criteria: &Criteria, detail: Detail) -> Answer<Seen> {
    let place = Place { output: None, block: criteria.block.clone() };
    let (old, new) = (
        evidence::reference_blocks(old, &place)?,
        evidence::blocks(new, place.block.as_deref(), "new file")?,
    );
    if let Some(shifts) = &criteria.shifts {
        return structure::compare::compare(old, new, shifts, detail);
    }
    let comparison = Comparison {
        place,
        reference: Reference::File { path: String::new(), content: None },
        notation: criteria
            .aliases
            .as_ref()
            .map_or(Notation::Exact, |_| Notation::Any { dictionary: None }),
        entries: criteria.entries.clone(),
        ignore: criteria.ignore.clone(),
        deviations: criteria.deviations.clone(),
        by_name: Vec::new(),
    };
    compare::compare(
        &comparison,
        &criteria.aliases.clone().unwrap_or_default(),
        [old, new],
        detail.rows,
    )
}
