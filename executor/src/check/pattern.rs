//! Patterns with `*` and `?`. Nothing else in them is special, since real names hold brackets.

use cif::{Aliases, Block, fold_name, is_category, item_of};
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
    if !is_pattern(pattern) {
        return whole(&with_rivals(&aliases.dotted(pattern.as_bytes())));
    }
    let respelt = folded(pattern).replace('/', "_over_").replace('%', "percent");
    let loose = |part: &str| escaped(&part.replace('.', "_")).replace('_', "[_.]");
    let expression = match respelt.split_once('.') {
        // Its dot keeps `_atom_site.*` from covering `_atom_site_aniso.label`.
        Some((category, rest)) if is_category(category) => format!(r"{category}\.{}", loose(rest)),
        Some(_) | None => loose(&respelt),
    };
    let dotted = whole(&expression)?;
    if containers(originals).next().is_none() {
        return Some(dotted);
    }
    let as_written = of_names(pattern)?;
    let is_renamed = |name: &&[u8]| {
        as_written.is_match(&fold_name(name)) && !dotted.is_match(aliases.dotted(name).as_bytes())
    };
    let names = containers(originals).flat_map(Block::columns).map(|column| column.name_bytes());
    let renamed: BTreeSet<_> = names.filter(is_renamed).map(fold_name).collect();
    if renamed.is_empty() {
        return Some(dotted);
    }
    let others: Vec<_> = renamed.iter().map(|name| only(name, aliases, originals)).collect();
    whole(&format!("({expression}|{})", others.join("|")))
}

/// The same for `ignore`, where a name must not cover more than it says.
pub fn of_ignored_names(pattern: &str, aliases: &Aliases, originals: &[&[Block]]) -> Option<Regex> {
    if is_pattern(pattern) {
        of_dotted_names(pattern, aliases, originals)
    } else {
        whole(&only(pattern.as_bytes(), aliases, originals))
    }
}

/// A retired item stands for its successor, unless a file has both.
fn only(name: &[u8], aliases: &Aliases, originals: &[&[Block]]) -> String {
    let dotted = aliases.dotted(name);
    let has =
        |block: &Block, name: &[u8]| block.spellings_of(name).any(|column| !column.is_unknown());
    let is_retired = item_of(name) != item_of(dotted.as_bytes());
    if is_retired
        && containers(originals).any(|block| has(block, name) && has(block, dotted.as_bytes()))
    {
        let written = containers(originals).flat_map(|block| block.spellings_of(name));
        let rivals: BTreeSet<_> =
            written.map(|column| escaped(&rival_name(&dotted, column.name_bytes()))).collect();
        return format!("({})", Vec::from_iter(rivals).join("|"));
    }
    with_rivals(&dotted)
}

fn with_rivals(dotted: &str) -> String {
    format!("{}(/.*)?", escaped(dotted))
}

fn containers<'a>(files: &[&'a [Block<'a>]]) -> impl Iterator<Item = &'a Block<'a>> {
    files.iter().copied().flatten().flat_map(Block::with_frames)
}

/// What `notation: any` calls a second spelling of an item, whose values differ from those of the first.
pub fn rival_name(dotted: &str, written: &[u8]) -> String {
    format!("{dotted}/{}", String::from_utf8_lossy(&fold_name(written)))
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
