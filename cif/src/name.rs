//! Equality of data, block and frame names, and which spellings name one item.

use caseless::Caseless;
use std::borrow::Cow;
use unicode_normalization::UnicodeNormalization;

/// The spelling that all names equal to this one share.
pub fn fold_name(name: &[u8]) -> Cow<'_, [u8]> {
    if !name.is_ascii()
        && let Ok(text) = str::from_utf8(name)
    {
        return text.nfd().default_case_fold().nfc().collect::<String>().into_bytes().into();
    }
    if name.iter().any(u8::is_ascii_uppercase) {
        name.to_ascii_lowercase().into()
    } else {
        name.into()
    }
}

/// Old names whose dotted successor differs by more than the dot, and that successor.
const RENAMED: [(&str, &str); 12] = [
    ("_symmetry_space_group_name_h-m", "_space_group_name_h-m_alt"),
    ("_symmetry_space_group_name_hall", "_space_group_name_hall"),
    ("_symmetry_int_tables_number", "_space_group_it_number"),
    ("_symmetry_equiv_pos_as_xyz", "_space_group_symop_operation_xyz"),
    ("_symmetry_equiv_pos_site_id", "_space_group_symop_id"),
    ("_atom_site_thermal_displace_type", "_atom_site_adp_type"),
    ("_atom_site_symmetry_multiplicity", "_atom_site_site_symmetry_multiplicity"),
    ("_diffrn_radiation_wavelength", "_diffrn_radiation_wavelength_value"),
    ("_refine_ls_r_factor_obs", "_refine_ls_r_factor_gt"),
    ("_refine_ls_shift_over_esd_max", "_refine_ls_shift_over_su_max"),
    ("_refine_ls_shift_over_esd_mean", "_refine_ls_shift_over_su_mean"),
    ("_reflns_number_observed", "_reflns_number_gt"),
];

/// What the old and the dotted spelling of a data name have in common.
pub fn item_of(name: &[u8]) -> Vec<u8> {
    let mut item = Vec::with_capacity(name.len());
    for &byte in fold_name(name).iter() {
        match byte {
            b'.' => item.push(b'_'),
            b'/' => item.extend_from_slice(b"_over_"),
            b'%' => item.extend_from_slice(b"percent"),
            _ => item.push(byte),
        }
    }
    if item.ends_with(b"_esd") {
        item.splice(item.len() - 3.., *b"su");
    }
    RENAMED
        .iter()
        .find(|(old, _)| old.as_bytes() == item)
        .map_or(item, |(_, new)| new.as_bytes().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_and_dotted_spellings_name_one_item() {
        let same = |one: &str, other: &str| item_of(one.as_bytes()) == item_of(other.as_bytes());
        assert!(
            same("_cell_length_a", "_Cell.length_A")
                && same("_refine_ls_shift/su_max", "_refine_ls.shift_over_su_max")
        );
        assert!(same("_symmetry_equiv_pos_as_xyz", "_space_group_symop.operation_xyz"));
        assert!(
            !same("_cell_length_a", "_cell.length_b")
                && !same("_cell_length_a", "_cell.length_a_su")
        );
    }
}
