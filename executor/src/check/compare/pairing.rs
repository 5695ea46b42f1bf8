//! Pairs the rows of two loops by their key columns, in linear time.

use super::names::Names;
use crate::check::shown;
use cif::{Column, Value, fold_name};
use foldhash::HashMap;

/// Index 0 is the reference's side, and 1 the output's.
pub struct Pairing<'a> {
    keys: Vec<[Column<'a>; 2]>,
    is_loop: bool,
    /// A key of the reference's loop that the output's lacks, so that rows cannot be told apart.
    pub lost_key: Option<Column<'a>>,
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
        || name.ends_with("_atom_type_symbol")
        || is_index(column)
}

/// A Miller index is a number, however it is written. Every other key is a name, also `007`.
pub fn is_index(column: &Column) -> bool {
    let name = fold_name(column.name_bytes());
    [b"index_h", b"index_k", b"index_l"].iter().any(|ending| name.ends_with(*ending))
}

fn push_key(key: &mut Vec<u8>, value: &Value, is_index: bool) {
    let text = value.text();
    let digits = text.strip_suffix(b".0").unwrap_or(&text);
    match str::from_utf8(digits)
        .ok()
        .filter(|_| is_index)
        .and_then(|digits| digits.parse::<i64>().ok())
    {
        Some(number) => key.extend([1].into_iter().chain(number.to_le_bytes())),
        None => key.extend([2 + u8::from(value.is_placeholder())].iter().chain(&*text).chain(&[0])),
    }
}

pub fn same_key(cells: &[Value; 2], is_index: bool) -> bool {
    let key = |value| {
        let mut key = Vec::new();
        push_key(&mut key, value, is_index);
        key
    };
    cells[0].kind() == cells[1].kind() && cells[0].text() == cells[1].text()
        || key(&cells[0]) == key(&cells[1])
}

impl<'a> Pairing<'a> {
    /// Rows with equal keys pair up in their order, and so do those of a loop without keys.
    pub fn new([reference, output]: &[Column<'a>; 2], names: &Names) -> Self {
        let is_loop = [reference, output]
            .iter()
            .any(|side| side.rows() != 1 || side.loop_columns().nth(1).is_some());
        let in_output = |key: Column<'a>| {
            Some([
                key,
                output
                    .block()
                    .column(key.name_bytes())
                    .filter(|other| other.shares_rows_with(output))?,
            ])
        };
        let wanted =
            || reference.loop_columns().filter(|key| is_loop && is_key(key) && !names.ignores(key));
        let keys = wanted().filter_map(in_output).collect();
        // A key that is absent altogether is reported as such, if it is among the entries.
        let is_reported =
            |key: &Column| names.selects(key) && output.block().column(key.name_bytes()).is_none();
        let lost_key = wanted().find(|key| in_output(*key).is_none() && !is_reported(key));
        let mut pairing = Pairing {
            keys,
            lost_key,
            is_loop,
            rows: Vec::new(),
            missing: Vec::new(),
            extra: Vec::new(),
        };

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
        let mut columns: Vec<_> =
            self.keys.iter().map(|key| (key[side].values(), is_index(&key[side]))).collect();
        let mut keys = RowKeys { bytes: Vec::new(), bounds: vec![0] };
        for _ in 0..rows {
            for (values, is_index) in &mut columns {
                values.next().inspect(|value| push_key(&mut keys.bytes, value, *is_index));
            }
            keys.bounds.push(keys.bytes.len());
        }
        keys
    }

    pub fn label(&self, side: usize, row: usize) -> String {
        match &self.keys[..] {
            [] if self.is_loop && self.rows.len() + self.missing.len() + self.extra.len() > 1 => {
                format!("row {}", row + 1)
            }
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
