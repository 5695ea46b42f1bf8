//! Whether two structures are the same one, however they are written.
//!
//! Wherever two things are held together, the reference's comes first.

mod allowance;
mod diagnosis;
mod pairing;
mod sites;

pub use allowance::Allowance;

use crate::cell::{Cell, PARAMETER_NAMES};
use crate::measured::Coarsest;
use crate::{Operator, Structure};
use foldhash::HashSet;

#[derive(Default)]
pub struct Comparison {
    /// The gravest first.
    pub differences: Vec<Difference>,
    /// How many atoms have a partner.
    pub paired: usize,
    /// Of the shifts of those, in Å.
    pub rms_shift: f64,
    /// What would explain the differences as a whole.
    pub diagnosis: Option<String>,
}

#[derive(Debug)]
pub struct Difference {
    pub aspect: Aspect,
    /// Its label in the reference, unless only the output has it.
    pub atom: Option<String>,
    /// Such as `U12` or `beta`, where the aspect has several parts.
    pub part: Option<String>,
    pub expected: String,
    pub actual: String,
    /// In Å, Å² or degrees. 0 where there is no such thing.
    pub size: f64,
    /// In the reference's uncertainties, where it has them.
    pub in_su: Option<f64>,
}

/// From the gravest on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aspect {
    Cell,
    Symmetry,
    LostAtom,
    AddedAtom,
    Element,
    Position,
    Occupancy,
    Displacement,
}

impl Difference {
    fn new(
        aspect: Aspect,
        atom: Option<&str>,
        expected: impl ToString,
        actual: impl ToString,
    ) -> Self {
        let (expected, actual) = (expected.to_string(), actual.to_string());
        Difference {
            aspect,
            atom: atom.map(String::from),
            part: None,
            expected,
            actual,
            size: 0.0,
            in_su: None,
        }
    }

    /// `values` are the reference's and the output's.
    fn of_values(
        aspect: Aspect,
        atom: Option<&str>,
        values: [crate::measured::Measured; 2],
    ) -> Self {
        let size = (values[1].value - values[0].value).abs();
        let in_su = (values[0].su > 0.0).then(|| size / values[0].su);
        Difference { size, in_su, ..Difference::new(aspect, atom, values[0], values[1]) }
    }
}

impl Aspect {
    pub fn word(self) -> &'static str {
        match self {
            Aspect::Cell => "cell",
            Aspect::Symmetry => "symmetry",
            Aspect::LostAtom => "lost atom",
            Aspect::AddedAtom => "added atom",
            Aspect::Element => "element",
            Aspect::Position => "position",
            Aspect::Occupancy => "occupancy",
            Aspect::Displacement => "displacement",
        }
    }
}

pub fn compare(reference: &Structure, output: &Structure, allowance: &Allowance) -> Comparison {
    let cells = match (&reference.cell, &output.cell) {
        (Ok(expected), Ok(actual)) => [expected, actual],
        (expected, actual) => {
            let [expected, actual] = [expected, actual]
                .map(|cell| cell.as_ref().map_or_else(ToString::to_string, |_| "a cell".into()));
            let differences = vec![Difference::new(Aspect::Cell, None, expected, actual)];
            return Comparison { differences, ..Comparison::default() };
        }
    };
    let mut differences = cell_differences(cells, allowance);
    differences.extend(symmetry_difference(reference, output));
    let frame = sites::Frame { cells, operators: reference.symmetry.distinct(), allowance };
    let pairing = pairing::pair([reference, output], &frame);
    let only_in = |aspect, label: &str, expected, actual| {
        Difference::new(aspect, Some(label), expected, actual)
    };
    differences.extend(
        pairing
            .lost
            .iter()
            .map(|site| only_in(Aspect::LostAtom, &site.label, "an atom", "(absent)")),
    );
    differences.extend(
        pairing
            .added
            .iter()
            .map(|site| only_in(Aspect::AddedAtom, &site.label, "(absent)", "an atom")),
    );
    let strays =
        output.stray_tensors.iter().filter(|label| !reference.stray_tensors.contains(label));
    let strays = strays.filter(|_| !allowance.ignores_displacements);
    differences.extend(strays.map(|label| {
        only_in(Aspect::Displacement, label, "(absent)", "a row without a site of its own")
    }));
    let mut squares = 0.0;
    for &pair in &pairing.pairs {
        let (shift, found) = frame.differences(pair);
        squares += shift.powi(2);
        differences.extend(found);
    }
    differences
        .sort_by(|one, other| one.aspect.cmp(&other.aspect).then(other.size.total_cmp(&one.size)));
    let paired = pairing.pairs.len();
    Comparison {
        diagnosis: diagnosis::of(&differences, [reference, output], &pairing.pairs, &frame),
        differences,
        paired,
        rms_shift: (squares / paired.max(1) as f64).sqrt(),
    }
}

pub(crate) fn pairing_of<'s>(
    structures: [&'s Structure<'s>; 2],
    cells: [&Cell; 2],
    allowance: &Allowance,
) -> pairing::Pairing<'s> {
    pairing::pair(
        structures,
        &sites::Frame { cells, operators: structures[0].symmetry.distinct(), allowance },
    )
}

fn cell_differences(cells: [&Cell; 2], allowance: &Allowance) -> Vec<Difference> {
    let difference = |index: usize| {
        let values = cells.map(|cell| cell.parameters[index]);
        let (allowed, coarsest) = match index {
            0..3 => (allowance.cell_edge, Coarsest::EDGE),
            _ => (allowance.cell_angle, Coarsest::CELL_ANGLE),
        };
        (!allowance.admits(values, allowed, coarsest)).then(|| Difference {
            part: Some(PARAMETER_NAMES[index].into()),
            ..Difference::of_values(Aspect::Cell, None, values)
        })
    };
    (0..6).filter_map(difference).collect()
}

fn symmetry_difference(reference: &Structure, output: &Structure) -> Option<Difference> {
    let sides = [reference, output];
    let sets = sides.map(|side| side.symmetry.set());
    let names = sides.map(|side| side.space_group.as_deref().unwrap_or("no symbol"));
    let [expected, actual] = if reference.symmetry.unreadable != output.symmetry.unreadable {
        sides.map(|side| {
            side.symmetry.unreadable.first().map_or("operators".into(), |text| format!("`{text}`"))
        })
    } else if let [Some(expected), Some(actual)] = sides.map(|side| side.space_group_number)
        && expected != actual
        && sets[0] == sets[1]
    {
        [expected, actual].map(|number| format!("space group {number}"))
    } else if sets.iter().all(HashSet::is_empty) {
        // The symbol is then all that there is.
        Some(names.map(String::from))
            .filter(|_| names[0].replace(' ', "") != names[1].replace(' ', ""))?
    } else {
        let described = |own: &HashSet<Operator>, other: &HashSet<Operator>| {
            let example = own.difference(other).map(ToString::to_string).min();
            let with = example.map(|operator| format!(", with {operator}")).unwrap_or_default();
            format!("{} operator{}{with}", own.len(), if own.len() == 1 { "" } else { "s" })
        };
        (sets[0] != sets[1])
            .then(|| [described(&sets[0], &sets[1]), described(&sets[1], &sets[0])])?
    };
    Some(Difference::new(Aspect::Symmetry, None, expected, actual))
}

#[cfg(test)]
mod tests;
