//! Equality of data, block and frame names, and which spellings name one item.

use crate::renames::{self, Renames};
use caseless::Caseless;
use std::borrow::Cow;
use std::sync::LazyLock;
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

/// What the old and the dotted spelling of a data name have in common.
pub fn item_of(name: &[u8]) -> Vec<u8> {
    static RENAMED: LazyLock<Renames> = LazyLock::new(|| Renames::parse(renames::RENAMED));
    let mut item = Vec::with_capacity(name.len());
    for &byte in name {
        match byte {
            b'.' => item.push(b'_'),
            b'/' => item.extend_from_slice(b"_over_"),
            b'%' => item.extend_from_slice(b"percent"),
            _ => item.push(byte.to_ascii_lowercase()),
        }
    }
    if !item.is_ascii() {
        item = fold_name(&item).into_owned();
    }
    if item.ends_with(b"_esd") {
        item.splice(item.len() - 3.., *b"su");
    }
    RENAMED.apply(item)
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
