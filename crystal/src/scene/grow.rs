//! Follows bonds from the listed atoms until the molecules are whole, or a network repeats.

use super::Placed;
use crate::geometry::{BondFinder, are_bonded};
use crate::operator::Operator;
use crate::structure::Structure;
use foldhash::HashSet;
use glam::{DVec3, IVec3};
use std::collections::VecDeque;

/// A picture with more says no more. The atoms at fault and their surroundings come first.
pub const MOST_ATOMS: usize = 1500;
/// Of one atom. More are a heap and no coordination.
pub const MOST_NEIGHBOURS: usize = 24;
/// A network is followed until it has this many atoms more than are listed.
const NETWORK_ATOMS: usize = 20;

pub fn is_drawable(position: DVec3) -> bool {
    position.abs().max_element() < 1e3 && position.is_finite()
}

/// Whether a third atom stands between two, as oxygen does between the metals of an oxide.
pub fn is_screened(one: DVec3, other: DVec3, mut thirds: impl Iterator<Item = DVec3>) -> bool {
    let length = one.distance(other);
    thirds.any(|third| {
        let legs = [third.distance(one), third.distance(other)];
        legs.iter().all(|&leg| leg > 0.5 && leg < 0.9 * length)
    })
}

/// `None` if there is nothing to draw.
pub fn molecules<'s>(
    structure: &'s Structure<'s>,
    at_fault: &HashSet<&str>,
) -> Option<Vec<Placed<'s>>> {
    let finder = BondFinder::new(structure).ok()?;
    let grown = match follow_bonds(structure, &finder, at_fault, MOST_ATOMS)? {
        Grown { is_network: true, .. } => {
            follow_bonds(structure, &finder, at_fault, structure.sites.len() + NETWORK_ATOMS)?
        }
        whole => whole,
    };
    Some(grown.placed).filter(|placed| !placed.is_empty())
}

struct Grown<'s> {
    placed: Vec<Placed<'s>>,
    /// Some atom is bonded, through others, to itself in another cell.
    is_network: bool,
}

/// Once it has `enough` atoms, it goes on only from sites that it has not met.
fn follow_bonds<'s>(
    structure: &'s Structure<'s>,
    finder: &BondFinder,
    at_fault: &HashSet<&str>,
    enough: usize,
) -> Option<Grown<'s>> {
    let cell = structure.cell.as_ref().ok()?;
    let sites = &structure.sites;
    let mut seeds: Vec<_> = (0..sites.len()).filter(|&index| !sites[index].is_dummy).collect();
    seeds.sort_by_key(|&index| !at_fault.contains(&*sites[index].label));
    let spot = |position: DVec3| (position * 500.0 + 0.123).floor().as_ivec3();

    let (mut placed, mut is_shown, mut is_network) = (Vec::new(), vec![false; sites.len()], false);
    let (mut drawn, mut followed) = (HashSet::default(), HashSet::default());
    for seed in seeds {
        let Some(position) =
            sites[seed].coordinates().filter(|position| !is_shown[seed] && is_drawable(*position))
        else {
            continue;
        };
        let mut queue = VecDeque::from([(
            seed,
            Placed { site: &sites[seed], operator: Operator::IDENTITY, position },
        )]);
        while let Some((index, atom)) = queue.pop_front().filter(|_| placed.len() < MOST_ATOMS) {
            if !drawn.insert((index, spot(atom.position))) {
                continue;
            }
            placed.push(atom);
            let is_first = !std::mem::replace(&mut is_shown[index], true);
            let is_new_in_cell =
                followed.insert((index, spot(atom.position).rem_euclid(IVec3::splat(500))));
            is_network |= !is_new_in_cell;
            if !is_first && (!is_new_in_cell || placed.len() > enough) {
                continue;
            }
            // Neighbours are found around the listed atom and moved with it, which keeps the parts
            // of a disordered molecule together.
            let listed = atom.site.coordinates()?;
            let mut near = finder.near(atom.site, listed);
            near.retain(|(distance, image)| are_bonded(atom.site, &sites[image.site], *distance));
            near.truncate(MOST_NEIGHBOURS);
            let points = || near.iter().map(|(_, image)| cell.to_cartesian * image.position);
            for (_, image) in near.iter().filter(|(_, image)| {
                !is_screened(
                    cell.to_cartesian * listed,
                    cell.to_cartesian * image.position,
                    points(),
                )
            }) {
                let (operator, position) =
                    (atom.operator.after(&image.operator), atom.operator.apply(image.position));
                queue.push_back((
                    image.site,
                    Placed { site: &sites[image.site], operator, position },
                ));
            }
        }
    }
    Some(Grown { placed, is_network })
}
