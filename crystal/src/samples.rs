//! A small structure for unit tests, which keeps every rule.

use crate::Structure;

pub const CHAIN: &str = "data_chain
_cell_length_a 10.000(1) _cell_length_b 10.000(1) _cell_length_c 10.000(1)
_cell_angle_alpha 90 _cell_angle_beta 90 _cell_angle_gamma 90
_cell_volume 1000.0(2) _cell_formula_units_Z 2
_chemical_formula_sum 'C2 H O' _chemical_formula_weight 41.03 _exptl_crystal_density_diffrn 0.136
loop_ _symmetry_equiv_pos_as_xyz x,y,z -x,y+1/2,-z
loop_ _atom_site_label _atom_site_type_symbol _atom_site_fract_x _atom_site_fract_y _atom_site_fract_z
_atom_site_occupancy _atom_site_adp_type _atom_site_U_iso_or_equiv
O1 O 0.2400(2) 0.1000(2) 0.1000(2) 1 Uani 0.0300(5)
C1 C 0.1000(2) 0.1000(2) 0.1000(2) 1 Uiso 0.0250(5)
C2 C 0.1000(2) 0.2500(2) 0.1000(2) 1.0 Uiso 0.0260(5)
H2 H 0.1000 0.2500 0.2100 1 Uiso 0.031
loop_ _atom_site_aniso_label _atom_site_aniso_U_11 _atom_site_aniso_U_22 _atom_site_aniso_U_33
_atom_site_aniso_U_12 _atom_site_aniso_U_13 _atom_site_aniso_U_23
O1 0.0200(9) 0.0300(9) 0.0400(9) 0.0050(7) 0.0010(7) 0.0020(7)
loop_ _geom_bond_atom_site_label_1 _geom_bond_atom_site_label_2 _geom_bond_distance _geom_bond_site_symmetry_2
O1 C1 1.400(3) .
C1 C2 1.500(3) 1_555
loop_ _geom_angle_atom_site_label_1 _geom_angle_atom_site_label_2 _geom_angle_atom_site_label_3 _geom_angle
O1 C1 C2 90.0(2)
";

pub fn with_structure<T>(text: &str, then: impl FnOnce(&Structure) -> T) -> T {
    let document = cif::Document::parse(text.as_bytes()).unwrap();
    then(&crate::read(&document.blocks()[0]).unwrap())
}

/// Makes each replacement, which must apply.
pub fn edited(edits: &[(&str, &str)]) -> String {
    edits.iter().fold(CHAIN.into(), |text: String, (from, to)| {
        assert!(text.contains(from), "{from}");
        text.replace(from, to)
    })
}
