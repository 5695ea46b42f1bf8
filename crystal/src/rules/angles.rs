use super::bonds::check_table;
use super::{Breach, Rule};
use crate::Structure;
use crate::geometry::{Point, angle};

pub const RULE: Rule = Rule {
    name: "angles",
    explanation: "Each listed angle agrees with the coordinates and symmetry codes. If it does not, \
        the table is left over from an earlier model, or the operators have been reordered.",
    is_optional: false,
    check,
};

/// In degrees.
const MOST_OFF: f64 = 15.0;

fn check(structure: &Structure) -> Vec<Breach> {
    check_table(
        structure,
        &structure.stated.angles,
        2,
        MOST_OFF,
        |[one, apex, other], cell_rounding| {
            let swing =
                |end: Point| (end.rounding + apex.rounding) / end.position.distance(apex.position);
            let effect = swing(one) + swing(other) + cell_rounding;
            (angle(one.position, apex.position, other.position), effect.to_degrees())
        },
    )
}
