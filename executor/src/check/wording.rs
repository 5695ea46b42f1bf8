//! How messages show the values of a CIF.

use cif::{Column, Kind, Value};
use plan::text::{count, short};

pub fn shown(value: &Value) -> String {
    let text = value.text();
    let text = String::from_utf8_lossy(&text[..text.len().min(1000)]);
    let text = short(text.trim());
    match value.kind() {
        Kind::Bare | Kind::List => text.into_owned(),
        Kind::Quoted | Kind::TextField => format!("'{text}'"),
    }
}

/// Its one value, or how many it has.
pub fn summary(column: &Column) -> String {
    if column.rows() == 1 { shown(&column.value(0)) } else { count(column.rows(), "row") }
}
