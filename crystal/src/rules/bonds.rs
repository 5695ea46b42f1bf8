use super::{Breach, Rule};
use crate::Structure;
use crate::geometry::{Locator, Point};
use crate::structure::Listed;

pub const RULE: Rule = Rule {
    name: "bonds",
    explanation: "Each listed bond length agrees with the coordinates and symmetry codes. If it does \
        not, the table is left over from an earlier model, or the operators have been reordered.",
    is_optional: false,
    check,
};

/// In Å.
const MOST_OFF: f64 = 0.2;

fn check(structure: &Structure) -> Vec<Breach> {
    check_table(structure, &structure.stated.bonds, 4, MOST_OFF, |[one, other], cell_rounding| {
        let length = one.position.distance(other.position);
        (length, one.rounding + other.rounding + length * cell_rounding)
    })
}

/// From a row's atoms and the cell's relative rounding, `compute` gives its value and how far
/// rounding could move that.
pub(super) fn check_table<const ATOMS: usize>(
    structure: &Structure,
    rows: &[Listed<ATOMS>],
    decimals: usize,
    most_off: f64,
    compute: impl Fn([Point; ATOMS], f64) -> (f64, f64),
) -> Vec<Breach> {
    let Ok(cell) = &structure.cell else { return Breach::without_cell(!rows.is_empty()) };
    let (locator, cell_rounding) = (Locator::new(structure, cell), cell.relative_rounding());
    let breach = |Listed { atoms, value }: &Listed<ATOMS>| {
        let mut points = [Point::default(); ATOMS];
        let located = (points.iter_mut().zip(atoms))
            .try_for_each(|(point, atom)| locator.locate(atom).map(|found| *point = found));
        let objection = match located.map(|()| compute(points, cell_rounding)) {
            Ok((computed, effect)) if value.agrees_with(computed, effect, most_off) => return None,
            Ok((computed, _)) => format!("the coordinates give {computed:.decimals$}"),
            Err(lack) => lack.to_string(),
        };
        let name = atoms.each_ref().map(ToString::to_string).join("-");
        Some(Breach::at(
            atoms.iter().map(|atom| &atom.label),
            format!("{name} is given as {value}, but {objection}"),
        ))
    };
    rows.iter().filter_map(breach).collect()
}
