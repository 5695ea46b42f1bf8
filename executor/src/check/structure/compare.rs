//! `structure_compare`.

use super::{heading, structures};
use crate::check::evidence::{self, Answer, Detail, Documents};
use crate::check::ranking::{Rank, Ranking};
use crate::outcome::{Difference, DifferenceKind, Failure, Figure, Verdict};
use cif::Block;
use crystal::Structure;
use crystal::compare::{Allowance, Aspect, Comparison};
use plan::text::{count, short};
use plan::{Shifts, StructureComparison};

pub fn describe(check: &StructureComparison) -> String {
    format!("the output is the same structure as {}", check.reference)
}

pub fn check(check: &StructureComparison, documents: &Documents) -> Answer {
    let output = documents.blocks(&check.place)?;
    let bytes = documents.files.reference(&check.reference)?;
    let reference = evidence::parse_reference(&bytes, &check.reference)?;
    compare(
        evidence::reference_blocks(&reference, &check.place)?,
        output,
        &check.shifts,
        documents.files.detail(),
    )
}

pub fn compare(reference: &[Block], output: &[Block], shifts: &Shifts, detail: Detail) -> Answer {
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
    let (allowance, mut ranking) = (allowance(shifts), Ranking::new(detail.rows));
    let (mut paired, mut largest_rms, mut first) = (0, 0.0_f64, None);
    for (number, (reference, output)) in
        expected.iter().zip(partners(&expected, &actual)).enumerate()
    {
        let comparison = crystal::compare::compare(reference, output, &allowance);
        if comparison.paired == 0 && comparison.differences.is_empty() {
            return Err(Failure::new("no atom was compared").into());
        }
        let heading = heading(reference, &expected);
        for (place, found) in comparison.differences.iter().enumerate() {
            let rank = Rank { size: -(number as f64), ..Rank::in_order(kind(found.aspect), place) };
            ranking.add(rank, found.aspect.word().as_bytes(), || row(found, &heading));
        }
        (paired, largest_rms) = (paired + comparison.paired, largest_rms.max(comparison.rms_shift));
        if first.is_none() && !comparison.differences.is_empty() {
            first = Some((comparison, [reference, output]));
        }
    }
    let Some((comparison, pair)) = first else {
        return Ok(
            format!("{}, with an RMS shift of {largest_rms:.4} Å", count(paired, "atom")).into()
        );
    };
    let at_fault =
        comparison.differences.iter().filter_map(|found| found.atom.as_deref()).collect();
    let scene =
        detail.has_pictures.then(|| crystal::scene::of_comparison(pair, &allowance, &at_fault));
    Err(failure(&comparison, ranking).scene(scene.flatten()).into())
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

/// `first` is the comparison of the first structure that differs.
fn failure(first: &Comparison, ranking: Ranking) -> Box<Failure> {
    let found = ranking.finish();
    let mut reason = format!(
        "it has {}; the worst is the {}",
        count(found.total, "difference"),
        found.rows[0].in_words()
    );
    reason.extend(found.rows[0].in_su.map(|times| format!(", which is {times:.1} s.u.")));
    let moved = first.differences.iter().filter(|found| found.aspect == Aspect::Position).count();
    if moved > 0 {
        reason += &format!(
            "; {moved} of {} moved too far, and the RMS shift is {:.4} Å",
            count(first.paired, "atom"),
            first.rms_shift
        );
    }
    Failure::new(reason).help(first.diagnosis.clone()).figure(Some(Figure::Differences(found)))
}

fn kind(aspect: Aspect) -> DifferenceKind {
    match aspect {
        Aspect::LostAtom => DifferenceKind::Lost,
        Aspect::AddedAtom => DifferenceKind::Added,
        Aspect::Cell
        | Aspect::Symmetry
        | Aspect::Element
        | Aspect::Position
        | Aspect::Occupancy
        | Aspect::Displacement => DifferenceKind::Changed,
    }
}

fn row(found: &crystal::compare::Difference, heading: &str) -> Difference {
    let has_moved = found.aspect == Aspect::Position && found.size > 0.0;
    let distance = if has_moved { format!(" ({:.4} Å away)", found.size) } else { String::new() };
    let part = found.part.as_ref().map(|part| format!(" {part}")).unwrap_or_default();
    let name = format!("{heading}{}{part}", found.aspect.word());
    let atom = short(found.atom.as_deref().unwrap_or_default());
    Difference {
        in_su: found.in_su.filter(|times| times.is_finite()),
        ..Difference::new(
            name,
            atom,
            short(&found.expected),
            format!("{}{distance}", short(&found.actual)),
        )
    }
}
