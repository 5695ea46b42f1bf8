//! The keys of `cif_compare` and `structure_compare`, as options.

use crate::cli::NotationArgs;
use anyhow::Result;
use clap::Args;
use executor::check::files::Criteria;
use plan::{Deviations, Shifts};

const ITEMS: &str = "Comparing CIFs, as cif_compare does";
const STRUCTURES: &str = "Comparing structures, as structure_compare does";

#[derive(Args)]
pub struct CriteriaArgs {
    /// Only this block
    #[arg(long, value_name = "NAME", help_heading = ITEMS)]
    pub data_block: Option<String>,
    #[command(flatten)]
    pub notation: NotationArgs,
    /// Only these names; * stands for any text
    #[arg(long, value_name = "PATTERN", value_delimiter = ',', conflicts_with = "structure", help_heading = ITEMS)]
    entries: Vec<String>,
    /// Not these names; with --structure, `hydrogens` or `adps`
    #[arg(long, value_name = "PATTERN", value_delimiter = ',', help_heading = ITEMS)]
    ignore: Vec<String>,
    /// Numbers may differ by this much
    #[arg(long, value_name = "X", value_parser = decimal, conflicts_with = "structure", help_heading = ITEMS)]
    allowed_deviation: Option<String>,
    /// Or by this fraction of the old one
    #[arg(long, value_name = "X", value_parser = decimal, conflicts_with = "structure", help_heading = ITEMS)]
    relative_deviation: Option<String>,
    /// Or by this many of its uncertainties
    #[arg(long, value_name = "N", value_parser = decimal, help_heading = ITEMS)]
    allowed_su: Option<String>,

    /// Compare cells, symmetry and atoms, however they are written
    #[arg(long, help_heading = STRUCTURES)]
    structure: bool,
    /// An atom may move this far
    #[arg(long, value_name = "Å", value_parser = size, requires = "structure", help_heading = STRUCTURES)]
    allowed_shift: Option<f64>,
    /// A hydrogen atom may move this far
    #[arg(long, value_name = "Å", value_parser = size, requires = "structure", help_heading = STRUCTURES)]
    allowed_hydrogen_shift: Option<f64>,
    /// A component of U may change this much
    #[arg(long, value_name = "Å²", value_parser = size, requires = "structure", help_heading = STRUCTURES)]
    allowed_adp_shift: Option<f64>,
    /// An occupancy may change this much
    #[arg(long, value_name = "X", value_parser = size, requires = "structure", help_heading = STRUCTURES)]
    allowed_occupancy_shift: Option<f64>,
    /// A cell edge may change this much
    #[arg(long, value_name = "Å", value_parser = size, requires = "structure", help_heading = STRUCTURES)]
    allowed_cell_shift: Option<f64>,
    /// A cell angle may change this much
    #[arg(long, value_name = "DEGREES", value_parser = size, requires = "structure", help_heading = STRUCTURES)]
    allowed_cell_angle_shift: Option<f64>,
}

impl CriteriaArgs {
    pub fn criteria(&self) -> Result<Criteria> {
        Ok(Criteria {
            block: self.data_block.clone(),
            aliases: self.notation.aliases()?,
            entries: self.entries.clone(),
            ignore: self.ignore.clone(),
            deviations: Deviations {
                absolute: self.allowed_deviation.clone(),
                relative: self.relative_deviation.clone(),
                su: self.allowed_su.clone(),
            },
            shifts: self.structure.then(|| self.shifts()).transpose()?,
        })
    }

    fn shifts(&self) -> Result<Shifts> {
        const PARTS: [&str; 2] = ["hydrogens", "adps"];
        if let Some(other) = self.ignore.iter().find(|word| !PARTS.contains(&word.as_str())) {
            anyhow::bail!(
                "--structure cannot ignore `{other}`; write {}",
                plan::text::one_of(PARTS)
            );
        }
        let [ignores_hydrogens, ignores_adps] =
            PARTS.map(|part| self.ignore.iter().any(|word| word == part));
        Ok(Shifts {
            position: self.allowed_shift.unwrap_or_default(),
            hydrogen: self.allowed_hydrogen_shift,
            adp: self.allowed_adp_shift.unwrap_or_default(),
            occupancy: self.allowed_occupancy_shift.unwrap_or_default(),
            cell_edge: self.allowed_cell_shift.unwrap_or_default(),
            cell_angle: self.allowed_cell_angle_shift.unwrap_or_default(),
            su: self.allowed_su.as_deref().and_then(|text| size(text).ok()).unwrap_or_default(),
            ignores_hydrogens,
            ignores_adps,
        })
    }
}

fn size(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
    number.ok_or("write a number from 0 up, with a decimal point, such as 0.01")
}

/// It stays text, so that it is compared exactly.
fn decimal(text: &str) -> Result<String, &'static str> {
    size(text).map(|_| text.into())
}
