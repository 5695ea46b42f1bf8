//! One block's structure as its file states it, sound or not.

use crate::adp::Tensor;
use crate::cell::{Cell, NoCell};
use crate::element::Element;
use crate::measured::Measured;
use crate::symmetry::Symmetry;
use foldhash::HashMap;
use glam::DVec3;
use std::borrow::Cow;

pub type Text<'a> = Cow<'a, str>;

pub struct Structure<'a> {
    pub block: Text<'a>,
    pub(crate) cell: Result<Cell, NoCell>,
    pub(crate) symmetry: Symmetry,
    pub(crate) space_group: Option<Text<'a>>,
    /// In the International Tables.
    pub(crate) space_group_number: Option<u32>,
    pub(crate) sites: Vec<Site<'a>>,
    /// The first site of each label.
    pub(crate) by_label: HashMap<Text<'a>, usize>,
    /// The labels of anisotropic rows that name no site, or one that an earlier row did.
    pub(crate) stray_tensors: Vec<Text<'a>>,
    pub(crate) stated: Stated<'a>,
}

#[derive(Clone)]
pub struct Site<'a> {
    pub label: Text<'a>,
    pub element: Option<Element>,
    /// Fractional. `None` if a coordinate is unknown.
    pub position: Option<[Measured; 3]>,
    pub occupancy: Measured,
    /// Or U_eq.
    pub u_iso: Option<Measured>,
    pub tensor: Option<Tensor>,
    pub is_declared_anisotropic: bool,
    /// It marks a place, and is no atom.
    pub is_dummy: bool,
    pub attached_hydrogens: f64,
    pub disorder_group: Option<Text<'a>>,
}

/// What follows from the rest, and is written out all the same.
pub struct Stated<'a> {
    pub volume: Option<Measured>,
    pub formula_units: Option<Measured>,
    pub formula_weight: Option<Measured>,
    pub density: Option<Measured>,
    pub formula: Option<Text<'a>>,
    pub bonds: Vec<Listed<'a, 2>>,
    pub angles: Vec<Listed<'a, 3>>,
}

/// A row of a geometry table.
pub struct Listed<'a, const ATOMS: usize> {
    pub atoms: [Atom<'a>; ATOMS],
    pub value: Measured,
}

/// A site, or one of its mates.
#[derive(Clone)]
pub struct Atom<'a> {
    pub label: Text<'a>,
    /// A symmetry code or an operator. `.` is the site itself.
    pub code: Text<'a>,
}

impl<'a> Structure<'a> {
    pub(crate) fn site(&self, label: &str) -> Option<&Site<'a>> {
        self.by_label.get(label).map(|&index| &self.sites[index])
    }
}

impl Site<'_> {
    pub fn coordinates(&self) -> Option<DVec3> {
        self.of_position(|coordinate| coordinate.value)
    }

    pub fn of_position(&self, part: fn(Measured) -> f64) -> Option<DVec3> {
        self.position.map(|position| DVec3::from(position.map(part)))
    }

    pub fn is_hydrogen(&self) -> bool {
        self.element.is_some_and(Element::is_hydrogen)
    }
}

impl std::fmt::Display for Atom<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &*self.code {
            "." => f.write_str(&self.label),
            code => write!(f, "{}({code})", self.label),
        }
    }
}
