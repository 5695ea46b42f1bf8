//! Distances, angles and torsions, computed from the coordinates.

use crate::cell::{Cell, NoCell};
use crate::element::Element;
use crate::neighbours::{Image, Neighbours};
use crate::operator::Operator;
use crate::structure::{Atom, Site, Structure};
use glam::DVec3;

/// Two atoms are bonded up to this far beyond the sum of their covalent radii, in Å.
const BOND_MARGIN: f64 = 0.4;
/// Atoms that are closer than this share a site.
const SHORTEST_BOND: f64 = 0.4;
/// How far an atom without a bond is followed to its nearest neighbour.
const STRAY_RADIUS: f64 = 4.0;

#[derive(Debug, thiserror::Error)]
pub enum Unmeasurable {
    #[error(transparent)]
    Cell(#[from] NoCell),
    #[error("there is no atom {0}")]
    NoAtom(String),
    #[error("several atoms are called {0}")]
    Ambiguous(String),
    #[error("{0} has no coordinates")]
    NoPosition(String),
    #[error("the symmetry code `{0}` names no operator of the structure")]
    NoOperator(String),
    #[error("these atoms define no such value")]
    Undefined,
}

/// An atom's Cartesian position, and how far the rounding of its coordinates could move it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Point {
    pub position: DVec3,
    pub rounding: f64,
}

pub struct Bond {
    /// Such as `C1-O2(-x,y,z)`.
    pub name: String,
    pub length: f64,
    pub labels: [String; 2],
}

/// Finds atoms by their labels and codes. A table names each site many times.
pub(crate) struct Locator<'s> {
    structure: &'s Structure<'s>,
    cell: &'s Cell,
    /// Of each site as it is listed.
    points: Vec<Option<Point>>,
}

impl<'s> Locator<'s> {
    pub fn new(structure: &'s Structure<'s>, cell: &'s Cell) -> Self {
        let edges = cell.edges();
        let point = |site: &Site| {
            let rounding = site.of_position(|part| part.rounding)?.dot(edges);
            Some(Point { position: cell.to_cartesian * site.coordinates()?, rounding })
        };
        Locator { structure, cell, points: structure.sites.iter().map(point).collect() }
    }

    pub fn locate(&self, atom: &Atom) -> Result<Point, Unmeasurable> {
        let (structure, label) = (self.structure, || atom.label.to_string());
        let &index =
            structure.by_label.get(&atom.label).ok_or_else(|| Unmeasurable::NoAtom(label()))?;
        let point = self.points[index].ok_or_else(|| Unmeasurable::NoPosition(label()))?;
        if atom.code == "." {
            return Ok(point);
        }
        let symmetry = &structure.symmetry;
        // One that is written out could make an atom that the crystal does not have.
        let is_listed = |operator: &Operator| {
            !atom.code.contains(',') || symmetry.distinct().contains(&operator.reduced())
        };
        let operator = symmetry.operator(atom.code.as_bytes()).filter(is_listed);
        let mate = (operator.zip(structure.sites[index].coordinates()))
            .map(|(operator, listed)| operator.apply(listed))
            .ok_or_else(|| Unmeasurable::NoOperator(atom.code.to_string()))?;
        Ok(Point { position: self.cell.to_cartesian * mate, ..point })
    }
}

/// In degrees.
pub(crate) fn angle(one: DVec3, apex: DVec3, other: DVec3) -> f64 {
    let (first, second) = ((one - apex).normalize(), (other - apex).normalize());
    first.cross(second).length().atan2(first.dot(second)).to_degrees()
}

/// The distance in Å between two atoms, or the angle or torsion in degrees of three or four. Each is
/// a label, which a blank and a symmetry code or an operator may follow.
pub fn measure(structure: &Structure, atoms: &[String]) -> Result<f64, Unmeasurable> {
    let cell = structure.cell.as_ref().map_err(Clone::clone)?;
    let locator = Locator::new(structure, cell);
    let position = |text: &String| {
        let is_label = structure.site(text).is_some();
        let (label, code) =
            text.trim().split_once(' ').filter(|_| !is_label).unwrap_or((text.trim(), "."));
        if structure.sites.iter().filter(|site| site.label == label).count() > 1 {
            return Err(Unmeasurable::Ambiguous(label.into()));
        }
        Ok(locator.locate(&Atom { label: label.into(), code: code.trim().into() })?.position)
    };
    let value = match atoms.iter().map(position).collect::<Result<Vec<_>, _>>()?[..] {
        [one, other] => one.distance(other),
        [one, apex, other] => angle(one, apex, other),
        [first, second, third, fourth] => {
            let axis = (third - second).normalize();
            let (near, far) =
                ((second - first).cross(axis).normalize(), axis.cross(fourth - third).normalize());
            near.cross(far).dot(axis).atan2(near.dot(far)).to_degrees()
        }
        _ => f64::NAN,
    };
    Some(value).filter(|value| value.is_finite()).ok_or(Unmeasurable::Undefined)
}

/// Every bond between two elements. An atom that has drifted out of all its bonds counts with its
/// nearest neighbour, so that a bond cannot escape a limit by growing far past it.
pub fn bonds_between(
    structure: &Structure,
    elements: [Element; 2],
) -> Result<Vec<Bond>, Unmeasurable> {
    let finder = BondFinder::new(structure)?;
    let is_of =
        |site: &Site, side: usize| site.element.is_some_and(|own| elements[side].covers(own));
    let mut bonds = Vec::new();
    for (index, site) in structure.sites.iter().enumerate().filter(|(_, site)| !site.is_dummy) {
        let Some(side) = (0..2).find(|&side| is_of(site, side)) else {
            continue;
        };
        let position = (site.coordinates().filter(|position| position.is_finite()))
            .ok_or_else(|| Unmeasurable::NoPosition(site.label.to_string()))?;
        let mut near = finder.near(site, position);
        let is_other = |image: &Image| is_of(&structure.sites[image.site], 1 - side);
        near.retain(|(_, image)| {
            is_other(image) || !(site.is_hydrogen() && structure.sites[image.site].is_hydrogen())
        });
        let is_bond = |(length, image): &&(f64, Image)| {
            are_bonded(site, &structure.sites[image.site], *length)
        };
        let counted: Vec<_> = if near.iter().any(|found| is_bond(&found)) {
            let is_first =
                |image: &Image| side == 0 && (elements[0] != elements[1] || index <= image.site);
            near.iter().filter(is_bond).filter(|(_, image)| is_first(image)).collect()
        } else {
            // An ion may stand alone, but no hydrogen does.
            let partners = near.iter().filter(|(_, image)| !site.is_hydrogen() || is_other(image));
            partners.min_by(|one, other| one.0.total_cmp(&other.0)).into_iter().collect()
        };
        for (length, image) in counted {
            let partner = &structure.sites[image.site];
            if is_other(image) {
                let code = if image.operator == Operator::IDENTITY {
                    ".".into()
                } else {
                    image.operator.to_string()
                };
                let partner = Atom { label: partner.label.clone(), code: code.into() };
                let labels = [&site.label, &partner.label].map(ToString::to_string);
                bonds.push(Bond {
                    name: format!("{}-{partner}", site.label),
                    length: *length,
                    labels,
                });
            }
        }
    }
    Ok(bonds)
}

pub(crate) struct BondFinder<'s> {
    sites: &'s [Site<'s>],
    neighbours: Neighbours<'s>,
}

impl<'s> BondFinder<'s> {
    pub fn new(structure: &'s Structure<'s>) -> Result<Self, NoCell> {
        let (cell, sites) = (structure.cell.as_ref().map_err(Clone::clone)?, &structure.sites);
        let largest = sites
            .iter()
            .filter_map(|site| site.element)
            .map(Element::covalent_radius)
            .fold(0.0, f64::max);
        let atoms = sites.iter().enumerate().filter(|(_, site)| !site.is_dummy);
        let positions = atoms.filter_map(|(index, site)| Some((index, site.coordinates()?)));
        let radius = STRAY_RADIUS.max(2.0 * largest + BOND_MARGIN);
        Ok(BondFinder {
            sites,
            neighbours: Neighbours::new(cell, &structure.symmetry.distinct(), positions, radius),
        })
    }

    /// The atoms that can be there at the same time as this one.
    pub fn near(&self, site: &Site, position: DVec3) -> Vec<(f64, Image)> {
        let mut near = self.neighbours.around(position);
        near.retain(|(distance, image)| {
            !exclude_each_other(
                [site, &self.sites[image.site]],
                *distance,
                image.operator != Operator::IDENTITY,
            )
        });
        near
    }
}

/// Whether two atoms are never there at the same time. `are_mates` if different operators made them.
pub(crate) fn exclude_each_other([one, other]: [&Site; 2], distance: f64, are_mates: bool) -> bool {
    let groups = one.disorder_group.as_ref().zip(other.disorder_group.as_ref());
    // A negative group overlaps its own mates.
    let is_alternative =
        groups.is_some_and(|(own, others)| own != others || own.starts_with('-') && are_mates);
    let shares_site = distance < SHORTEST_BOND
        && (std::ptr::eq(one, other) || one.occupancy.value + other.occupancy.value < 1.5);
    is_alternative || shares_site
}

pub(crate) fn are_bonded(one: &Site, other: &Site, distance: f64) -> bool {
    one.element.zip(other.element).is_some_and(|(one, other)| {
        distance <= one.covalent_radius() + other.covalent_radius() + BOND_MARGIN
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::{CHAIN, with_structure};

    fn measured(atoms: &[&str]) -> Result<String, String> {
        let atoms: Vec<_> = atoms.iter().map(ToString::to_string).collect();
        with_structure(CHAIN, |structure| measure(structure, &atoms))
            .map(|value| format!("{value:.2}"))
            .map_err(|error| error.to_string())
    }

    #[test]
    fn named_atoms_give_a_distance_an_angle_or_a_signed_torsion() {
        assert_eq!(measured(&["O1", "C1"]).unwrap(), "1.40");
        assert_eq!(measured(&["O1", "C1", "C2"]).unwrap(), "90.00");
        assert_eq!(measured(&["O1", "C1", "C2", "H2"]).unwrap(), "-90.00");
        assert_eq!(
            [measured(&["C1", "C1 1_655"]), measured(&["C1", "C1 x+1, y, z"])],
            [Ok("10.00".into()), Ok("10.00".into())]
        );
        assert_eq!(measured(&["C1", "C9"]).unwrap_err(), "there is no atom C9");
        assert!(measured(&["C1", "C1", "C2"]).is_err());
        assert!(measured(&["C1", "C2 -x,y-1/2,1-z"]).is_ok());
        assert!(measured(&["C1", "C2 -x,-y,-z"]).is_err());
    }

    #[test]
    fn deuterium_counts_as_hydrogen_but_not_the_other_way() {
        let count = |text: &str, symbol| {
            let elements = ["C", symbol].map(|symbol| Element::from_symbol(symbol).unwrap());
            with_structure(text, |it| bonds_between(it, elements)).unwrap().len()
        };
        assert_eq!([count(&CHAIN.replace("H2 H", "D2 D"), "H"), count(CHAIN, "D")], [1, 0]);
    }

    #[test]
    fn a_stray_hydrogen_counts_though_another_element_is_nearer() {
        let elements = ["O", "H"].map(|symbol| Element::from_symbol(symbol).unwrap());
        let count =
            |text: &str| with_structure(text, |it| bonds_between(it, elements)).unwrap().len();
        assert_eq!([count(CHAIN), count(&CHAIN.replace("0.2100", "0.3000"))], [0, 1]);
    }

    #[test]
    fn a_bond_that_has_grown_too_long_to_be_one_still_counts() {
        let elements = ["C", "H"].map(|symbol| Element::from_symbol(symbol).unwrap());
        for (z, expected) in [("0.2100", "C2-H2 1.10"), ("0.3000", "H2-C2 2.00")] {
            let bonds = with_structure(&CHAIN.replace("0.2100", z), |structure| {
                bonds_between(structure, elements)
            });
            let listed: Vec<_> = bonds
                .unwrap()
                .iter()
                .map(|bond| format!("{} {:.2}", bond.name, bond.length))
                .collect();
            assert_eq!(listed, [expected]);
        }
    }
}
