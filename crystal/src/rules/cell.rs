use super::{Breach, Rule};
use crate::Structure;
use crate::cell::Cell;
use crate::measured::Measured;

pub const RULE: Rule = Rule {
    name: "cell",
    explanation: "The six cell parameters are there and span a volume, and the stated volume agrees \
        with it. A volume that does not is often left over from before the cell was changed.",
    is_optional: false,
    check,
};

/// As a fraction of the volume.
const MOST_OFF: f64 = 0.1;

fn check(structure: &Structure) -> Vec<Breach> {
    let agrees = |stated: Measured, cell: &Cell| {
        stated.agrees_with(cell.volume(), cell.volume_rounding(), MOST_OFF * cell.volume())
    };
    match (&structure.cell, structure.stated.volume) {
        (Err(lack), _) => vec![Breach::new(lack)],
        (Ok(cell), Some(stated)) if !agrees(stated, cell) => {
            vec![Breach::new(format!(
                "the volume is given as {stated}, but the cell spans {:.2} Å³",
                cell.volume()
            ))]
        }
        (Ok(_), _) => Vec::new(),
    }
}
