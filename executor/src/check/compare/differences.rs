//! What a comparison has found so far, and how grave each kind of finding is.

use crate::check::ranking::{Gravity, Rank, Ranking};
use crate::outcome::{Difference, DifferenceKind};
use cif::{Aliases, Column, item_of};

/// A name with one of these words says who made a file, when and with what.
const BOOKKEEPING_WORDS: [&str; 12] = [
    "audit",
    "author",
    "checksum",
    "citation",
    "cod",
    "computing",
    "database",
    "date",
    "journal",
    "publ",
    "software",
    "version",
];

pub struct Found {
    pub ranking: Ranking,
    /// Pairs of values.
    pub compared: usize,
    /// The differences in which only the spelling of a name differs.
    pub respelt: usize,
}

impl Found {
    pub fn new(ranking: Ranking) -> Self {
        Found { ranking, compared: 0, respelt: 0 }
    }

    pub fn empty(&self) -> Self {
        Found::new(self.ranking.empty())
    }

    /// A whole name, or a row, that only one of the files has.
    pub fn one_sided(
        &mut self,
        kind: DifferenceKind,
        column: &Column,
        is_trivial: bool,
        offset: usize,
        word: impl FnOnce() -> Difference,
    ) {
        let gravity = match kind {
            _ if is_trivial => Gravity::Bookkeeping,
            DifferenceKind::Lost | DifferenceKind::Changed => Gravity::LostValue,
            DifferenceKind::Added => Gravity::AddedValue,
        };
        self.ranking.add(Rank { kind, gravity, size: 0.0, offset }, column.name_bytes(), word);
    }

    pub fn absorb(&mut self, other: Found) {
        self.compared += other.compared;
        self.respelt += other.respelt;
        self.ranking.absorb(other.ranking);
    }
}

pub fn is_bookkeeping(column: &Column) -> bool {
    let name = item_of(column.name_bytes());
    name.split(|&byte| byte == b'_')
        .any(|word| BOOKKEEPING_WORDS.iter().any(|known| known.as_bytes() == word))
}

/// Of a name in either notation. One that the core dictionary lacks goes by its first word.
pub fn category(name: &[u8]) -> String {
    let dotted = if name.contains(&b'.') {
        String::from_utf8_lossy(name).to_lowercase()
    } else {
        Aliases::default().dotted(name)
    };
    let end = dotted.find('.').or_else(|| dotted.match_indices('_').nth(1).map(|(end, _)| end));
    dotted[..end.unwrap_or(dotted.len())].into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn old_and_dotted_names_share_a_category() {
        let names = [
            "_atom_site_aniso_U_11",
            "_Atom_Site_Aniso.u_11",
            "_cell_length_a",
            "_olex2_own_thing",
            "_x",
        ];
        let categories = names.map(|name| super::category(name.as_bytes()));
        assert_eq!(categories, ["_atom_site_aniso", "_atom_site_aniso", "_cell", "_olex2", "_x"]);
    }
}
