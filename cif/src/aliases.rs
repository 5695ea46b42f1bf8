//! Gives all spellings of an item one dotted name.

use crate::document::{Block, Document};
use crate::name::item_of;
use crate::renames::{REPLACED, Renames};
use std::sync::LazyLock;

/// An old name does not show where its category ends. Any other category keeps its underscore.
const CATEGORIES: &str = "_atom_site _atom_site_aniso _atom_sites _atom_sites_cartn_transform \
    _atom_sites_fract_transform _atom_type _atom_type_scat _audit _audit_author _audit_conform \
    _audit_contact_author _cell _cell_measurement _cell_measurement_refln _chemical \
    _chemical_conn_atom _chemical_conn_bond _chemical_formula _citation _citation_author \
    _computing _database _database_code _diffrn _diffrn_attenuator _diffrn_detector \
    _diffrn_measurement _diffrn_orient_matrix _diffrn_orient_refln _diffrn_radiation \
    _diffrn_radiation_wavelength _diffrn_refln _diffrn_reflns _diffrn_reflns_class \
    _diffrn_scale_group _diffrn_source _diffrn_standard_refln _diffrn_standards _exptl \
    _exptl_absorpt _exptl_crystal _exptl_crystal_appearance _exptl_crystal_face _geom _geom_angle \
    _geom_bond _geom_contact _geom_hbond _geom_torsion _journal _journal_date _publ _publ_author \
    _publ_contact_author _publ_section _refine _refine_diff _refine_ls _refine_ls_class _refln \
    _reflns _reflns_class _reflns_scale _reflns_shell _space_group _space_group_symop _twin \
    _twin_individual";

/// Our own, and those of a dictionary.
#[derive(Debug, Default, Clone)]
pub struct Aliases(Renames);

impl Aliases {
    /// From what [`Aliases::table_of`] gave.
    pub fn new(table: &str) -> Self {
        Aliases(Renames::parse(table))
    }

    /// The irregular aliases and the replacements of a DDLm dictionary. `None` if it defines nothing.
    pub fn table_of(dictionary: &Document) -> Option<String> {
        let items = |frame: &Block, name| -> Vec<String> {
            let values = frame.column(name).into_iter().flat_map(|column| column.values());
            let known = values.filter(|value| !value.is_placeholder());
            known
                .map(|value| String::from_utf8_lossy(&item_of(value.text().trim_ascii())).into())
                .collect()
        };
        let mut table = None;
        for frame in dictionary.blocks().iter().flat_map(Block::frames) {
            let Some(defined) = items(frame, "_definition.id").pop() else { continue };
            let present = match &items(frame, "_definition_replaced.by")[..] {
                [only] => only.clone(),
                _ => defined.clone(),
            };
            let older = items(frame, "_alias.definition_id").into_iter().chain([defined]);
            let lines = older.filter(|old| *old != present).map(|old| format!("{old} {present}\n"));
            table.get_or_insert_with(String::new).extend(lines);
        }
        table
    }

    /// In lower case.
    pub fn dotted(&self, name: &[u8]) -> String {
        static SUCCESSORS: LazyLock<Renames> = LazyLock::new(|| Renames::parse(REPLACED));
        let item = SUCCESSORS.apply(self.0.apply(item_of(name)));
        let mut item = String::from_utf8_lossy(&item).into_owned();
        let mut ends = item.rmatch_indices('_').map(|(end, _)| end);
        // `_x_su` is the uncertainty of `_x`, and no item of a category of that name.
        if let Some(end) = ends.find(|&end| &item[end..] != "_su" && is_category(&item[..end])) {
            item.replace_range(end..=end, ".");
        }
        item
    }
}

/// Whether [`Aliases::dotted`] puts a dot after this.
pub fn is_category(name: &str) -> bool {
    static KNOWN: LazyLock<foldhash::HashSet<&str>> =
        LazyLock::new(|| CATEGORIES.split_whitespace().collect());
    KNOWN.contains(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gets_one_name() {
        for (name, dotted) in [
            ("_Atom_site_aniso_U_11", "_atom_site_aniso.u_11"),
            ("_geom_angle_esd", "_geom_angle.value_su"),
            ("_cell_measurement_temp", "_diffrn.ambient_temperature"),
            ("_exptl_crystal_colour_primary", "_exptl_crystal_appearance.hue"),
            ("_refln_sint/lambda", "_refln.sin_theta_over_lambda"),
            ("_atom_sites_Cartn_tran_matrix_12", "_atom_sites_cartn_transform.mat_12"),
            ("_shelx.res_file", "_shelx_res_file"),
        ] {
            assert_eq!(Aliases::default().dotted(name.as_bytes()), dotted);
        }
    }

    #[test]
    fn a_dictionary_adds_its_aliases() {
        let text = b"data_d save_a _definition.id '_pd.new' loop_ _alias.definition_id '_pd_new' '_pd_old' save_";
        let table = Aliases::table_of(&Document::parse(text).unwrap()).unwrap();
        assert_eq!(Aliases::new(&table).dotted(b"_pd_old_su"), "_pd_new_su");
        assert_eq!(Aliases::table_of(&Document::parse(b"data_x _a 1").unwrap()), None);
    }
}
