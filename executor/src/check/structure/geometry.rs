//! `geometry`: a distance, an angle or a torsion, or all bonds between two elements.

use super::{heading, structures};
use crate::check::evidence::{self, Answer, Documents};
use crate::check::relative::{self, cannot};
use crate::check::tester::{self, Tester};
use crate::outcome::{Difference, Differences, Failure, Figure, Verdict};
use cif::{Block, Value};
use crystal::geometry::{Unmeasurable, bonds_between, measure};
use crystal::scene::Scene;
use crystal::{Element, Structure};
use plan::text::count;
use plan::{Borrowed, Expectation, GeometryCheck, Literal, Quantity, Range, Test};

struct Measurement {
    /// What tells it from the others.
    name: String,
    value: f64,
    /// The labels of its sites.
    atoms: Vec<String>,
}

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
            Ok([only]) => Ok(Literal { text: written(only.value, &check.quantity), quoted: false }),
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
    let fails = |found: &&Measurement| turns.iter().all(|turn| miss(found.value + turn).is_some());
    let failing: Vec<_> = values.iter().filter(fails).collect();
    let Some((name, value, miss)) =
        failing.first().and_then(|found| Some((&found.name, found.value, miss(found.value)?)))
    else {
        return Ok(span(&values, &check.quantity).into());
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
    let detail = documents.files.detail();
    if failing.len() > 1 {
        let expected = failure.expected.clone().unwrap_or_default();
        let row = |found: &&Measurement| {
            Difference::new(&found.name, "", &expected, written(found.value, &check.quantity))
        };
        let rows = failing.iter().take(detail.rows).map(row).collect();
        failure.figure = Some(Figure::Differences(Differences {
            total: failing.len(),
            rows,
            categories: Vec::new(),
        }));
    } else if !name.is_empty() {
        failure.place = Some([name.clone(), String::new()]);
    }
    if detail.has_pictures {
        failure.scene = scene(documents.blocks(&check.place)?, &check.quantity, &fails);
    }
    Err(match check.expectation {
        Expectation::Given(_) => failure.into(),
        Expectation::Relative(_) => relative::with_values(failure.into(), &test),
    })
}

/// The one value, or the range of them all.
fn span(values: &[Measurement], quantity: &Quantity) -> String {
    let [low, high] = [f64::min, f64::max]
        .map(|pick| written(values.iter().map(|found| found.value).fold(f64::NAN, pick), quantity));
    if values.len() == 1 {
        low
    } else {
        format!("{} from {low} to {high}", count(values.len(), "value"))
    }
}

/// Of the first structure in which a value fails.
fn scene(
    blocks: &[Block],
    quantity: &Quantity,
    fails: &dyn Fn(&&Measurement) -> bool,
) -> Option<Scene> {
    structures(blocks, "the file").ok()?.iter().find_map(|structure| {
        let values = of_structure(structure, quantity).ok()?;
        let at_fault: foldhash::HashSet<_> = values
            .iter()
            .filter(fails)
            .flat_map(|found| &found.atoms)
            .map(String::as_str)
            .collect();
        (!at_fault.is_empty()).then(|| crystal::scene::of_structure(structure, &at_fault))?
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

/// At least one. They are those of every structure that has the atoms.
fn values(blocks: &[Block], quantity: &Quantity) -> Answer<Vec<Measurement>> {
    let structures = structures(blocks, "the file")?;
    let (mut values, mut lack) = (Vec::new(), None);
    for structure in &structures {
        let heading = heading(structure, &structures);
        match of_structure(structure, quantity) {
            Ok(found) => values.extend(
                found
                    .into_iter()
                    .map(|own| Measurement { name: format!("{heading}{}", own.name), ..own }),
            ),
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
) -> Result<Vec<Measurement>, Unmeasurable> {
    match quantity {
        Quantity::Atoms(atoms) => {
            let labels =
                atoms.iter().flat_map(|atom| atom.split_whitespace().next()).map(String::from);
            Ok(vec![Measurement {
                name: String::new(),
                value: measure(structure, atoms)?,
                atoms: labels.collect(),
            }])
        }
        Quantity::Bonds(symbols) => {
            let [Some(one), Some(other)] =
                symbols.each_ref().map(|symbol| Element::from_symbol(symbol))
            else {
                return Err(Unmeasurable::Undefined);
            };
            Ok(bonds_between(structure, [one, other])?
                .into_iter()
                .map(|bond| Measurement {
                    name: bond.name,
                    value: bond.length,
                    atoms: bond.labels.into(),
                })
                .collect())
        }
    }
}
