//! Checks on a whole output.

use super::{Notation, Place, Reference};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub place: Place,
    pub reference: Reference,
    pub notation: Notation,
    pub entries: Vec<String>,
    pub ignore: Vec<String>,
    pub deviations: Deviations,
    /// Name patterns with deviations of their own. The first that fits a name counts.
    pub by_name: Vec<(Vec<String>, Deviations)>,
}

/// Exact decimals. Meeting any one of them is enough.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Deviations {
    pub absolute: Option<String>,
    pub relative: Option<String>,
    pub su: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TextComparison {
    pub place: Place,
    pub reference: Reference,
    /// Regular expressions.
    pub ignored_lines: Vec<String>,
    pub deviations: Deviations,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StructureRules {
    pub place: Place,
    /// The names of the rules to leave out, and of the optional ones to apply.
    pub ignored: Vec<String>,
    pub included: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StructureComparison {
    pub place: Place,
    pub reference: Reference,
    pub shifts: Shifts,
}

/// What may differ beyond rounding, in Å, Å² and degrees.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Shifts {
    pub position: f64,
    pub hydrogen: Option<f64>,
    pub adp: f64,
    pub occupancy: f64,
    pub cell_edge: f64,
    pub cell_angle: f64,
    /// A multiple of the reference's uncertainty.
    pub su: f64,
    pub ignores_hydrogens: bool,
    pub ignores_adps: bool,
}
