//! How two atoms that have been paired differ.

use super::{Allowance, Aspect, Difference};
use crate::adp::COMPONENTS;
use crate::cell::Cell;
use crate::measured::{Coarsest, Measured};
use crate::operator::Operator;
use crate::structure::Site;
use glam::DVec3;

pub type Pair<'s> = [&'s Site<'s>; 2];

/// What all pairs of two structures are compared in.
pub struct Frame<'f> {
    pub cells: [&'f Cell; 2],
    /// The reference's.
    pub operators: Vec<Operator>,
    pub allowance: &'f Allowance,
}

impl Frame<'_> {
    /// From a point to the nearest mate of `position` that one operator makes.
    pub fn offset(&self, point: DVec3, position: DVec3, operator: &Operator) -> DVec3 {
        let offset = operator.apply(position) - point;
        offset - offset.round()
    }

    /// With how far the atom has moved, in Å.
    pub fn differences(&self, pair: Pair) -> (f64, Vec<Difference>) {
        let label = Some(&*pair[0].label);
        let (shift, mut found) = self.of_best_mate(pair);
        if pair[0].element != pair[1].element {
            let [expected, actual] =
                pair.map(|site| site.element.map_or("no element", |element| element.symbol()));
            found.push(Difference::new(Aspect::Element, label, expected, actual));
        }
        let occupancies = pair.map(|site| site.occupancy);
        if !self.allowance.admits(occupancies, self.allowance.occupancy, Coarsest::OCCUPANCY) {
            found.push(Difference::of_values(Aspect::Occupancy, label, occupancies));
        }
        (shift, found)
    }

    /// Near a special position several mates are in place, and one of them may have the right tensor.
    fn of_best_mate(&self, pair: Pair) -> (f64, Vec<Difference>) {
        let [Some(expected), Some(actual)] = pair.map(Site::coordinates) else {
            let [expected, actual] = pair.map(|site| written(site.position));
            let lack = (expected != actual)
                .then(|| Difference::new(Aspect::Position, Some(&pair[0].label), expected, actual));
            return (
                0.0,
                lack.into_iter().chain(self.displacement(pair, &Operator::IDENTITY)).collect(),
            );
        };
        let mates = self.operators.iter().map(|operator| {
            let offset = self.offset(expected, actual, operator);
            (self.cells[0].length(offset), offset, operator)
        });
        let (shift, offset, nearest) = mates
            .clone()
            .min_by(|one, other| one.0.total_cmp(&other.0))
            .expect("there is the identity");
        let mut in_place = mates
            .filter(|(shift, offset, operator)| self.is_in_place(pair, *shift, *offset, operator))
            .peekable();
        let has_moved = in_place.peek().is_none();
        if in_place.any(|(.., operator)| self.displacement(pair, operator).is_none()) {
            return (shift, Vec::new());
        }
        let moved = has_moved.then(|| self.movement(pair, shift, offset));
        (shift, moved.into_iter().chain(self.displacement(pair, nearest)).collect())
    }

    fn is_in_place(&self, pair: Pair, shift: f64, offset: DVec3, operator: &Operator) -> bool {
        let (Some(expected), Some(rounding)) =
            (pair[0].position, pair[1].of_position(|part| part.rounding))
        else {
            return false;
        };
        let agrees = |axis: usize| {
            let rounding = operator.rotation().abs().row(axis).dot(rounding);
            let actual = Measured { value: expected[axis].value + offset[axis], su: 0.0, rounding };
            self.allowance.admits([expected[axis], actual], 0.0, Coarsest::COORDINATE)
        };
        shift <= self.allowance.shift_of(pair[0]) + 1e-9 || (0..3).all(agrees)
    }

    fn movement(&self, pair: Pair, shift: f64, offset: DVec3) -> Difference {
        let su = pair[0].of_position(|part| part.su).unwrap_or_default();
        let in_su = (0..3)
            .filter(|&axis| su[axis] > 0.0)
            .map(|axis| offset[axis].abs() / su[axis])
            .reduce(f64::max);
        let [expected, actual] = pair.map(|site| written(site.position));
        Difference {
            size: shift,
            in_su,
            ..Difference::new(Aspect::Position, Some(&pair[0].label), expected, actual)
        }
    }

    /// Of the components that differ, the one that does most.
    fn displacement(&self, pair: Pair, operator: &Operator) -> Option<Difference> {
        let (allowance, label) = (self.allowance, Some(&*pair[0].label));
        let of_part = |name: String, values| Difference {
            part: Some(name),
            ..Difference::of_values(Aspect::Displacement, label, values)
        };
        let differs =
            |values: &[Measured; 2]| !allowance.admits(*values, allowance.adp, Coarsest::U);
        match pair.map(|site| (site.tensor, site.u_iso)) {
            _ if allowance.ignores_displacements => None,
            [(Some(expected), _), (Some(actual), _)] => {
                let turned = actual.turned(operator, self.cells[1]);
                let components = COMPONENTS
                    .iter()
                    .enumerate()
                    .map(|(index, place)| (place, [expected.0[index], turned.0[index]]));
                (components.filter(|(_, values)| differs(values)))
                    .map(|((i, j), values)| of_part(format!("U{}{}", i + 1, j + 1), values))
                    .max_by(|one, other| one.size.total_cmp(&other.size))
            }
            [(None, Some(expected)), (None, Some(actual))] => {
                Some([expected, actual]).filter(differs).map(|values| of_part("U".into(), values))
            }
            [(None, None), (None, None)] => None,
            [expected, actual] => {
                let kind = |adp| match adp {
                    (Some(_), _) => "anisotropic",
                    (None, Some(_)) => "isotropic",
                    (None, None) => "(absent)",
                };
                Some(Difference::new(Aspect::Displacement, label, kind(expected), kind(actual)))
            }
        }
    }
}

fn written(position: Option<[Measured; 3]>) -> String {
    position
        .map_or("(no position)".into(), |position| position.map(|part| part.to_string()).join(" "))
}
