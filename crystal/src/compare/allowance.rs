//! How far two structures may be apart.

use crate::measured::{Coarsest, Measured};
use crate::structure::Site;

/// Covers the error of our own arithmetic.
const SLACK: f64 = 1e-9;

/// By default, nothing beyond the rounding of the two files. Meeting any one limit is enough.
#[derive(Debug, Clone, Default)]
pub struct Allowance {
    /// In Å.
    pub shift: f64,
    pub hydrogen_shift: Option<f64>,
    /// In Å², for each component.
    pub adp: f64,
    pub occupancy: f64,
    pub cell_edge: f64,
    pub cell_angle: f64,
    /// A multiple of the reference's uncertainty.
    pub su: f64,
    pub ignores_hydrogens: bool,
    pub ignores_displacements: bool,
}

impl Allowance {
    pub(super) fn shift_of(&self, site: &Site) -> f64 {
        self.hydrogen_shift.filter(|_| site.is_hydrogen()).unwrap_or(self.shift)
    }

    /// An output with few digits cannot widen its own tolerance past that of a `coarsest` one.
    pub(super) fn admits(
        &self,
        [expected, actual]: [Measured; 2],
        allowed: f64,
        coarsest: Coarsest,
    ) -> bool {
        let rounding = expected.rounding + actual.rounding.min(expected.rounding.max(coarsest.0));
        (actual.value - expected.value).abs()
            <= allowed.max(self.su * expected.su).max(rounding) + SLACK
    }
}
