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

fn check(structure: &Structure) -> Vec<Breach> {
    // A refinement that has diverged must not excuse itself.
    let agrees = |stated: Measured, cell: &Cell| {
        let su = stated.su.min(0.05 * cell.volume());
        Measured { su, ..stated }.agrees_with(cell.volume(), cell.volume_rounding())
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
