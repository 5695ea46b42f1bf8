//! The columns that identify a row.

use cif::{Column, Kind, Value, item_of};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Key {
    /// A label, id, symmetry code or atom type, however like a number it looks: `007` is not `7`.
    Name,
    /// A Miller index is a number, however it is written.
    Index,
}

impl Key {
    pub fn of(column: &Column) -> Option<Key> {
        let name = String::from_utf8_lossy(&item_of(column.name_bytes())).into_owned();
        if ["index_h", "index_k", "index_l"].iter().any(|ending| name.ends_with(ending)) {
            return Some(Key::Index);
        }
        let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('_');
        let ends_as_key = ["_label", "_id", "_site_symmetry", "_atom_type_symbol"]
            .iter()
            .any(|ending| unnumbered.ends_with(ending));
        let holds_key = ["_atom_site_label_", "_site_symmetry_", "_index_m"]
            .iter()
            .any(|part| name.contains(part));
        let is_count = name.ends_with("_order") || name.ends_with("_multiplicity");
        (ends_as_key || holds_key && !is_count).then_some(Key::Name)
    }

    /// Appends bytes that are equal exactly for equal keys.
    #[inline]
    pub fn encode(self, value: &Value, encoded: &mut Vec<u8>) {
        let text = value.text();
        let index = (self == Key::Index && value.kind() == Kind::Bare)
            .then(|| whole_number(&text))
            .flatten();
        match index {
            Some(number) => {
                encoded.push(1);
                encoded.extend_from_slice(&number.to_le_bytes());
            }
            None => {
                encoded.push(if value.is_placeholder() {
                    2
                } else if value.kind() == Kind::List {
                    3
                } else {
                    4
                });
                encoded.extend_from_slice(&text);
                encoded.push(0);
            }
        }
    }

    #[inline]
    pub fn is_same(self, [expected, actual]: [&Value; 2]) -> bool {
        let encoded = |value| {
            let mut bytes = Vec::new();
            self.encode(value, &mut bytes);
            bytes
        };
        expected.is_written_as(actual) || encoded(expected) == encoded(actual)
    }
}

fn whole_number(text: &[u8]) -> Option<i64> {
    str::from_utf8(text.strip_suffix(b".0").unwrap_or(text)).ok()?.parse().ok()
}
