//! `structure_compare`.

use super::{heading, structures};
use crate::check::evidence::{self, Answer, Documents};
use crate::outcome::{Difference, Failure, Figure, Verdict};
use cif::Block;
use crystal::Structure;
use crystal::compare::{Allowance, Aspect, Comparison};
use plan::text::{count, short};
use plan::{Shifts, StructureComparison};

const KEPT_DIFFERENCES: usize = 12;

pub fn describe(check: &StructureComparison) -> String {
    format!("the output is the same structure as {}", check.reference)
}

pub fn check(check: &StructureComparison, documents: &Documents) -> Answer {
    let output = documents.blocks(&check.place)?;
    let bytes = documents.files.reference(&check.reference)?;
    let reference = evidence::parse_reference(&bytes, &check.reference)?;
    compare(evidence::reference_blocks(&reference, &check.place)?, output, &check.shifts)
}

pub fn compare(reference: &[Block], output: &[Block], shifts: &Shifts) -> Answer {
    // That is no fault of the command.
    let expected = structures(reference, "the reference").map_err(|verdict| match verdict {
        Verdict::Failed(failure) => Verdict::Unanswerable(failure.reason),
        other => other,
    })?;
    let actual = structures(output, "the output")?;
    if expected.len() != actual.len() {
        let reason = format!(
            "it has {}, and the reference {}",
            count(actual.len(), "structure"),
            expected.len()
        );
        return Err(Failure::new(reason).help(Some("`data_block` picks one".into())).into());
    }
    for (reference, output) in expected.iter().zip(partners(&expected, &actual)) {
        let comparison = crystal::compare::compare(reference, output, &allowance(shifts));
        conclude(comparison, &heading(reference, &expected))?;
    }
    Ok(())
}

/// By name if all have one in the output, and else in their order.
fn partners<'s, 'a>(expected: &[Structure], actual: &'s [Structure<'a>]) -> Vec<&'s Structure<'a>> {
    let by_name: foldhash::HashMap<_, _> =
        actual.iter().map(|structure| (structure.block.to_lowercase(), structure)).collect();
    let namesakes =
        expected.iter().map(|structure| by_name.get(&structure.block.to_lowercase()).copied());
    namesakes.collect::<Option<_>>().unwrap_or_else(|| actual.iter().collect())
}

fn allowance(shifts: &Shifts) -> Allowance {
    let Shifts {
        position,
        hydrogen,
        adp,
        occupancy,
        cell_edge,
        cell_angle,
        su,
        ignores_hydrogens,
        ignores_adps,
    } = *shifts;
    Allowance {
        shift: position,
        hydrogen_shift: hydrogen,
        adp,
        occupancy,
        cell_edge,
        cell_angle,
        su,
        ignores_hydrogens,
        ignores_displacements: ignores_adps,
    }
}

fn conclude(
    Comparison { differences, paired, rms_shift, diagnosis }: Comparison,
    heading: &str,
) -> Answer {
    let rows: Vec<_> =
        differences.iter().take(KEPT_DIFFERENCES).map(|found| row(found, heading)).collect();
    let Some(Difference { name, row, expected, actual }) = rows.first() else {
        return if paired == 0 { Err(Failure::new("no atom was compared").into()) } else { Ok(()) };
    };
    let place = if row.is_empty() { name.clone() } else { format!("{name} of {row}") };
    let mut reason = format!(
        "it has {}; the worst is the {place}: expected {expected}, got {actual}",
        count(differences.len(), "difference")
    );
    let moved = differences.iter().filter(|found| found.aspect == Aspect::Position).count();
    if moved > 0 {
        reason += &format!(
            ". {moved} of {} moved too far, and the RMS shift is {rms_shift:.4} Å",
            count(paired, "atom")
        );
    }
    Err(Failure::new(reason)
        .help(diagnosis)
        .figure(Some(Figure::Differences { total: differences.len(), rows }))
        .into())
}

fn row(found: &crystal::compare::Difference, heading: &str) -> Difference {
    let distance = (found.aspect == Aspect::Position && found.size > 0.0)
        .then(|| format!("{:.4} Å away", found.size));
    let remarks: Vec<_> =
        distance.into_iter().chain(found.in_su.map(|times| format!("{times:.1} s.u."))).collect();
    let remark =
        if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join(", ")) };
    let part = found.part.as_ref().map(|part| format!(" {part}")).unwrap_or_default();
    Difference {
        name: format!("{heading}{}{part}", found.aspect.word()),
        row: short(found.atom.as_deref().unwrap_or_default()).into(),
        expected: short(&found.expected).into(),
        actual: format!("{}{remark}", short(&found.actual)),
    }
}
