//! `cif_compare`: a whole output against a reference.
//!
//! Wherever two things are held together, the reference's comes first.

mod blocks;
mod differences;
mod keys;
mod loops;
mod names;
mod pairing;
mod values;

use super::evidence::{self, Answer, Documents};
use super::notation::{Directions, with_unified};
use super::ranking::Ranking;
use crate::outcome::{Difference, Failure, Figure, Verdict};
use blocks::Walk;
use cif::{Aliases, Block};
use differences::Found;
use names::Names;
use plan::text::{count, nearest};
use plan::{Comparison, Notation};
use values::Tolerances;

pub(super) fn describe(comparison: &Comparison) -> String {
    format!("the output equals {}", comparison.reference)
}

pub(super) fn check(comparison: &Comparison, documents: &Documents) -> Answer {
    let output = documents.blocks(&comparison.place)?;
    let bytes = documents.files.reference(&comparison.reference)?;
    let reference = evidence::parse_reference(&bytes, &comparison.reference)?;
    let reference = evidence::reference_blocks(&reference, &comparison.place)?;
    compare(
        comparison,
        &documents.files.aliases(comparison.notation)?,
        [reference, output],
        documents.files.detail().rows,
    )
}

/// Up to `listed` differences of each kind are listed.
pub fn compare(
    comparison: &Comparison,
    aliases: &Aliases,
    [reference, output]: [&[Block]; 2],
    listed: usize,
) -> Answer {
    if comparison.notation == Notation::Exact {
        return as_written(comparison, Names::new(comparison, None), [reference, output], listed);
    }
    let names = Names::new(comparison, Some((aliases, &[reference, output])));
    let answer = with_unified(reference, aliases, Directions::One, |reference| {
        with_unified(output, aliases, Directions::One, |output| {
            as_written(
                comparison,
                names,
                [reference.document.blocks(), output.document.blocks()],
                listed,
            )
        })
    });
    answer.flatten().map_err(|error| Verdict::Unanswerable(error.to_string()))?
}

fn as_written(
    comparison: &Comparison,
    names: Names,
    [reference, output]: [&[Block]; 2],
    listed: usize,
) -> Answer {
    let all_columns =
        || output.iter().chain(reference).flat_map(Block::with_frames).flat_map(Block::columns);
    if let Some(pattern) = names.unmatched(all_columns) {
        let help = nearest(pattern.trim_matches('*'), all_columns().map(|column| column.name()))
            .map(|near| format!("the nearest name there is {near}"));
        return Err(Failure::new(format!("`{pattern}` in `entries` matches no name"))
            .help(help)
            .into());
    }
    let mut walk = Walk {
        names: &names,
        tolerances: &Tolerances::new(comparison),
        found: Found::new(Ranking::new(listed)),
    };
    walk.files(reference, output)
        .map_err(|too_many| Verdict::Unanswerable(too_many.to_string()))?;
    Ok(conclude(walk.found)?)
}

fn conclude(Found { ranking, compared, respelt }: Found) -> super::Checked {
    let found = ranking.finish_by(differences::category);
    let total = found.total;
    let reason = match found.rows.first() {
        None if compared == 0 => {
            return Err(Failure::new("nothing was compared")
                .help(Some("check `entries` and `ignore`".into())));
        }
        None => return Ok(format!("{} compared", count(compared, "value")).into()),
        Some(Difference { expected, actual, .. }) if respelt == total => {
            format!(
                "it differs only in the spelling of {}: the reference has {expected}, and the output {actual}",
                count(total, "name")
            )
        }
        Some(worst) => {
            format!("it has {}; the worst is {}", count(total, "difference"), worst.in_words())
        }
    };
    let help =
        (respelt > 0).then(|| "`notation: any` reads old and dotted names as the same".into());
    Err(Failure::new(reason).help(help).figure(Some(Figure::Differences(found))))
}

#[cfg(test)]
mod tests;
