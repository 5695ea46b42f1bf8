//! Pairs the atoms of two structures by label, and the rest by element and position.

use super::sites::{Frame, Pair};
use crate::Structure;
use crate::neighbours::Neighbours;
use crate::structure::Site;
use foldhash::HashMap;

/// In Å. An atom with another label that is further off is another atom.
const SEARCH_RADIUS: f64 = 0.5;
/// Of each atom, so that a heap of atoms on one spot needs no more memory than a real structure.
const MOST_CANDIDATES: usize = 16;

pub struct Pairing<'s> {
    pub pairs: Vec<Pair<'s>>,
    pub lost: Vec<&'s Site<'s>>,
    pub added: Vec<&'s Site<'s>>,
}

pub fn pair<'s>(structures: [&'s Structure<'s>; 2], frame: &Frame) -> Pairing<'s> {
    let is_compared = |site: &&Site| !(frame.allowance.ignores_hydrogens && site.is_hydrogen());
    let sides =
        structures.map(|structure| structure.sites.iter().filter(is_compared).collect::<Vec<_>>());
    let mut by_label: HashMap<&str, [Vec<&Site>; 2]> = HashMap::default();
    for (side, sites) in sides.iter().enumerate() {
        sites.iter().for_each(|site| by_label.entry(&site.label).or_default()[side].push(site));
    }
    let partner = |site: &Site| match by_label[&*site.label].each_ref().map(Vec::as_slice) {
        [[expected], [actual]] => Some([*expected, *actual]),
        _ => None,
    };
    let pairs = sides[0].iter().filter_map(|site| partner(site)).collect();
    let rest = sides
        .each_ref()
        .map(|sites| sites.iter().copied().filter(|site| partner(site).is_none()).collect());
    by_position(pairs, rest, frame)
}

fn by_position<'s>(
    mut pairs: Vec<Pair<'s>>,
    [expected, actual]: [Vec<&'s Site<'s>>; 2],
    frame: &Frame,
) -> Pairing<'s> {
    let allowance = frame.allowance;
    let radius = SEARCH_RADIUS.max(allowance.shift).max(allowance.hydrogen_shift.unwrap_or(0.0));
    let positions =
        actual.iter().enumerate().filter_map(|(index, site)| Some((index, site.coordinates()?)));
    let neighbours = Neighbours::new(frame.cells[0], &frame.operators, positions, radius);
    let mut candidates = Vec::new();
    for (index, site) in expected.iter().enumerate() {
        let near =
            site.coordinates().map(|position| neighbours.around(position)).unwrap_or_default();
        let ranked = near.into_iter().map(|(distance, image)| {
            let other = actual[image.site];
            // Atoms that share a position differ in element, occupancy or U.
            let unlikeness = (site.occupancy.value - other.occupancy.value).abs()
                + site
                    .u_iso
                    .zip(other.u_iso)
                    .map_or(0.0, |(own, others)| (own.value - others.value).abs());
            let cost = ((distance + 0.1 * unlikeness) * 1e9) as u64;
            (site.element != other.element, cost, index, image.site)
        });
        let mut own: Vec<_> = ranked.collect();
        own.sort_unstable();
        candidates.extend(own.into_iter().take(MOST_CANDIDATES));
    }
    candidates.sort_unstable();
    let [mut expected, mut actual] =
        [expected, actual].map(|sites| sites.into_iter().map(Some).collect::<Vec<_>>());
    for (_, _, one, other) in candidates {
        if let (Some(first), Some(second)) = (expected[one], actual[other]) {
            pairs.push([first, second]);
            (expected[one], actual[other]) = (None, None);
        }
    }
    let [lost, added] = [expected, actual].map(|sites| sites.into_iter().flatten().collect());
    Pairing { pairs, lost, added }
}
