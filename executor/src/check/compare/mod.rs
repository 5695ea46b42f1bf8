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
use crate::outcome::{Difference, Failure, Figure, Verdict};
use blocks::Walk;
use cif::{Block, Document};
use differences::Differences;
use names::Names;
use plan::Comparison;
use plan::text::{count, nearest};
use values::Tolerance;

pub(super) fn describe(comparison: &Comparison) -> String {
    format!("the output equals {}", comparison.reference_path)
}

pub(super) fn check(comparison: &Comparison, documents: &Documents) -> Answer {
    let path = &comparison.reference_path;
    let output = documents.blocks(&comparison.place)?;
    let digest = comparison
        .reference
        .ok_or_else(|| Verdict::Unanswerable(format!("the reference {path} does not exist")))?;
    let bytes = documents.files.stored(&digest)?;
    let reference = Document::parse_nonempty(&bytes).map_err(|fault| {
        Verdict::Unanswerable(format!("the reference {path} is not a valid CIF: {fault}"))
    })?;
    let block = comparison.place.block.as_deref().filter(|_| reference.blocks().len() > 1);
    compare(comparison, evidence::blocks(&reference, block, "reference")?, output)
}

fn compare(comparison: &Comparison, reference: &[Block], output: &[Block]) -> Answer {
    let names = Names::new(comparison);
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
        tolerance: &Tolerance::new(comparison),
        found: Differences::default(),
    };
    walk.files(reference, output)
        .map_err(|too_many| Verdict::Unanswerable(too_many.to_string()))?;
    Ok(conclude(walk.found)?)
}

fn conclude(found: Differences) -> super::Checked {
    let (total, compared, respelt) = (found.total, found.compared, found.respelt);
    let rows = found.into_worst();
    let reason = match rows.first() {
        None if compared == 0 => {
            return Err(Failure::new("nothing was compared")
                .help(Some("check `entries` and `ignore`".into())));
        }
        None => return Ok(()),
        Some(Difference { expected, actual, .. }) if respelt == total => {
            format!(
                "it differs only in the spelling of {}: the reference has {expected}, and the output {actual}",
                count(total, "name")
            )
        }
        Some(Difference { name, row, expected, actual }) => {
            let place = if row.is_empty() { name.clone() } else { format!("{name} of {row}") };
            format!(
                "it has {}; the worst is {place}: expected {expected}, got {actual}",
                count(total, "difference")
            )
        }
    };
    Err(Failure::new(reason).figure(Some(Figure::Differences { total, rows })))
}

#[cfg(test)]
mod tests;
