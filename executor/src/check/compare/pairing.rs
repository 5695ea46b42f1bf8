//! Pairs the rows of two loops by their key columns, in linear time.

use super::names::Names;
use crate::check::shown;
use cif::{Column, Value, fold_name};
use foldhash::HashMap;

/// Index 0 is the reference's side, and 1 the output's.
pub struct Pairing<'a> {
    keys: Vec<[Column<'a>; 2]>,
    is_loop: bool,
    pub rows: Vec<[usize; 2]>,
    pub missing: Vec<usize>,
    pub extra: Vec<usize>,
}

/// Labels, ids, Miller indices, symmetry codes and atom types.
pub fn is_key(column: &Column) -> bool {
    let name = String::from_utf8_lossy(&fold_name(column.name_bytes())).replace('.', "_");
    let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('_');
    ["_label", "_id", "_site_symmetry"].iter().any(|ending| unnumbered.ends_with(ending))
        || ["_atom_site_label_", "_site_symmetry_", "_index_m"].iter().any(|part| {
            name.contains(part) && !name.ends_with("_order") && !name.ends_with("_multiplicity")
        })
        || ["_index_h", "_index_k", "_index_l", "_atom_type_symbol"]
            .iter()
            .any(|ending| name.ends_with(ending))
}

/// Whole numbers are equal however they are written. `1E2` is a label, not 100.
fn push_key(key: &mut Vec<u8>, value: &Value) {
    let text = value.text();
    let digits = text.strip_suffix(b".0").unwrap_or(&text);
    match str::from_utf8(digits).ok().and_then(|digits| digits.parse::<i64>().ok()) {
        Some(number) => key.extend([1].into_iter().chain(number.to_le_bytes())),
        None => key.extend([2 + u8::from(value.is_placeholder())].iter().chain(&*text).chain(&[0])),
    }
}

pub fn same_key(cells: &[Value; 2]) -> bool {
    let key = |value| {
        let mut key = Vec::new();
        push_key(&mut key, value);
        key
    };
    cells[0].kind() == cells[1].kind() && cells[0].text() == cells[1].text()
        || key(&cells[0]) == key(&cells[1])
}

impl<'a> Pairing<'a> {
    /// Rows with equal keys pair up in their order, and so do those of a loop without keys.
    pub fn new([reference, output]: &[Column<'a>; 2], names: &Names) -> Self {
        let is_loop = reference.rows() != 1 || output.rows() != 1;
        let in_output = |key: Column<'a>| {
            Some([
                key,
                output
                    .block()
                    .column(key.name_bytes())
                    .filter(|other| other.shares_rows_with(output))?,
            ])
        };
        let keys = reference
            .loop_columns()
            .filter(|key| is_loop && is_key(key) && !names.ignores(key))
            .filter_map(in_output)
            .collect();
        let mut pairing =
            Pairing { keys, is_loop, rows: Vec::new(), missing: Vec::new(), extra: Vec::new() };

        // Each key leads to its first free row of the output, and each row to the next with its key.
        let (theirs, ours) =
            (pairing.row_keys(0, reference.rows()), pairing.row_keys(1, output.rows()));
        let mut first: HashMap<&[u8], Option<usize>> =
            HashMap::with_capacity_and_hasher(output.rows(), Default::default());
        let mut next = vec![None; output.rows()];
        for row in (0..output.rows()).rev() {
            next[row] = first.insert(ours.get(row), Some(row)).flatten();
        }
        let mut is_paired = vec![false; output.rows()];
        for row in 0..reference.rows() {
            match first.get_mut(theirs.get(row)).and_then(|free| Some(((*free)?, free))) {
                Some((partner, free)) => {
                    (*free, is_paired[partner]) = (next[partner], true);
                    pairing.rows.push([row, partner]);
                }
                None => pairing.missing.push(row),
            }
        }
        pairing.extra = (0..output.rows()).filter(|&row| !is_paired[row]).collect();
        pairing
    }

    fn row_keys(&self, side: usize, rows: usize) -> RowKeys {
        let mut columns: Vec<_> = self.keys.iter().map(|key| key[side].values()).collect();
        let mut keys = RowKeys { bytes: Vec::new(), bounds: vec![0] };
        for _ in 0..rows {
            columns
                .iter_mut()
                .filter_map(Iterator::next)
                .for_each(|value| push_key(&mut keys.bytes, &value));
            keys.bounds.push(keys.bytes.len());
        }
        keys
    }

    pub fn label(&self, side: usize, row: usize) -> String {
        match &self.keys[..] {
            [] if self.is_loop => format!("row {}", row + 1),
            keys => {
                keys.iter().map(|key| shown(&key[side].value(row))).collect::<Vec<_>>().join(" ")
            }
        }
    }
}

struct RowKeys {
    bytes: Vec<u8>,
    bounds: Vec<usize>,
}

impl RowKeys {
    fn get(&self, row: usize) -> &[u8] {
        &self.bytes[self.bounds[row]..self.bounds[row + 1]]
    }
}
