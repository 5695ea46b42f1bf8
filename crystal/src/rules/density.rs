use super::{Breach, Rule};
use crate::Structure;

pub const RULE: Rule = Rule {
    name: "density",
    explanation: "The stated density is within 2% of what Z, the formula weight and the cell give. A \
        factor of 2 or 4 between them points to a wrong Z.",
    is_optional: false,
    check,
};

/// In g/cm³, for one atomic mass unit in each Å³.
const DALTON: f64 = 1.66054;
const TOLERANCE: f64 = 0.02;

fn check(structure: &Structure) -> Vec<Breach> {
    let stated = &structure.stated;
    let (Some(z), Some(weight), Some(density)) =
        (stated.formula_units, stated.formula_weight, stated.density)
    else {
        return Vec::new();
    };
    let Ok(cell) = &structure.cell else { return Breach::without_cell(true) };
    let computed = DALTON * z.value * weight.value / cell.volume();
    if (density.value - computed).abs() <= TOLERANCE * computed {
        return Vec::new();
    }
    vec![Breach::new(format!(
        "the density is given as {density}, but Z = {z}, a weight of {weight} and {:.1} Å³ give {computed:.3}",
        cell.volume()
    ))]
}
