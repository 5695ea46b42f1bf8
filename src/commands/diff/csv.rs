//! Tables for a spreadsheet.

use anyhow::Result;
use executor::outcome::{Difference, DifferenceKind};
use std::borrow::Cow;

pub const DIFFERENCE_COLUMNS: [&str; 6] = ["kind", "name", "row", "old", "new", "in_su"];

pub fn cells(difference: &Difference) -> [String; 6] {
    let Difference { kind, name, row, expected, actual, in_su, .. } = difference;
    let in_su = in_su.map(|times| format!("{times:.2}")).unwrap_or_default();
    [kind.map_or("", DifferenceKind::word), name, row, expected, actual, &in_su].map(String::from)
}

pub fn print<Row: AsRef<[String]>>(head: &[&str], rows: impl Iterator<Item = Row>) -> Result<()> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(head)?;
    for row in rows {
        writer.write_record(row.as_ref().iter().map(|cell| inert(cell).into_owned()))?;
    }
    crate::console::data(&String::from_utf8(writer.into_inner()?)?)
}

/// A spreadsheet would run a cell that starts like a formula.
fn inert(cell: &str) -> Cow<'_, str> {
    let cell = plan::text::printable(cell);
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@'])
        && cif::Number::parse_plain(&cell).is_none();
    if is_formula { format!("'{cell}").into() } else { cell }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_plain_number_may_start_like_a_formula() {
        let cells = ["=1+1", "-0.5", "-x,y,z", "-0.5(2)", "a\t=1"].map(super::inert);
        assert_eq!(cells, ["'=1+1", "-0.5", "'-x,y,z", "'-0.5(2)", "a\\t=1"]);
    }
}
