//! Operators, symmetry codes, and the direction in which a bond, an angle or a torsion is listed.

use super::items::{Cell, Item};
use cif::Column;
use crystal::{Operator, Symmetry};
use foldhash::HashSet;

const OPERATOR: &str = "_space_group_symop.operation_xyz";
const OPERATOR_ID: &str = "_space_group_symop.id";
/// Ends the name of a column of our own, for [`Directions::Both`].
const LISTED_ROW: &str = "./listed_row";
/// With the number of atoms in a row.
const GEOMETRY: [(&str, usize); 4] =
    [("_geom_bond", 2), ("_geom_contact", 2), ("_geom_angle", 3), ("_geom_torsion", 4)];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Directions {
    /// Each row is turned the same way in any file.
    One,
    /// Each row is there both ways, so that a lookup by its atoms finds it.
    Both,
    /// Operators, codes and rows are left alone.
    AsWritten,
}

impl Directions {
    pub fn for_lookup<'a>(mut names: impl Iterator<Item = &'a String>) -> Self {
        let names_an_atom = |name: &String| name.to_ascii_lowercase().contains("atom_site_label_");
        if names.any(names_an_atom) { Directions::Both } else { Directions::One }
    }
}

/// In a loop that has its rows both ways, the column that says which listed row each one is.
pub fn listed_rows<'a>(fellow: &Column<'a>) -> Option<Column<'a>> {
    fellow.loop_columns().find(is_our_own)
}

pub fn is_our_own(column: &Column) -> bool {
    column.name_bytes().ends_with(LISTED_ROW.as_bytes())
}

pub fn is_about(name: &str) -> bool {
    name == OPERATOR || is_code(name)
}

pub fn is_code(name: &str) -> bool {
    name.starts_with("_geom_") && name.contains("site_symmetry")
}

/// For a value of a name that [`is_about`] symmetry. `None` if it cannot be read.
pub fn respelt(name: &str, text: &[u8], symmetry: &Symmetry) -> Option<String> {
    if name == OPERATOR {
        return Some(Operator::parse(text)?.reduced().to_string());
    }
    symmetry.operator(text).map(code).or_else(|| {
        let code = str::from_utf8(text).ok()?.trim().replace(' ', "_");
        let is_code =
            !code.is_empty() && code.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
        is_code.then(|| if code.contains('_') { code } else { code + "_555" })
    })
}

fn code(operator: Operator) -> String {
    if operator == Operator::IDENTITY { ".".into() } else { operator.to_string() }
}

pub fn normalise(items: &mut Vec<Item>, symmetry: &Symmetry, directions: Directions) {
    if directions == Directions::AsWritten {
        return;
    }
    for Item { name, cells, .. } in items.iter_mut().filter(|item| is_about(&item.name)) {
        for cell in cells {
            if let Some(text) = respelt(name, &cell.text(), symmetry) {
                *cell = Cell::made(text);
            }
        }
    }
    if let Some(operators) = find(items, OPERATOR) {
        let mut order: Vec<_> = (0..items[operators].cells.len()).collect();
        order.sort_by_cached_key(|&row| items[operators].cells[row].text().into_owned());
        for index in fellows(items, operators) {
            items[index].cells = order.iter().map(|&row| items[index].cells[row].clone()).collect();
        }
        // No code refers to them any more.
        items.retain(|item| item.name != OPERATOR_ID);
    }
    for (category, atoms) in GEOMETRY {
        if let Some(table) = Geometry::find(items, category, atoms) {
            if directions == Directions::Both {
                let Item { table, cells, .. } = &items[table.atoms[0][0]];
                let (table, cells) = (*table, (0..cells.len()).map(Cell::made).collect());
                items.push(Item { name: format!("{category}{LISTED_ROW}"), table, cells });
            }
            table.orient(items, directions);
        }
    }
}

fn find(items: &[Item], name: &str) -> Option<usize> {
    items.iter().position(|item| item.name == name)
}

/// The columns of its loop, or the single values of its category.
fn fellows(items: &[Item], anchor: usize) -> Vec<usize> {
    let category = |index: usize| items[index].name.split('.').next();
    let is_fellow = |&index: &usize| {
        items[index].shares_rows_with(&items[anchor])
            && (items[anchor].table.is_some() || category(index) == category(anchor))
    };
    (0..items.len()).filter(is_fellow).collect()
}

/// A table of bonds, angles or torsions.
struct Geometry {
    /// The places of each atom's label and code among the items.
    atoms: Vec<[usize; 2]>,
}

/// The label and the code of each atom of a row.
type Atoms<'a> = Vec<[Cell<'a>; 2]>;

impl Geometry {
    /// Adds the codes that it leaves out.
    fn find(items: &mut Vec<Item>, category: &str, count: usize) -> Option<Self> {
        let labels: Vec<_> = (1..=count)
            .map(|atom| find(items, &format!("{category}.atom_site_label_{atom}")))
            .collect::<Option<_>>()?;
        let (table, rows) = (items[labels[0]].table, items[labels[0]].cells.len());
        let mut atoms = Vec::new();
        for (label, atom) in labels.into_iter().zip(1..) {
            let name = format!("{category}.site_symmetry_{atom}");
            let code = find(items, &name).unwrap_or_else(|| {
                items.push(Item { name, table, cells: vec![Cell::made("."); rows] });
                items.len() - 1
            });
            atoms.push([label, code]);
        }
        atoms
            .iter()
            .flatten()
            .all(|&index| items[index].table == table)
            .then_some(Geometry { atoms })
    }

    fn orient(&self, items: &mut [Item], directions: Directions) {
        let (columns, rows) =
            (fellows(items, self.atoms[0][0]), items[self.atoms[0][0]].cells.len());
        let as_listed = |row: usize| {
            self.atoms
                .iter()
                .map(|atom| atom.map(|index| items[index].cells[row].clone()))
                .collect()
        };
        let ways: Vec<[Atoms; 2]> = (0..rows).map(as_listed).map(both_ways).collect();
        let mut known: HashSet<_> = ways.iter().map(|[listed, _]| key(listed)).collect();
        for (row, [listed, reversed]) in ways.into_iter().enumerate() {
            match directions {
                Directions::One if key(&reversed) < key(&listed) => self.put(items, row, reversed),
                Directions::One | Directions::AsWritten => self.put(items, row, listed),
                Directions::Both => {
                    self.put(items, row, listed);
                    if known.insert(key(&reversed)) {
                        for &index in &columns {
                            let item = &mut items[index];
                            item.cells.push(item.cells[row].clone());
                            // A single row becomes a loop, under a number that no offset has.
                            item.table.get_or_insert(usize::MAX - columns[0]);
                        }
                        self.put(items, items[columns[0]].cells.len() - 1, reversed);
                    }
                }
            }
        }
    }

    fn put<'a>(&self, items: &mut [Item<'a>], row: usize, atoms: Atoms<'a>) {
        for (index, cell) in self.atoms.iter().flatten().zip(atoms.into_iter().flatten()) {
            items[*index].cells[row] = cell;
        }
    }
}

fn key(atoms: &Atoms) -> Vec<Vec<u8>> {
    atoms.iter().flatten().map(|cell| cell.text().into_owned()).collect()
}

fn both_ways(listed: Atoms) -> [Atoms; 2] {
    let reversed = listed.iter().rev().cloned().collect();
    [listed, reversed].map(|atoms| if atoms.len() == 2 { from_listed_site(atoms) } else { atoms })
}

/// The same bond, moved by symmetry so that its first atom is the listed site itself.
fn from_listed_site(mut bond: Atoms) -> Atoms {
    let operator = |atom: usize| match &*bond[atom][1].text() {
        b"." => Some(Operator::IDENTITY),
        written_out => Operator::parse(written_out),
    };
    if let Some((first, second)) = operator(0).zip(operator(1)) {
        (bond[0][1], bond[1][1]) =
            (Cell::made("."), Cell::made(code(first.inverse().after(&second))));
    }
    bond
}
