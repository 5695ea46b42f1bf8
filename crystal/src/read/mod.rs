//! Reads a structure from a block, under old or dotted names.

mod contradiction;
mod table;

use crate::adp::{COMPONENTS, Tensor};
use crate::cell::Cell;
use crate::element::Element;
use crate::measured::{Coarsest, Measured};
use crate::operator::Operator;
use crate::structure::{Atom, Listed, Site, Stated, Structure, Text};
use crate::symmetry::Symmetry;
use cif::Block;
use foldhash::HashMap;
use std::f64::consts::PI;
use table::{Table, column, item, item_text};

const MOST_OPERATORS: usize = 2000;
const MOST_SITES: usize = 200_000;
/// Sites times operators.
const MOST_ATOMS: usize = 5_000_000;

const U_PER_B: f64 = 1.0 / (8.0 * PI * PI);
const EDGES: [&str; 3] = ["_cell.length_a", "_cell.length_b", "_cell.length_c"];
const ANGLES: [&str; 3] = ["_cell.angle_alpha", "_cell.angle_beta", "_cell.angle_gamma"];
const COORDINATES: [&str; 3] = ["_atom_site.fract_x", "_atom_site.fract_y", "_atom_site.fract_z"];
const LABEL: &str = "_atom_site.label";
const TENSOR_LABEL: &str = "_atom_site_aniso.label";
const OPERATOR: &str = "_space_group_symop.operation_xyz";

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error(
        "the structure is past the limit of {MOST_SITES} sites, {MOST_OPERATORS} operators or {MOST_ATOMS} atoms in a cell"
    )]
    TooLarge,
    #[error("{} and {} are one item, but have different values", .0[0], .0[1])]
    Contradiction([String; 2]),
}

/// Those with sites. If none has any, those with a cell, which have lost theirs.
pub fn structure_blocks<'b, 'a>(blocks: &'b [Block<'a>]) -> Vec<&'b Block<'a>> {
    let with_any = |names: &[&str]| -> Vec<_> {
        let has =
            |block: &Block, name| column(block, name).is_some_and(|found| !found.is_unknown());
        blocks.iter().filter(|block| names.iter().any(|name| has(block, name))).collect()
    };
    let with_sites = with_any(&[LABEL, COORDINATES[0], TENSOR_LABEL]);
    if with_sites.is_empty() { with_any(&EDGES) } else { with_sites }
}

pub fn has_sites(blocks: &[Block]) -> bool {
    blocks.iter().any(|block| column(block, COORDINATES[0]).is_some())
}

pub fn read<'a>(block: &'a Block<'a>) -> Result<Structure<'a>, Unreadable> {
    let rows = |name| column(block, name).map_or(0, |found| found.rows());
    let (sites, operators) = (rows(LABEL), rows(OPERATOR));
    if sites > MOST_SITES || operators > MOST_OPERATORS || sites * operators > MOST_ATOMS {
        return Err(Unreadable::TooLarge);
    } else if let Some(names) = contradiction::find(block) {
        return Err(Unreadable::Contradiction(names));
    }
    let [a, b, c] = EDGES.map(|name| item(block, name, Coarsest::EDGE));
    let [alpha, beta, gamma] = ANGLES.map(|name| item(block, name, Coarsest::CELL_ANGLE));
    let sites = read_sites(block);
    let indices = sites.iter().enumerate().rev();
    let by_label: HashMap<_, _> =
        indices.map(|(index, site)| (site.label.clone(), index)).collect();
    let mut structure = Structure {
        block: block.name(),
        cell: Cell::new([a, b, c, alpha, beta, gamma]),
        symmetry: read_symmetry(block),
        space_group: item_text(block, "_space_group.name_h-m_alt"),
        space_group_number: item_text(block, "_space_group.it_number")
            .and_then(|text| text.parse().ok()),
        sites,
        by_label,
        stray_tensors: Vec::new(),
        stated: read_stated(block),
    };
    for (label, tensor) in read_tensors(block, structure.cell.as_ref().ok()) {
        match structure.by_label.get(&label).map(|&index| &mut structure.sites[index].tensor) {
            Some(vacant @ None) => *vacant = Some(tensor),
            Some(Some(_)) | None => structure.stray_tensors.push(label),
        }
    }
    Ok(structure)
}

pub fn read_symmetry(block: &Block) -> Symmetry {
    let mut symmetry = Symmetry::default();
    let Some(mut table) = Table::of(block, OPERATOR) else { return symmetry };
    let (operator, id) = (table.text(OPERATOR), table.text("_space_group_symop.id"));
    let mut position = 0;
    table.for_each(|row| {
        position += 1;
        let Some(text) = row.text(operator) else { return };
        let id = row.text(id).and_then(|id| id.parse().ok()).unwrap_or(position);
        match Operator::parse(text.as_bytes()) {
            Some(operator) => symmetry.listed.push((id, operator)),
            None => symmetry.unreadable.push(text.into()),
        }
    });
    symmetry
}

fn read_sites<'a>(block: &'a Block<'a>) -> Vec<Site<'a>> {
    let Some(mut table) = Table::of(block, LABEL) else { return Vec::new() };
    let [label, kind, adp_type, flag, group] = [
        LABEL,
        "_atom_site.type_symbol",
        "_atom_site.adp_type",
        "_atom_site.calc_flag",
        "_atom_site.disorder_group",
    ]
    .map(|name| table.text(name));
    let coordinates = COORDINATES.map(|name| table.number(name, Coarsest::COORDINATE));
    let occupancy = table.number("_atom_site.occupancy", Coarsest::OCCUPANCY);
    let u = table.number("_atom_site.u_iso_or_equiv", Coarsest::U);
    let b = table.number("_atom_site.b_iso_or_equiv", Coarsest::B);
    let hydrogens = table.number("_atom_site.attached_hydrogens", Coarsest::WHOLE);
    let mut sites = Vec::new();
    table.for_each(|row| {
        let label = row.text(label).unwrap_or("?".into());
        let is_one_of = |cell, words: &[&str]| {
            row.text(cell)
                .is_some_and(|text| words.iter().any(|word| text.eq_ignore_ascii_case(word)))
        };
        let [x, y, z] = coordinates.map(|cell| row.number(cell).map(within_reach));
        sites.push(Site {
            element: row
                .text(kind)
                .map_or_else(|| Element::of_label(&label), |kind| Element::of_type(&kind)),
            label,
            position: x.zip(y).zip(z).map(|((x, y), z)| [x, y, z]),
            occupancy: row.number(occupancy).unwrap_or(Measured::exact(1.0)),
            u_iso: row.number(u).or_else(|| Some(row.number(b)?.scaled(U_PER_B))),
            tensor: None,
            is_declared_anisotropic: is_one_of(adp_type, &["Uani", "Bani"]),
            is_dummy: is_one_of(flag, &["dum"]),
            attached_hydrogens: row.number(hydrogens).map_or(0.0, |count| count.value),
            disorder_group: row.text(group).filter(|group| group != "0"),
        });
    });
    sites
}

/// Further out, a coordinate has no digits left to say where in its cell it lies.
fn within_reach(coordinate: Measured) -> Measured {
    if coordinate.value.abs() < 1e6 { coordinate } else { Measured::exact(f64::NAN) }
}

/// A row of nothing but placeholders is none. In any other, they are not numbers.
fn read_tensors<'a>(block: &'a Block<'a>, cell: Option<&Cell>) -> Vec<(Text<'a>, Tensor)> {
    let name = |form, (i, j): (usize, usize)| format!("_atom_site_aniso.{form}_{}{}", i + 1, j + 1);
    let edges = cell.map_or(glam::DVec3::ONE, |cell| cell.reciprocal_edges);
    let forms = [
        ("u", Coarsest::U, [1.0; 6]),
        ("b", Coarsest::B, [U_PER_B; 6]),
        (
            "beta",
            Coarsest::BETA,
            COMPONENTS.map(|(i, j)| 1.0 / (2.0 * PI * PI * edges[i] * edges[j])),
        ),
    ];
    let mut tensors = Vec::new();
    for (form, coarsest, factors) in forms {
        let anchor =
            COMPONENTS.iter().find_map(|&component| Table::of(block, &name(form, component)));
        let Some(mut table) = anchor else { continue };
        // Some programs put the components among the sites.
        let label = table.text(TENSOR_LABEL).or_else(|| table.text(LABEL));
        let cells = COMPONENTS.map(|component| table.number(&name(form, component), coarsest));
        table.for_each(|row| {
            let given = cells.map(|cell| row.number(cell));
            let as_u = |index: usize| {
                given[index].unwrap_or(Measured::exact(f64::NAN)).scaled(factors[index])
            };
            if given.iter().any(Option::is_some) {
                tensors.push((
                    row.text(label).unwrap_or("?".into()),
                    Tensor(std::array::from_fn(as_u)),
                ));
            }
        });
        if !tensors.is_empty() {
            break;
        }
    }
    tensors
}

fn read_stated<'a>(block: &'a Block<'a>) -> Stated<'a> {
    Stated {
        volume: item(block, "_cell.volume", Coarsest::WHOLE),
        formula_units: item(block, "_cell.formula_units_z", Coarsest::WHOLE),
        formula_weight: item(block, "_chemical_formula.weight", Coarsest::WHOLE),
        density: item(block, "_exptl_crystal.density_diffrn", Coarsest::BOND),
        formula: item_text(block, "_chemical_formula.sum"),
        bonds: read_geometry(block, "_geom_bond", "distance", Coarsest::BOND),
        angles: read_geometry(block, "_geom_angle", "value", Coarsest::WHOLE),
    }
}

/// Less the rows that have `?` for their value, a label or a code, and so cannot be checked. Beside
/// a real code, `?` is how some programs write that there is no operation.
fn read_geometry<'a, const ATOMS: usize>(
    block: &'a Block<'a>,
    category: &str,
    attribute: &str,
    coarsest: Coarsest,
) -> Vec<Listed<'a, ATOMS>> {
    let name = format!("{category}.{attribute}");
    let Some(mut table) = Table::of(block, &name) else { return Vec::new() };
    let value = table.number(&name, coarsest);
    let cells: [_; ATOMS] = std::array::from_fn(|index| {
        ["atom_site_label", "site_symmetry"]
            .map(|part| table.text(&format!("{category}.{part}_{}", index + 1)))
    });
    let mut rows = Vec::new();
    table.for_each(|row| {
        let mut atoms = cells.map(|[label, code]| Atom {
            label: row.verbatim(label).unwrap_or("?".into()),
            code: row.verbatim(code).unwrap_or(".".into()),
        });
        if atoms.iter().any(|atom| atom.code != "?" && atom.code != ".") {
            atoms
                .iter_mut()
                .filter(|atom| atom.code == "?")
                .for_each(|atom| atom.code = ".".into());
        }
        let is_known = atoms.iter().all(|atom| atom.label != "?" && atom.code != "?");
        rows.extend(row.number(value).filter(|_| is_known).map(|value| Listed { atoms, value }));
    });
    rows
}
