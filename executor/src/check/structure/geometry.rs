//! `geometry`: a distance, an angle or a torsion, or all bonds between two elements.

use super::{heading, structures};
use crate::check::evidence::{self, Answer, Documents};
use crate::check::relative::{self, cannot};
use crate::check::tester::{self, Tester};
use crate::outcome::{Failure, Verdict};
use cif::{Block, Value};
use crystal::geometry::{Unmeasurable, bonds_between, measure};
use crystal::{Element, Structure};
use plan::text::count;
use plan::{Borrowed, Expectation, GeometryCheck, Literal, Quantity, Range, Test};

pub fn describe(GeometryCheck { quantity, expectation, .. }: &GeometryCheck) -> String {
    let subject = match quantity {
        Quantity::Atoms(atoms) if atoms.len() == 2 => format!("the distance {}", atoms.join("-")),
        Quantity::Atoms(atoms) if atoms.len() == 3 => format!("the angle {}", atoms.join("-")),
        Quantity::Atoms(atoms) => format!("the torsion {}", atoms.join("-")),
        Quantity::Bonds(elements) => format!("every {} bond", elements.join("-")),
    };
    format!("{subject} {}", relative::describe(expectation))
}

pub fn check(check: &GeometryCheck, documents: &Documents) -> Answer {
    let lend = |other: &Borrowed| {
        let bytes = documents.files.reference(&other.from)?;
        let document = evidence::parse_reference(&bytes, &other.from)?;
        match values(evidence::reference_blocks(&document, &check.place)?, &check.quantity)
            .as_deref()
        {
            Ok([(_, only)]) => Ok(Literal { text: written(*only, &check.quantity), quoted: false }),
            Ok(several) => {
                Err(cannot(other, format!("it has {}; name the atoms of one", several.len())))
            }
            Err(Verdict::Failed(failure)) => Err(cannot(other, &failure.reason)),
            Err(_) => Err(cannot(other, "it is too large")),
        }
    };
    let values = values(documents.blocks(&check.place)?, &check.quantity)?;
    let test = relative::test_of(&check.expectation, &lend)?;
    let tester = Tester::new(&test);
    let miss = |value: f64| {
        tester.test(&Value::bare(written(value, &check.quantity).as_bytes()), None).err()
    };
    let turns: &[f64] =
        if is_circular(&check.quantity, &test) { &[0.0, 360.0, -360.0] } else { &[0.0] };
    let fails = |(_, value): &&(String, f64)| turns.iter().all(|turn| miss(value + turn).is_some());
    let failing: Vec<_> = values.iter().filter(fails).collect();
    let Some((name, value, miss)) =
        failing.first().and_then(|(name, value)| Some((name, *value, miss(*value)?)))
    else {
        return Ok(());
    };
    let mut failure =
        tester::explain(&test, &Value::bare(written(value, &check.quantity).as_bytes()), miss);
    if !name.is_empty() {
        failure.reason = format!(
            "{} of {} fail; for {} {}",
            failing.len(),
            count(values.len(), "value"),
            name.trim_end(),
            failure.reason
        );
    }
    Err(match check.expectation {
        Expectation::Given(_) => failure.into(),
        Expectation::Relative(_) => relative::with_values(failure.into(), &test),
    })
}

/// A torsion of -179° lies within 2° of 180°, but is not at least 170°.
fn is_circular(quantity: &Quantity, test: &Test) -> bool {
    matches!(quantity, Quantity::Atoms(atoms) if atoms.len() == 4)
        && matches!(
            test,
            Test::Within(Range { min: Some(_), max: Some(_) }) | Test::WithinSu { .. }
        )
}

fn written(value: f64, quantity: &Quantity) -> String {
    let decimals =
        if matches!(quantity, Quantity::Atoms(atoms) if atoms.len() > 2) { 3 } else { 5 };
    format!("{value:.decimals$}")
}

/// At least one, each with what tells it from the others. They are those of every structure that
/// has the atoms.
fn values(blocks: &[Block], quantity: &Quantity) -> Answer<Vec<(String, f64)>> {
    let structures = structures(blocks, "the file")?;
    let (mut values, mut lack) = (Vec::new(), None);
    for structure in &structures {
        let heading = heading(structure, &structures);
        match of_structure(structure, quantity) {
            Ok(found) => values
                .extend(found.into_iter().map(|(name, value)| (format!("{heading}{name}"), value))),
            Err(absent @ Unmeasurable::NoAtom(_)) => lack = Some(absent.to_string()),
            Err(fault) => return Err(Failure::new(format!("{heading}{fault}")).into()),
        }
    }
    if values.is_empty() {
        return Err(Failure::new(lack.unwrap_or("there is no such bond".into())).into());
    }
    Ok(values)
}

fn of_structure(
    structure: &Structure,
    quantity: &Quantity,
) -> Result<Vec<(String, f64)>, Unmeasurable> {
    match quantity {
        Quantity::Atoms(atoms) => Ok(vec![(String::new(), measure(structure, atoms)?)]),
        Quantity::Bonds(symbols) => {
            let [Some(one), Some(other)] =
                symbols.each_ref().map(|symbol| Element::from_symbol(symbol))
            else {
                return Err(Unmeasurable::Undefined);
            };
            Ok(bonds_between(structure, [one, other])?
                .into_iter()
                .map(|bond| (bond.name, bond.length))
                .collect())
        }
    }
}
