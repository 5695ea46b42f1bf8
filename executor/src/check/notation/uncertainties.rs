//! Moves uncertainties from brackets to `_su` items. A value without one has 0 there, and a column
//! without any has no such item.

use super::items::{Cell, Item};
use cif::{BigDecimal, Number};
use foldhash::HashMap;

pub fn split(items: &mut Vec<Item>) {
    let places: HashMap<_, _> = items.iter().map(|item| item.name.clone()).zip(0..).collect();
    let mut is_dropped = vec![false; items.len()];
    for index in 0..items.len() {
        let name = format!("{}_su", items[index].name);
        let beside = places.get(&name).copied();
        // One in another loop belongs to no value.
        if beside.is_some_and(|place: usize| !items[place].shares_rows_with(&items[index])) {
            continue;
        }
        let mut uncertainties = match beside {
            Some(place) => std::mem::take(&mut items[place].cells),
            None if items[index].cells.iter().any(|cell| brackets(cell).is_some()) => {
                vec![Cell::made(0); items[index].cells.len()]
            }
            None => continue,
        };
        items[index]
            .cells
            .iter_mut()
            .zip(&mut uncertainties)
            .for_each(|(value, su)| move_brackets(value, su));
        let has_any = uncertainties.iter().any(|su| !is_zero(su));
        match beside {
            Some(place) => (items[place].cells, is_dropped[place]) = (uncertainties, !has_any),
            None if has_any => {
                items.push(Item { name, table: items[index].table, cells: uncertainties })
            }
            None => {}
        }
    }
    let mut is_dropped = is_dropped.into_iter();
    items.retain(|_| !is_dropped.next().unwrap_or(false));
}

/// Brackets that contradict their `_su` item stay, so that neither is lost.
fn move_brackets(value: &mut Cell, su: &mut Cell) {
    if su.value().is_placeholder() {
        *su = Cell::made(0);
    }
    let Some(own) = brackets(value) else { return };
    if is_zero(su) || su.value().number().and_then(|number| number.exact()).as_ref() == Some(&own) {
        let text = String::from_utf8_lossy(&value.text()).into_owned();
        (*value, *su) = (
            Cell::made(text.split('(').next().unwrap_or_default()),
            Cell::made(own.to_plain_string()),
        );
    }
}

fn brackets(cell: &Cell) -> Option<BigDecimal> {
    cell.value().number().filter(Number::has_uncertainty)?.uncertainty()
}

fn is_zero(cell: &Cell) -> bool {
    cell.value().number() == Number::parse(b"0")
}
