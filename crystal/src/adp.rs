//! Displacement parameters, always as U in Å².

use crate::cell::Cell;
use crate::measured::Measured;
use crate::operator::Operator;
use glam::DMat3;

/// The row and column of U11, U22, U33, U12, U13 and U23.
pub const COMPONENTS: [(usize, usize); 6] = [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)];

/// On the reciprocal axes, as a CIF gives it.
#[derive(Debug, Clone, Copy)]
pub struct Tensor(pub [Measured; 6]);

impl Tensor {
    pub fn is_positive_definite(&self) -> bool {
        let u = self.matrix(|component| component.value);
        u.x_axis.x > 0.0 && u.x_axis.x * u.y_axis.y > u.x_axis.y.powi(2) && u.determinant() > 0.0
    }

    /// U_eq, and how far the rounding of the components could move it.
    pub fn equivalent(&self, cell: &Cell) -> (f64, f64) {
        let axes = cell.to_cartesian * DMat3::from_diagonal(cell.reciprocal_edges);
        let weights = axes.transpose() * axes / 3.0;
        let weighted =
            |weights: DMat3, u: DMat3| (0..3).map(|i| weights.col(i).dot(u.col(i))).sum();
        (
            weighted(weights, self.matrix(|component| component.value)),
            weighted(weights.abs(), self.matrix(|component| component.rounding)),
        )
    }

    /// In the order of [`COMPONENTS`].
    pub fn cartesian(&self, cell: &Cell) -> [f64; 6] {
        let axes = cell.to_cartesian * DMat3::from_diagonal(cell.reciprocal_edges);
        let u = axes * self.matrix(|component| component.value) * axes.transpose();
        COMPONENTS.map(|(i, j)| u.col(j)[i])
    }

    /// That of the atom's mate.
    pub fn turned(&self, operator: &Operator, cell: &Cell) -> Tensor {
        let scale = DMat3::from_diagonal(cell.reciprocal_edges);
        let turn = scale.inverse() * operator.rotation() * scale;
        let through =
            |turn: DMat3, part: fn(&Measured) -> f64| turn * self.matrix(part) * turn.transpose();
        let value = through(turn, |component| component.value);
        let su = through(turn.abs(), |component| component.su);
        let rounding = through(turn.abs(), |component| component.rounding);
        Tensor(COMPONENTS.map(|(i, j)| Measured {
            value: value.col(j)[i],
            su: su.col(j)[i],
            rounding: rounding.col(j)[i],
        }))
    }

    fn matrix(&self, part: fn(&Measured) -> f64) -> DMat3 {
        let [u11, u22, u33, u12, u13, u23] = self.0.each_ref().map(part);
        DMat3::from_cols_array(&[u11, u12, u13, u12, u22, u23, u13, u23, u33])
    }
}
