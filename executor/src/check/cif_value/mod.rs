//! `cif_value` and `cif_loop_value`.

mod describe;
mod missing;
mod rows;
mod tester;

pub(super) use describe::describe;
pub(super) use missing::CheckedSpellings;
pub use rows::{pick_blocks, pick_rows};

use super::Checked;
use super::evidence::{Answer, Documents};
use super::numbers::su_column;
use super::wording::shown;
use crate::outcome::Failure;
use cif::Number;
use plan::text::count;
use plan::{CifCheck, Question, Range, Rows, Test};
use rows::Selection;
use tester::{Tester, contains};

/// Each check comes with the other spellings of its name that its case checks.
pub(super) fn check_all(checks: &[(&CifCheck, &[&str])], documents: &Documents) -> Vec<Answer> {
    let locate = |(check, excused): &(&CifCheck, &[&str])| -> Answer<Vec<Selection>> {
        let blocks = documents.blocks(&check.place)?;
        Ok(match check.question {
            Question::Missing => {
                missing::check(&check.name, excused, blocks).map(|()| Vec::new())?
            }
            Question::RowCount(_) | Question::Values(..) => {
                rows::locate(blocks, &check.name, &check.lookup)?
            }
        })
    };
    let mut located: Vec<_> = checks.iter().map(locate).collect();
    let lookups = checks.iter().zip(&mut located).flat_map(|((check, _), selections)| {
        selections.iter_mut().flatten().map(|selection| (selection, &check.lookup[..]))
    });
    rows::select(lookups.collect());
    checks
        .iter()
        .zip(located)
        .map(|((check, _), selections)| Ok(answer(check, &selections?)?))
        .collect()
}

/// `selections` holds one for each block that has the name.
fn answer(check: &CifCheck, selections: &[Selection]) -> Checked {
    match &check.question {
        Question::Missing => Ok(()),
        Question::RowCount(range) => row_count(range, rows::first_with_rows(selections)),
        Question::Values(scope, test)
            if *scope == Rows::All || matches!(test, Test::NonMatch(_)) =>
        {
            let mut with_rows =
                selections.iter().filter(|selection| !matches!(selection.len(), Ok(0))).peekable();
            if with_rows.peek().is_none() {
                return values(check, *scope, test, &selections[0]);
            }
            with_rows.try_for_each(|selection| {
                values(check, *scope, test, selection)
                    .map_err(|failure| in_block(failure, selection, selections))
            })
        }
        Question::Values(scope, test) => {
            let selection = rows::first_known(selections);
            values(check, *scope, test, selection)
                .map_err(|failure| in_block(failure, selection, selections))
        }
    }
}

fn in_block(mut failure: Box<Failure>, selection: &Selection, all: &[Selection]) -> Box<Failure> {
    if all.len() > 1 {
        failure.reason += &format!(" in data_{}", selection.column.block().name());
    }
    failure
}

fn row_count(range: &Range, selection: &Selection) -> Checked {
    let total = selection.len()?.to_string();
    if Number::parse(total.as_bytes()).is_some_and(|number| contains(range, &number)) {
        return Ok(());
    }
    Err(Failure::new(format!("it is {total}")).comparing(range, total))
}

fn values(check: &CifCheck, scope: Rows, test: &Test, selection: &Selection) -> Checked {
    let (column, total) = (&selection.column, selection.len()?);
    let asks_for_some_value =
        scope == Rows::Item && matches!(test, Test::Present { .. }) && total > 1;
    let scope = if asks_for_some_value { Rows::Any } else { scope };
    match (scope, total) {
        (_, 0) => return Err(selection.no_row(&check.lookup)),
        (Rows::Item, 2..) => {
            let help = "use `result_type: cif_loop_value` with a `row_lookup`, or with `rows: all` or `rows: any`";
            return Err(Failure::new(format!("it is a column of {total} rows, not one value"))
                .help(Some(help.into())));
        }
        (Rows::One, 2..) => {
            let help = "add a condition to `row_lookup`, or write `rows: all` or `rows: any`";
            return Err(Failure::new(format!(
                "{total} rows fit the lookup, which must select one"
            ))
            .help(Some(help.into())));
        }
        (Rows::Item | Rows::One, 1) | (Rows::All | Rows::Any, _) => {}
    }

    let su_column = matches!(test, Test::WithinSu { .. }).then(|| su_column(column)).flatten();
    let mut su_items = su_column.map(|su| su.values_at(selection.rows()));
    let tester = Tester::new(test);
    let (mut failed, mut first) = (0, None);
    for (row, value) in selection.rows().zip(column.values_at(selection.rows())) {
        let su_item = su_items.as_mut().and_then(Iterator::next);
        match tester.test(&value, su_item.as_ref()) {
            Ok(()) if scope == Rows::Any => return Ok(()),
            Ok(()) => {}
            Err(miss) => {
                failed += 1;
                first.get_or_insert((row, value, miss));
            }
        }
    }
    let Some((row, value, miss)) = first else { return Ok(()) };
    let mut failure = tester::explain(test, &value, miss);
    if matches!(scope, Rows::All | Rows::Any) {
        let label = column
            .loop_columns()
            .next()
            .map(|key| format!("{} = {}", key.name(), shown(&key.value(row))));
        failure.reason = format!(
            "{failed} of {} fail; in row {} ({}) {}",
            count(total, "row"),
            row + 1,
            label.unwrap_or_default(),
            failure.reason
        );
    }
    Err(failure)
}
