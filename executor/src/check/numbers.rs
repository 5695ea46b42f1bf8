//! Exact arithmetic on the values of a CIF.

use cif::{BigDecimal, Column, Number, Value};

/// A number from a plan, or the text of one in a file.
pub fn decimal(text: &str) -> Option<BigDecimal> {
    Number::parse(text.as_bytes())?.exact()
}

/// The column that holds the uncertainties of this one, as QCrBox's unified form has it.
pub fn su_column<'a>(column: &Column<'a>) -> Option<Column<'a>> {
    let named = |ending: &[u8]| column.block().column([column.name_bytes(), ending].concat());
    named(b"_su").or_else(|| named(b"_esd")).filter(|su| su.shares_rows_with(column))
}

/// From the number's brackets, or else from the value of its `_su` item.
pub fn uncertainty(number: &Number, su_item: Option<&Value>) -> Option<BigDecimal> {
    number
        .uncertainty()
        .or_else(|| su_item?.number()?.exact())
        .filter(|su| *su >= BigDecimal::default())
}

/// Rounded, so it can decide no verdict that is close.
pub fn approximate(text: &[u8]) -> Option<f64> {
    let digits = text.split(|&byte| byte == b'(').next()?;
    str::from_utf8(digits).ok()?.parse().ok().filter(|number: &f64| number.is_finite())
}
