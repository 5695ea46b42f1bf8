//! Puts the values of an input or a step into a check.

use super::rows::{self, Selection};
use crate::check::evidence::{Answer, Files};
use crate::check::notation::{Directions, is_about_symmetry, with_unified};
use crate::check::numbers::{su_column, uncertainty};
use crate::check::relative::{self, cannot};
use crate::outcome::Failure;
use cif::{Document, Kind};
use plan::{Borrowed, CifCheck, Literal, Notation, Question, Test};
use std::borrow::Cow;

/// With the test that it has become, if it was relative.
pub fn resolve<'c>(
    check: &'c CifCheck,
    files: &Files,
) -> Answer<(Cow<'c, CifCheck>, Option<Test>)> {
    let (test, rows) = match &check.question {
        Question::Missing | Question::RowCount(_) | Question::Values(..) => {
            return Ok((Cow::Borrowed(check), None));
        }
        Question::RelativeRowCount(test) => (test, None),
        Question::RelativeValues(rows, test) => (test, Some(*rows)),
    };
    let test = relative::resolve(test, &|other| lend(check, other, rows.is_none(), files))?;
    let question = match (rows, &test) {
        (Some(rows), _) => Question::Values(rows, test.clone()),
        (None, Test::Within(range)) => Question::RowCount(range.clone()),
        (None, _) => {
            return Err(Failure::new("a number of rows can only be held against a range").into());
        }
    };
    Ok((Cow::Owned(CifCheck { question, ..check.clone() }), Some(test)))
}

/// An input is seldom in the notation of the output, so it is read in any.
fn lend(check: &CifCheck, other: &Borrowed, counts_rows: bool, files: &Files) -> Answer<Literal> {
    let bytes = files.reference(&other.from)?;
    let document = Document::parse_nonempty(&bytes).map_err(|fault| cannot(other, fault))?;
    let name = other.name.clone().unwrap_or_else(|| check.name.clone());
    let asked = CifCheck { name, ..check.clone() };
    let aliases = files.aliases(check.notation)?;
    let is_symmetry = is_about_symmetry(&aliases.dotted(asked.name.as_bytes()));
    // A number of rows or a code means the same in both files only if both are read alike.
    let directions = match check.notation {
        Notation::Exact if counts_rows || is_symmetry => Directions::AsWritten,
        Notation::Exact | Notation::Any { .. } => Directions::for_lookup(asked.keys()),
    };
    let found = with_unified(document.blocks(), &aliases, directions, |unified| {
        let asked = unified.check(&asked);
        let block = asked.place.block.as_deref().filter(|_| document.blocks().len() > 1);
        let blocks = crate::check::evidence::blocks(unified.document, block, "file")?;
        let mut selections = rows::locate(blocks, &asked.name, &asked.lookup)?;
        rows::select(
            selections.iter_mut().map(|selection| (selection, &asked.lookup[..])).collect(),
        );
        selections.iter_mut().for_each(|selection| selection.narrow(&asked));
        let value_of = |selection: &Selection| match counts_rows {
            true => Ok(Literal { text: selection.len()?.to_string(), quoted: false }),
            false => only_value(selection, &asked),
        };
        let first = value_of(rows::first_with_rows(&selections))?;
        if rows::known(&selections).all(|other| value_of(other).is_ok_and(|other| other == first)) {
            Ok(first)
        } else {
            Err(Failure::new("its blocks differ in that; pick one with `data_block`"))
        }
    });
    found
        .map_err(|error| cannot(other, error))?
        .map_err(|failure: Box<Failure>| cannot(other, failure.reason))
}

fn only_value(selection: &Selection, check: &CifCheck) -> Result<Literal, Box<Failure>> {
    let row = match selection.len()? {
        0 => return Err(selection.no_row(check)),
        1 => selection.rows().next().unwrap_or_default(),
        rows => {
            return Err(Failure::new(format!(
                "{rows} rows fit there; select one, or use `cif_compare`"
            )));
        }
    };
    let value = selection.column.value(row);
    let su_item = su_column(&selection.column).map(|su| su.value(row));
    let measurement = value
        .number()
        .and_then(|number| Some((number.exact()?, uncertainty(&number, su_item.as_ref())?)));
    let text = match measurement.filter(|(_, su)| *su > cif::BigDecimal::default()) {
        Some((number, su)) => {
            let decimals = number.fractional_digit_count().max(su.fractional_digit_count()).max(0);
            format!(
                "{}({})",
                number.with_scale(decimals).to_plain_string(),
                su.with_scale(decimals).as_bigint_and_scale().0
            )
        }
        None if value.is_placeholder() => return Err(Failure::new("it is unknown there")),
        None => String::from_utf8_lossy(&value.content()).into_owned(),
    };
    Ok(Literal { text, quoted: value.kind() != Kind::Bare })
}
