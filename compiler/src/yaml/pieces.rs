//! Parses a long list at the end of a file on every core, since a suite is little else.
//!
//! The list is cut before lines that start an entry. Such a line can also lie inside quotes or
//! brackets, but the piece before it then fails to parse. So does one with another piece's alias.

use super::parse::{Tree, too_many_values};
use super::{Node, Value};
use crate::mistake::Mistake;
use plan::limits::{ALIAS_BYTES, YAML_ENTRIES, YAML_NODES};
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub const PIECE_BYTES: usize = 128 << 10;

/// `Err(None)` if the text has to be parsed whole, which also explains any mistake in it.
pub fn parse(text: &str, piece_bytes: usize) -> Result<Node<'_>, Option<Box<Mistake>>> {
    let (key_start, cuts) = cuts(text, piece_bytes).ok_or(None)?;
    let (nodes, copied_bytes) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let add = |total: &AtomicUsize, more| total.fetch_add(more, Relaxed) + more;
    let parse_piece = |range: &[usize]| {
        // With the next dash, its last value ends as it does in the whole text.
        let end = text[range[1]..].find('-').map_or(text.len(), |dash| range[1] + dash + 1);
        let tree = Tree::parse(&text[range[0]..end], range[0]).map_err(|_| None)?;
        if add(&nodes, tree.nodes) > YAML_NODES {
            return Err(Some(too_many_values(tree.root.span)));
        }
        (add(&copied_bytes, tree.copied_bytes) <= ALIAS_BYTES).then_some(tree.root).ok_or(None)
    };
    let mut pieces = cuts.par_windows(2).map(parse_piece).collect::<Result<Vec<_>, _>>()?;

    let mut root = pieces.remove(0);
    let Value::Map(entries) = &mut root.value else { return Err(None) };
    let last = entries.iter_mut().find(|entry| entry.key_span.start as usize == key_start);
    let Some(Node { span, value: Value::List(items) }) = last.map(|entry| &mut entry.node) else {
        return Err(None);
    };
    for piece in pieces {
        let Value::List(more) = piece.value else { return Err(None) };
        items.pop_if(|of_dash| matches!(of_dash.value, Value::Null)).ok_or(None)?;
        items.extend(more);
        (span.end, root.span.end) = (piece.span.end, piece.span.end);
    }
    if items.len() <= YAML_ENTRIES { Ok(root) } else { Err(None) }
}

/// Where the last top-level key starts, and the bounds of two or more pieces.
fn cuts(text: &str, piece_bytes: usize) -> Option<(usize, Vec<usize>)> {
    if text.len() < 2 * piece_bytes {
        return None;
    }
    let is_top_level = |&start: &usize| {
        !matches!(text.as_bytes()[start..], [] | [b' ' | b'#' | b'\n', ..] | [b'-', b' ', ..])
    };
    let key_start = text.rmatch_indices('\n').map(|(end, _)| end + 1).find(is_top_level)?;
    let is_content = |line: &&str| !matches!(line.trim_start().as_bytes(), [] | [b'#', ..]);
    let first = text[key_start..].lines().skip(1).find(is_content)?;
    let (indent, _) = first.split_once("- ").filter(|(indent, _)| indent.trim().is_empty())?;
    let entry_start = format!("\n{indent}- ");

    let (mut cuts, mut last) = (vec![0], key_start);
    while let from = text.ceil_char_boundary(last + piece_bytes)
        && let Some(found) = text[from..].find(&entry_start)
    {
        last = from + found + 1;
        cuts.push(last);
    }
    cuts.push(text.len());
    (cuts.len() > 2).then_some((key_start, cuts))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::Entry;

    /// Without the spans of lists and mappings, which the parser takes from the tokens around them.
    fn shown(node: &Node) -> String {
        let entry = |entry: &Entry| format!("{:?}: {}", entry.key_text(), shown(&entry.node));
        let below = node.items().iter().map(shown).chain(node.entries().iter().map(entry));
        format!("{:?} [{}]", node.text(), below.collect::<Vec<_>>().join(", "))
    }

    #[test]
    fn pieces_give_the_tree_of_the_whole_or_none() {
        const LINES: [&str; 24] = [
            "- a: 1",
            "- é",
            "- b: |",
            "- b: |+",
            "- >-",
            "  c: 2",
            "    text",
            "    - d",
            "  - e",
            "- ",
            "- 'open",
            "- close'",
            "- [f,",
            "  g]",
            "- &x h",
            "- *x",
            "- <<: *top",
            "# note",
            "",
            "-",
            "\n---",
            "\n...",
            "\nk: v",
            "\n - i",
        ];
        let (mut random, mut split) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..5000 {
            let indent = ["", "  "][random.usize(..2)];
            let mut text = format!("x: &top {{y: 1}}\nlist:\n{indent}- first\n");
            for _ in 0..random.usize(2..7) {
                text += &format!("{indent}{}\n", LINES[random.usize(..LINES.len())]);
            }
            if let Ok(root) = parse(&text, random.usize(1..12)) {
                let whole = Tree::parse(&text, 0).ok().map(|tree| shown(&tree.root));
                assert_eq!(Some(shown(&root)), whole, "{text}");
                split += 1;
            }
        }
        assert!(split > 500, "{split}");
    }
}
