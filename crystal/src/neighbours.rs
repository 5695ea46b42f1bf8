//! Finds the atoms near a point, in any cell, without looking at the others.

use crate::cell::Cell;
use crate::operator::Operator;
use foldhash::HashMap;
use glam::{DVec3, IVec3};

/// So that a cell far smaller than any real one cannot make a search endless.
const FURTHEST_BOX: f64 = 4.0;

/// An atom that symmetry makes of a site.
#[derive(Clone, Copy)]
pub struct Image {
    pub site: usize,
    /// With the lattice translation.
    pub operator: Operator,
    pub position: DVec3,
}

/// The cell, cut into boxes that are at least one search radius across.
pub struct Neighbours<'c> {
    cell: &'c Cell,
    radius: f64,
    counts: IVec3,
    boxes: HashMap<IVec3, Vec<Image>>,
}

impl<'c> Neighbours<'c> {
    pub fn new(
        cell: &'c Cell,
        operators: &[Operator],
        sites: impl Iterator<Item = (usize, DVec3)>,
        radius: f64,
    ) -> Self {
        let counts = (1.0 / (radius * cell.reciprocal_edges)).clamp(DVec3::ONE, DVec3::splat(1e4));
        let mut neighbours =
            Neighbours { cell, radius, counts: counts.as_ivec3(), boxes: HashMap::default() };
        for (site, listed) in sites.filter(|(_, position)| is_usable(*position)) {
            for operator in operators {
                let operator = operator.shifted(-operator.apply(listed).floor().as_ivec3());
                let position = operator.apply(listed);
                let home = neighbours.box_of(position).clamp(IVec3::ZERO, neighbours.counts - 1);
                let fellows = neighbours.boxes.entry(home).or_default();
                // Several operators leave an atom on a special position where it is.
                let mut own = fellows.iter().rev().take_while(|other| other.site == site);
                if !own.any(|other| cell.length(other.position - position) < 0.01) {
                    fellows.push(Image { site, operator, position });
                }
            }
        }
        neighbours
    }

    /// Those within the radius, each with its distance.
    pub fn around(&self, point: DVec3) -> Vec<(f64, Image)> {
        let mut found = Vec::new();
        if !is_usable(point) {
            return found;
        }
        let in_boxes = self.radius * self.cell.reciprocal_edges * self.counts.as_dvec3();
        let (reach, middle) =
            (in_boxes.ceil().min(DVec3::splat(FURTHEST_BOX)).as_ivec3(), self.box_of(point));
        let steps = |axis: usize| -reach[axis]..=reach[axis];
        let offsets = steps(0)
            .flat_map(|x| steps(1).flat_map(move |y| steps(2).map(move |z| IVec3::new(x, y, z))));
        for place in offsets.map(|offset| middle + offset) {
            let cells = place.div_euclid(self.counts);
            for image in self.boxes.get(&place.rem_euclid(self.counts)).into_iter().flatten() {
                let position = image.position + cells.as_dvec3();
                let distance = self.cell.length(position - point);
                if distance <= self.radius {
                    found.push((
                        distance,
                        Image { position, operator: image.operator.shifted(cells), ..*image },
                    ));
                }
            }
        }
        found
    }

    fn box_of(&self, position: DVec3) -> IVec3 {
        (position * self.counts.as_dvec3()).floor().as_ivec3()
    }
}

fn is_usable(position: DVec3) -> bool {
    position.abs().cmplt(DVec3::splat(1e3)).all()
}
