//! The checks that read a CIF as crystal structures.

pub(super) mod compare;
pub(super) mod geometry;
pub(super) mod valid;

use super::evidence::Answer;
use crate::outcome::{Failure, Verdict};
use cif::Block;
use crystal::{Structure, Unreadable};

/// At least one. `owner` is how a message refers to the file.
fn structures<'a>(blocks: &'a [Block<'a>], owner: &str) -> Answer<Vec<Structure<'a>>> {
    let found = crystal::structure_blocks(blocks);
    if found.is_empty() {
        return Err(Failure::new(format!(
            "{owner} has no structure: no block has atom sites or a cell"
        ))
        .into());
    }
    let structures = found.into_iter().map(crystal::read).collect::<Result<_, _>>();
    structures.map_err(|error| match error {
        Unreadable::TooLarge => Verdict::Unanswerable(error.to_string()),
        Unreadable::Contradiction(_) => Failure::new(format!("in {owner}, {error}")).into(),
    })
}

/// Names the block, if there are several.
fn heading(structure: &Structure, all: &[Structure]) -> String {
    if all.len() > 1 { format!("data_{} ", structure.block) } else { String::new() }
}
