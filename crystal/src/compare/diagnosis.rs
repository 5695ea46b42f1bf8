//! Tells when many differences have one cause: another setting, origin or hand.

use super::sites::{Frame, Pair};
use super::{Aspect, Difference};
use crate::{Operator, Structure};
use foldhash::HashSet;
use glam::DVec3;

/// In Å.
const SAME_PLACE: f64 = 0.1;
/// A few atoms settle it.
const SAMPLE: usize = 50;

pub fn of(
    differences: &[Difference],
    structures: [&Structure; 2],
    pairs: &[Pair],
    frame: &Frame,
) -> Option<String> {
    let of_aspect =
        |aspect| differences.iter().filter(move |difference| difference.aspect == aspect);
    let [expected, actual] = frame.cells.map(|cell| cell.volume());
    let [expected_count, actual_count] =
        structures.map(|structure| structure.symmetry.distinct().len() as f64);
    let has_same_asymmetric_unit =
        (actual / actual_count / (expected / expected_count) - 1.0).abs() < 0.005;
    if has_same_asymmetric_unit && of_aspect(Aspect::Cell).any(|difference| difference.size > 0.3) {
        return Some("the output seems to be in another cell setting, since its asymmetric unit has the same volume".into());
    }
    if of_aspect(Aspect::Position).count() * 2 > pairs.len() {
        let usable =
            pairs.iter().filter_map(|pair| Some([pair[0].coordinates()?, pair[1].coordinates()?]));
        let positions: Vec<_> = usable.take(SAMPLE).collect();
        if let Some(shift) = common_shift(&positions, 1.0, frame) {
            if frame.cells[0].length(shift) < 2.0 * SAME_PLACE {
                return None;
            }
            let [x, y, z] = (shift * 1e3).round().to_array().map(|part| part / 1e3 + 0.0);
            return Some(format!(
                "the output has another origin: all its atoms are shifted by {x} {y} {z}"
            ));
        } else if common_shift(&positions, -1.0, frame).is_some() {
            return Some("the output is the mirror image of the reference".into());
        }
    }
    let rotations = |structure: &Structure| -> HashSet<_> {
        structure.symmetry.set().iter().map(Operator::without_translation).collect()
    };
    let symbols = structures
        .map(|structure| structure.space_group.as_ref().map(|symbol| symbol.replace(' ', "")));
    let has_same_group = symbols[0].is_some()
        && symbols[0] == symbols[1]
        && rotations(structures[0]) == rotations(structures[1]);
    (has_same_group
        && expected_count == actual_count
        && of_aspect(Aspect::Symmetry).next().is_some())
    .then(|| "the output has the same space group with another origin".into())
}

/// The translation that takes each atom, or its inverse if `hand` is -1, to its partner.
fn common_shift(positions: &[[DVec3; 2]], hand: f64, frame: &Frame) -> Option<DVec3> {
    let [[first, partner], _, ..] = positions else { return None };
    let mut shifts =
        frame.operators.iter().map(|operator| -frame.offset(hand * *partner, *first, operator));
    let explains_all = |shift: &DVec3| {
        positions.iter().all(|[expected, actual]| {
            let offset = |operator| frame.offset(hand * *actual - *shift, *expected, operator);
            frame
                .operators
                .iter()
                .any(|operator| frame.cells[0].length(offset(operator)) < SAME_PLACE)
        })
    };
    shifts.find(explains_all)
}
