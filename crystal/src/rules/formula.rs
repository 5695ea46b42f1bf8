use super::{Breach, Rule};
use crate::cell::Cell;
use crate::{Element, Operator, Structure};
use glam::DVec3;
use std::collections::BTreeMap;

pub const RULE: Rule = Rule {
    name: "formula",
    explanation: "The sites, by occupancy and multiplicity, add up to Z times the sum formula. Any \
        structure that leaves solvent or hydrogens unmodelled breaks this.",
    is_optional: true,
    check,
};

/// In Å. An operator that moves an atom by less leaves it on its special position.
const SAME_PLACE: f64 = 0.05;
/// In atoms for each formula unit, since formulas are rounded.
const TOLERANCE: f64 = 0.06;

fn check(structure: &Structure) -> Vec<Breach> {
    let stated = &structure.stated;
    let (Ok(cell), Some(z), Some(formula)) =
        (&structure.cell, stated.formula_units, &stated.formula)
    else {
        return Vec::new();
    };
    let mut counts: BTreeMap<Element, [f64; 2]> = BTreeMap::new();
    for term in formula.split_whitespace() {
        let Some((element, count)) = read_term(term) else {
            return vec![Breach::new(format!(
                "`{term}` in the formula is not an element and a count"
            ))];
        };
        counts.entry(element).or_default()[0] += count;
    }
    let (operators, hydrogen) = (structure.symmetry.distinct(), Element::from_symbol("H"));
    for site in structure.sites.iter().filter(|site| !site.is_dummy) {
        let Some(position) = site.coordinates().filter(|position| position.is_finite()) else {
            continue;
        };
        let in_formula_unit =
            site.occupancy.value * multiplicity(position, &operators, cell) / z.value;
        for (element, atoms) in [(site.element, 1.0), (hydrogen, site.attached_hydrogens)] {
            element.into_iter().for_each(|element| {
                counts.entry(element).or_default()[1] += atoms * in_formula_unit
            });
        }
    }
    let breach = |(element, [written, found]): (Element, [f64; 2])| {
        let agrees = (written - found).abs() <= TOLERANCE;
        (!agrees).then(|| {
            Breach::new(format!(
                "the formula has {written} {element}, but the sites give {found:.2} with Z = {z}"
            ))
        })
    };
    counts.into_iter().filter_map(breach).collect()
}

/// Such as `Cl0.5`.
fn read_term(term: &str) -> Option<(Element, f64)> {
    let (symbol, count) =
        term.split_at(term.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(term.len()));
    Some((Element::from_symbol(symbol)?, if count.is_empty() { 1.0 } else { count.parse().ok()? }))
}

fn multiplicity(position: DVec3, operators: &[Operator], cell: &Cell) -> f64 {
    let stays = |operator: &&Operator| {
        let shift = operator.apply(position) - position;
        cell.length(shift - shift.round()) < SAME_PLACE
    };
    operators.len() as f64 / operators.iter().filter(stays).count() as f64
}
