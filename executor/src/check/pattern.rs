//! Patterns with `*` and `?`. Nothing else in them is special, since real names hold brackets.

use cif::{Aliases, Block, fold_name, is_category};
use regex::bytes::Regex;
use std::collections::BTreeSet;

pub fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?'])
}

/// `None` if it is too long to be compiled.
pub fn of_values(pattern: &str) -> Option<Regex> {
    whole(&escaped(pattern))
}

/// For names that have been folded.
pub fn of_names(pattern: &str) -> Option<Regex> {
    of_values(&folded(pattern))
}

/// For names as [`Aliases::dotted`] gives them, however the pattern spells its own. It also covers
/// whatever it fits in the `originals`, which may have quite another name now.
pub fn of_dotted_names(pattern: &str, aliases: &Aliases, originals: &[&[Block]]) -> Option<Regex> {
    let with_rivals = |name: &[u8]| format!("{}(/.*)?", escaped(&aliases.dotted(name)));
    if !is_pattern(pattern) {
        return whole(&with_rivals(pattern.as_bytes()));
    }
    let respelt = folded(pattern).replace('/', "_over_").replace('%', "percent");
    let loose = |part: &str| escaped(&part.replace('.', "_")).replace('_', "[_.]");
    let expression = match respelt.split_once('.') {
        // Its dot keeps `_atom_site.*` from covering `_atom_site_aniso.label`.
        Some((category, rest)) if is_category(category) => format!(r"{category}\.{}", loose(rest)),
        Some(_) | None => loose(&respelt),
    };
    let (dotted, as_written) = (whole(&expression)?, of_names(pattern)?);
    let columns =
        originals.iter().copied().flatten().flat_map(Block::with_frames).flat_map(Block::columns);
    let is_renamed = |name: &&[u8]| {
        as_written.is_match(&fold_name(name)) && !dotted.is_match(aliases.dotted(name).as_bytes())
    };
    let renamed: BTreeSet<_> =
        columns.map(|column| column.name_bytes()).filter(is_renamed).map(with_rivals).collect();
    if renamed.is_empty() {
        return Some(dotted);
    }
    whole(&format!("({expression}|{})", Vec::from_iter(renamed).join("|")))
}

fn folded(pattern: &str) -> String {
    String::from_utf8_lossy(&fold_name(pattern.as_bytes())).into_owned()
}

fn escaped(pattern: &str) -> String {
    regex::escape(pattern).replace(r"\*", "(?s-u:.)*").replace(r"\?", ".")
}

fn whole(expression: &str) -> Option<Regex> {
    plan::text::regex(&format!("^{expression}$"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_of_either_spelling_covers_the_same_items() {
        let aliases = Aliases::default();
        let covers = |pattern, name: &str| {
            of_dotted_names(pattern, &aliases, &[])
                .unwrap()
                .is_match(aliases.dotted(name.as_bytes()).as_bytes())
        };
        assert!(covers("_cell.*", "_cell_length_a") && covers("_cell_length_?", "_cell.length_a"));
        assert!(
            covers("_shelx.*", "_shelx_res_file") && covers("_geom_angle", "_geom_angle.value")
        );
        assert!(
            covers("_atom_site_*", "_atom_site_aniso_label")
                && !covers("_atom_site.*", "_atom_site_aniso_label")
        );
    }
}
