//! `notation: any`. A CIF is written anew in one notation, and checked as any other is.
//!
//! That has dotted names, uncertainties as `_su` items, sorted operators in one spelling, symmetry
//! codes written out as operators, no trailing blanks and no loops without rows.

mod items;
mod symmetry;
mod uncertainties;
mod write;

use super::pattern::{is_pattern, rival_name};
use cif::{Aliases, Block, Document};
use plan::{CifCheck, Literal, Notation, Question, Test};

pub use symmetry::{Directions, is_about as is_about_symmetry, is_our_own, listed_rows};

/// Each takes 32 bytes while the file is written anew.
const MOST_VALUES: usize = 30_000_000;

#[derive(Debug, thiserror::Error)]
pub enum NotationError {
    #[error("`notation: any` is limited to files of {MOST_VALUES} values")]
    TooLarge,
    #[error("the file cannot be read through its notation ({0}); use `notation: exact`")]
    Unwritable(#[from] cif::Error),
    #[error(
        "`notation: any` writes symmetry codes out, so the pattern `{0}` would fit none; use `row_entry_value`, or `notation: exact`"
    )]
    PatternOfCode(String),
}

/// A file in our notation, beside the blocks that it was made from.
pub struct Unified<'u> {
    pub document: &'u Document<'u>,
    pub originals: &'u [Block<'u>],
    directions: Directions,
    aliases: &'u Aliases,
}

pub fn with_unified<T>(
    originals: &[Block],
    aliases: &Aliases,
    directions: Directions,
    then: impl FnOnce(&Unified) -> T,
) -> Result<T, NotationError> {
    let columns = originals.iter().flat_map(Block::with_frames).flat_map(Block::columns);
    if columns.map(|column| column.rows()).sum::<usize>() > MOST_VALUES {
        return Err(NotationError::TooLarge);
    }
    let mut writer = write::Writer::new(originals.first().is_some_and(Block::is_cif2));
    for block in originals {
        for (index, container) in block.with_frames().enumerate() {
            let mut items = items::of(container, aliases);
            uncertainties::split(&mut items);
            symmetry::normalise(&mut items, &crystal::read_symmetry(container), directions);
            writer.container(&container.name(), index > 0, &items);
        }
    }
    let bytes = writer.finish();
    Ok(then(&Unified { document: &Document::parse(&bytes)?, originals, directions, aliases }))
}

/// `check` has the names that [`Unified::check`] gives.
pub fn refuse_patterns_of_codes(check: &CifCheck) -> Result<(), NotationError> {
    let is_of_code = |(name, pattern): &&(String, String)| {
        check.notation != Notation::Exact
            && symmetry::is_code(name)
            && !pattern.contains([',', 'x', 'y', 'z', '/', '+', '-'])
            && pattern.contains(|c: char| c.is_ascii_digit() || c == '_')
    };
    let found = check.lookup_patterns.iter().find(is_of_code);
    found.map_or(Ok(()), |(_, pattern)| Err(NotationError::PatternOfCode(pattern.clone())))
}

impl Unified<'_> {
    /// What a name is called here. Where the file has two spellings with different values, it
    /// still means its own.
    pub fn name(&self, written: &str) -> String {
        let dotted = self.aliases.dotted(written.as_bytes());
        let rival = rival_name(&dotted, written.as_bytes());
        if self.document.blocks().iter().any(|block| block.column(&rival).is_some()) {
            rival
        } else {
            dotted
        }
    }

    /// What an operator or a symmetry code is written as here. Any other value stays as it is.
    pub fn literal(&self, name: &str, written: &Literal) -> Literal {
        let mut blocks = self.document.blocks().iter().zip(self.originals);
        let respelt = blocks
            .find(|(block, _)| block.column(name).is_some())
            .filter(|_| symmetry::is_about(name) && self.directions != Directions::AsWritten)
            .and_then(|(_, original)| {
                symmetry::respelt(name, written.text.as_bytes(), &crystal::read_symmetry(original))
            });
        respelt.map_or_else(|| written.clone(), |text| Literal { text, quoted: true })
    }

    pub fn lookup(&self, written: &[(String, Literal)]) -> Vec<(String, Literal)> {
        let condition = |(name, value): &(String, Literal)| {
            let name = self.name(name);
            let value = self.literal(&name, value);
            (name, value)
        };
        written.iter().map(condition).collect()
    }

    pub fn check(&self, written: &CifCheck) -> CifCheck {
        let stays = written.question == Question::Missing && is_pattern(&written.name);
        let name = if stays { written.name.clone() } else { self.name(&written.name) };
        let mut question = written.question.clone();
        if let Question::Values(_, Test::Match(value) | Test::NonMatch(value)) = &mut question {
            *value = self.literal(&name, value);
        }
        let patterns =
            written.lookup_patterns.iter().map(|(key, pattern)| (self.name(key), pattern.clone()));
        CifCheck {
            name,
            lookup: self.lookup(&written.lookup),
            lookup_patterns: patterns.collect(),
            question,
            ..written.clone()
        }
    }
}

#[cfg(test)]
mod tests;
