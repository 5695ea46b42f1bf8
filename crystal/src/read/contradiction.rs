//! Finds a part of a structure that a block gives twice, under an old and a dotted name, with
//! different values. Reading either would pass over the other.

use crate::operator::Operator;
use cif::{Block, Column, Value};
use foldhash::HashSet;

const OPERATOR: &str = "_space_group_symop_operation_xyz";
/// What the items that we read start with. The group's symbol and the symmetry codes are left out,
/// since each can be written in several ways.
const READ: [&str; 21] = [
    "_cell_length_",
    "_cell_angle_",
    "_cell_volume",
    "_space_group_it_number",
    OPERATOR,
    "_atom_site_label",
    "_atom_site_type_symbol",
    "_atom_site_fract_",
    "_atom_site_occupancy",
    "_atom_site_u_iso_or_equiv",
    "_atom_site_b_iso_or_equiv",
    "_atom_site_aniso_",
    "_geom_bond_atom_site_label_",
    "_geom_bond_distance",
    "_geom_angle_atom_site_label_",
    "_geom_angle_value",
    "_exptl_crystal_density_diffrn",
    "_cell_formula_units_z",
    "_chemical_formula_weight",
    "_chemical_formula_sum",
    "_atom_site_disorder_group",
];

/// The two names.
pub fn find(block: &Block) -> Option<[String; 2]> {
    let (_, columns) = block.spelt_twice().find(|(item, columns)| {
        READ.iter().any(|start| item.starts_with(start.as_bytes()))
            && !columns.iter().any(Column::is_unknown)
            && !agree(item, columns)
    })?;
    Some(columns.map(|column| column.name().into()))
}

fn agree(item: &[u8], [one, other]: &[Column; 2]) -> bool {
    if item == OPERATOR.as_bytes() {
        let group = |column: &Column| -> HashSet<_> {
            column.values().map(|value| Some(Operator::parse(&value.text())?.reduced())).collect()
        };
        return group(one) == group(other);
    }
    let is_same = |(one, other): (Value, Value)| match one.number().zip(other.number()) {
        Some((one, other)) => one == other,
        None => one.text().trim_ascii() == other.text().trim_ascii(),
    };
    one.rows() == other.rows() && one.values().zip(other.values()).all(is_same)
}

#[cfg(test)]
mod tests {
    use crate::samples::CHAIN;

    #[test]
    fn a_second_spelling_must_say_the_same() {
        for (added, is_contradiction) in [
            ("_cell.length_a 10.0 _cell.length_b ?", false),
            ("_cell.length_a 9.9", true),
            ("_cell.formula_units_Z 99", true),
            ("loop_ _space_group_symop.operation_xyz -X,Y-1/2,-Z X,Y,Z", false),
            ("loop_ _space_group_symop.operation_xyz x,y,z -x,-y,-z", true),
            ("loop_ _atom_site.label O1 C1", true),
            ("_audit_creation_method a _audit.creation_method b", false),
        ] {
            let text = format!("{CHAIN}{added}");
            let document = cif::Document::parse(text.as_bytes()).unwrap();
            assert_eq!(super::find(&document.blocks()[0]).is_some(), is_contradiction, "{added}");
        }
    }
}
