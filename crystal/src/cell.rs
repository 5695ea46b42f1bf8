//! The unit cell.

use crate::measured::Measured;
use glam::{DMat3, DVec3};

pub const PARAMETER_NAMES: [&str; 6] = ["a", "b", "c", "alpha", "beta", "gamma"];

#[derive(Debug, Clone)]
pub struct Cell {
    /// Edges in Å, and then angles in degrees.
    pub parameters: [Measured; 6],
    /// From fractional coordinates to Cartesian ones.
    pub to_cartesian: DMat3,
    /// a*, b* and c*.
    pub reciprocal_edges: DVec3,
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum NoCell {
    #[error("the cell lacks {}", .0.join(", "))]
    Lacking(Vec<&'static str>),
    #[error("the cell {} spans no volume", .0.map(|parameter| parameter.to_string()).join(" "))]
    Flat(Box<[Measured; 6]>),
}

impl Cell {
    pub fn new(given: [Option<Measured>; 6]) -> Result<Cell, NoCell> {
        if given.iter().any(Option::is_none) {
            let named = given.iter().zip(PARAMETER_NAMES);
            let lacking = named.filter_map(|(value, name)| value.is_none().then_some(name));
            return Err(NoCell::Lacking(lacking.collect()));
        }
        let parameters = given.map(Option::unwrap_or_default);
        let values = parameters.map(|parameter| parameter.value);
        let to_cartesian = axes(values);
        let (edges, angles) = values.split_at(3);
        let spans_volume = edges.iter().all(|edge| *edge > 0.0)
            && angles.iter().all(|angle| *angle > 0.0 && *angle < 180.0)
            && to_cartesian.determinant() > 1e-6 * edges.iter().product::<f64>()
            && to_cartesian.inverse().is_finite();
        if !spans_volume {
            return Err(NoCell::Flat(parameters.into()));
        }
        let inverse = to_cartesian.inverse();
        let reciprocal_edges = DVec3::from([0, 1, 2].map(|axis| inverse.row(axis).length()));
        Ok(Cell { parameters, to_cartesian, reciprocal_edges })
    }

    pub fn volume(&self) -> f64 {
        self.to_cartesian.determinant()
    }

    pub fn edges(&self) -> DVec3 {
        DVec3::from([0, 1, 2].map(|axis| self.parameters[axis].value))
    }

    /// Of a fractional vector, in Å.
    pub fn length(&self, vector: DVec3) -> f64 {
        (self.to_cartesian * vector).length()
    }

    /// How far the rounding of the parameters could move the volume.
    pub fn volume_rounding(&self) -> f64 {
        let effect = |index: usize| {
            let mut values = self.parameters.map(|parameter| parameter.value);
            values[index] += self.parameters[index].rounding;
            (axes(values).determinant() - self.volume()).abs()
        };
        (0..6).map(effect).sum()
    }

    /// By what part of itself that rounding could change a length, or an angle in radians.
    pub fn relative_rounding(&self) -> f64 {
        let (edges, angles) = self.parameters.split_at(3);
        edges.iter().map(|edge| edge.rounding / edge.value).fold(0.0, f64::max)
            + angles.iter().map(|angle| angle.rounding.to_radians()).fold(0.0, f64::max)
    }
}

/// With a along x, and b in the xy plane.
fn axes([a, b, c, alpha, beta, gamma]: [f64; 6]) -> DMat3 {
    let [cos_alpha, cos_beta, cos_gamma] =
        [alpha, beta, gamma].map(|angle| angle.to_radians().cos());
    let sin_gamma = gamma.to_radians().sin();
    let c_along_y = (cos_alpha - cos_beta * cos_gamma) / sin_gamma;
    let c_along_z = (1.0 - cos_beta.powi(2) - c_along_y.powi(2)).sqrt();
    DMat3::from_cols(
        a * DVec3::X,
        b * DVec3::new(cos_gamma, sin_gamma, 0.0),
        c * DVec3::new(cos_beta, c_along_y, c_along_z),
    )
}
