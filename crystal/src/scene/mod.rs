//! What it takes to draw a structure: whole molecules in Cartesian space, with their ellipsoids.

mod grow;

use crate::cell::Cell;
use crate::compare::{self, Allowance};
use crate::geometry::{are_bonded, exclude_each_other};
use crate::operator::Operator;
use crate::structure::{Site, Structure};
use foldhash::{HashMap, HashSet};
use glam::DVec3;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Scene {
    pub output: Model,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<Model>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Model {
    pub atoms: Vec<Atom>,
    /// Places in `atoms`.
    pub bonds: Vec<[usize; 2]>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Atom {
    pub label: String,
    pub element: String,
    /// In Å.
    pub position: [f32; 3],
    /// Cartesian U11, U22, U33, U12, U13 and U23 in Å², or one isotropic U, or nothing.
    pub u: Vec<f32>,
    pub occupancy: f32,
    pub is_at_fault: bool,
}

/// A site under the operator that puts it where it is drawn.
#[derive(Clone, Copy)]
struct Placed<'s> {
    site: &'s Site<'s>,
    operator: Operator,
    /// Fractional.
    position: DVec3,
}

/// `None` if it has no cell, or no atom with a position.
pub fn of_structure(structure: &Structure, at_fault: &HashSet<&str>) -> Option<Scene> {
    let placed = grow::molecules(structure, at_fault)?;
    Some(Scene { output: model(&placed, structure.cell.as_ref().ok()?, at_fault), reference: None })
}

/// Each atom of the output is drawn as the mate that is nearest to its partner.
pub fn of_comparison(
    [reference, output]: [&Structure; 2],
    allowance: &Allowance,
    at_fault: &HashSet<&str>,
) -> Option<Scene> {
    let cells = [reference.cell.as_ref().ok()?, output.cell.as_ref().ok()?];
    let expected = grow::molecules(reference, at_fault)?;
    let operators = reference.symmetry.distinct();
    let pairing = compare::pairing_of([reference, output], cells, allowance);
    let partners: HashMap<_, _> =
        pairing.pairs.iter().map(|[own, other]| (std::ptr::from_ref(*own), *other)).collect();
    let nearest = |site, point| nearest_mate(site, point, &operators, cells[0]);
    let partner = |own: &Placed| {
        // Found beside the listed atom and then moved with it, so that its mates stay apart.
        let beside =
            nearest(partners.get(&std::ptr::from_ref(own.site))?, own.site.coordinates()?)?;
        Some(Placed {
            operator: own.operator.after(&beside.operator),
            position: own.operator.apply(beside.position),
            ..beside
        })
    };
    let mut actual: Vec<_> = expected.iter().filter_map(partner).collect();
    let middle = expected.iter().map(|atom| atom.position).sum::<DVec3>() / expected.len() as f64;
    actual.extend(
        pairing.added.iter().take(grow::MOST_ATOMS).filter_map(|site| nearest(site, middle)),
    );

    // A fault goes by the reference's label, which the output may have changed.
    let renamed = pairing
        .pairs
        .iter()
        .filter(|[own, _]| at_fault.contains(&*own.label))
        .map(|[_, other]| &*other.label);
    let of_output = renamed.chain(pairing.added.iter().map(|site| &*site.label)).collect();
    Some(Scene {
        output: model(&actual, cells[1], &of_output),
        reference: Some(model(&expected, cells[0], at_fault)),
    })
}

fn nearest_mate<'s>(
    site: &'s Site<'s>,
    point: DVec3,
    operators: &[Operator],
    cell: &Cell,
) -> Option<Placed<'s>> {
    let listed = site.coordinates().filter(|position| grow::is_drawable(*position))?;
    let mates = operators.iter().map(|operator| {
        let operator = operator.shifted((point - operator.apply(listed)).round().as_ivec3());
        Placed { site, operator, position: operator.apply(listed) }
    });
    mates.min_by(|one, other| {
        cell.length(one.position - point).total_cmp(&cell.length(other.position - point))
    })
}

fn model(placed: &[Placed], cell: &Cell, at_fault: &HashSet<&str>) -> Model {
    let rounded =
        |value: f64| Some(((value * 1e4).round() / 1e4) as f32).filter(|value| value.is_finite());
    let points: Vec<_> = placed.iter().map(|atom| cell.to_cartesian * atom.position).collect();
    let atom = |(Placed { site, operator, .. }, point): (&Placed, &DVec3)| {
        let u = match site.tensor {
            Some(tensor) => tensor.turned(operator, cell).cartesian(cell).to_vec(),
            None => site.u_iso.iter().map(|u| u.value).collect(),
        };
        Atom {
            label: site.label.chars().take(20).collect(),
            element: site.element.map_or("", |element| element.symbol()).into(),
            position: point.to_array().map(|value| rounded(value).unwrap_or_default()),
            u: u.into_iter().map(rounded).collect::<Option<_>>().unwrap_or_default(),
            occupancy: rounded(site.occupancy.value).unwrap_or(1.0),
            is_at_fault: at_fault.contains(&*site.label),
        }
    };
    Model { atoms: placed.iter().zip(&points).map(atom).collect(), bonds: bonds(placed, &points) }
}

fn bonds(placed: &[Placed], points: &[DVec3]) -> Vec<[usize; 2]> {
    let mut bonds = Vec::new();
    for (index, (own, &point)) in placed.iter().zip(points).enumerate() {
        let is_near = |other: &usize| {
            let (partner, distance) = (&placed[*other], point.distance(points[*other]));
            are_bonded(own.site, partner.site, distance)
                && !exclude_each_other(
                    [own.site, partner.site],
                    distance,
                    own.operator != partner.operator,
                )
        };
        let near: Vec<_> = (0..placed.len()).filter(is_near).take(grow::MOST_NEIGHBOURS).collect();
        let is_direct = |other: &&usize| {
            !grow::is_screened(point, points[**other], near.iter().map(|&third| points[third]))
        };
        bonds.extend(
            near.iter()
                .filter(|other| **other > index)
                .filter(is_direct)
                .map(|&other| [index, other]),
        );
    }
    bonds
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::{CHAIN, edited, with_structure};

    fn at_fault(model: &Model) -> Vec<&str> {
        model.atoms.iter().filter(|atom| atom.is_at_fault).map(|atom| &*atom.label).collect()
    }

    #[test]
    fn a_molecule_is_drawn_whole_wherever_its_atoms_are_listed() {
        let scattered = edited(&[("0.1000 0.2500 0.2100", "1.1000 -0.7500 0.2100")]);
        for text in [CHAIN, &scattered] {
            let Scene { output, .. } = with_structure(text, |structure| {
                of_structure(structure, &HashSet::from_iter(["O1"]))
            })
            .unwrap();
            assert_eq!(
                (output.atoms.len(), output.bonds.len(), at_fault(&output)),
                (4, 3, vec!["O1"])
            );
            assert_eq!(output.atoms[0].u.len(), 6);
        }
    }

    #[test]
    fn an_atom_of_the_output_is_drawn_beside_its_partner() {
        let moved = edited(&[("0.1000 0.2500 0.2100", "1.1000 0.2500 0.2400")]);
        let scene = with_structure(CHAIN, |reference| {
            with_structure(&moved, |output| {
                of_comparison(
                    [reference, output],
                    &Allowance::default(),
                    &HashSet::from_iter(["H2"]),
                )
            })
        });
        let Scene { output, reference } = scene.unwrap();
        let [expected, actual] = [reference.unwrap(), output].map(|model| model.atoms[0].clone());
        assert!(
            actual.is_at_fault
                && (actual.position[2] - expected.position[2] - 0.3).abs() < 1e-3
                && actual.position[0] == expected.position[0]
        );
    }
}
