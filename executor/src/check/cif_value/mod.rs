//! `cif_value` and `cif_loop_value`.

mod borrow;
mod describe;
mod missing;
mod rows;

pub(super) use describe::describe;
pub(super) use missing::CheckedSpellings;
pub use rows::{pick_blocks, pick_rows};

use super::Checked;
use super::evidence::{Answer, Documents};
use super::notation::{self, Directions, Unified, with_unified};
use super::numbers::su_column;
use super::pattern::is_pattern;
use super::relative;
use super::tester::{self, Tester, contains};
use super::wording::shown;
use crate::outcome::{Difference, Differences, Failure, Figure, Seen, Verdict};
use cif::{Aliases, Block, Number};
use foldhash::HashMap;
use plan::text::count;
use plan::{CifCheck, Notation, Place, Question, Range, Rows, Test};
use rows::Selection;

/// A check with no value left to borrow, and what it is to be held against.
struct Asked<'a> {
    check: &'a CifCheck,
    /// The other spellings of its name that its case checks.
    excused: &'a [&'a str],
    blocks: Answer<&'a [Block<'a>]>,
}

/// Each check comes with the other spellings of its name that its case checks.
pub(super) fn check_all(checks: &[(&CifCheck, &[&str])], documents: &Documents) -> Vec<Answer> {
    let resolved: Vec<_> =
        checks.iter().map(|(check, _)| borrow::resolve(check, documents.files)).collect();
    let mut answers: Vec<Answer> = resolved
        .iter()
        .map(|found| found.as_ref().map(|_| Seen::default()).map_err(Clone::clone))
        .collect();
    // Those that read one file in one way are answered together.
    let mut groups: HashMap<_, Vec<(usize, &CifCheck)>> = HashMap::default();
    for (index, (check, _)) in
        resolved.iter().enumerate().filter_map(|(index, found)| Some((index, found.as_ref().ok()?)))
    {
        let reading = (check.notation != Notation::Exact)
            .then(|| (&check.place.output, check.notation, Directions::for_lookup(check.keys())));
        groups.entry(reading).or_default().push((index, check));
    }
    for (reading, group) in groups {
        let own = match reading {
            None => {
                let excused = |index: usize| checks[index].1;
                let asked = group.iter().map(|&(index, check)| Asked {
                    check,
                    excused: excused(index),
                    blocks: documents.blocks(&check.place),
                });
                answer_all(asked.collect(), &Aliases::default(), &[], documents.files.detail().rows)
            }
            Some((output, notation, directions)) => {
                let whole = Place { output: output.clone(), block: None };
                answer_unified(&group, &whole, notation, directions, documents)
                    .unwrap_or_else(|verdict| vec![Err(verdict); group.len()])
            }
        };
        for ((index, _), answer) in group.into_iter().zip(own) {
            answers[index] = answer.map_err(|verdict| match &resolved[index] {
                Ok((_, Some(test))) => relative::with_values(verdict, test),
                Ok((_, None)) | Err(_) => verdict,
            });
        }
    }
    answers
}

fn answer_unified(
    group: &[(usize, &CifCheck)],
    whole: &Place,
    notation: Notation,
    directions: Directions,
    documents: &Documents,
) -> Answer<Vec<Answer>> {
    let aliases = documents.files.aliases(notation)?;
    let answer = |unified: &Unified| {
        let checks: Vec<_> = group.iter().map(|(_, check)| unified.check(check)).collect();
        let blocks = |check: &CifCheck| {
            Ok(super::evidence::blocks(unified.document, check.place.block.as_deref(), "output")?)
        };
        answer_all(
            checks
                .iter()
                .map(|check| Asked { check, excused: &[], blocks: blocks(check) })
                .collect(),
            &aliases,
            unified.originals,
            documents.files.detail().rows,
        )
    };
    with_unified(documents.blocks(whole)?, &aliases, directions, answer)
        .map_err(|error| Verdict::Unanswerable(error.to_string()))
}

/// `originals` are the blocks as they were written, if those asked are in our own notation.
fn answer_all(
    asked: Vec<Asked>,
    aliases: &Aliases,
    originals: &[Block],
    listed: usize,
) -> Vec<Answer> {
    let (checks, mut located): (Vec<_>, Vec<_>) =
        asked.into_iter().map(|asked| (asked.check, locate(asked, aliases, originals))).unzip();
    let lookups = checks.iter().zip(&mut located).flat_map(|(check, selections)| {
        selections.iter_mut().flatten().map(|selection| (selection, &check.lookup[..]))
    });
    rows::select(lookups.collect());
    let conclude = |(check, selections): (&CifCheck, Answer<Vec<Selection>>)| {
        let mut selections = selections?;
        selections.iter_mut().for_each(|selection| selection.narrow(check));
        Ok(answer(check, &selections, listed)?)
    };
    checks.into_iter().zip(located).map(conclude).collect()
}

fn locate<'a>(
    Asked { check, excused, blocks }: Asked<'a>,
    aliases: &Aliases,
    originals: &[Block],
) -> Answer<Vec<Selection<'a>>> {
    notation::refuse_patterns_of_codes(check)
        .map_err(|error| Verdict::Unanswerable(error.to_string()))?;
    if check.question != Question::Missing {
        return Ok(rows::locate(blocks?, &check.name, &check.lookup)?);
    } else if is_pattern(&check.name) {
        missing::check_pattern(&check.name, aliases, blocks?, originals)?;
    } else {
        missing::check(&check.name, excused, blocks?)?;
    }
    Ok(Vec::new())
}

/// `selections` holds one for each block that has the name. Up to `listed` failing rows are listed.
fn answer(check: &CifCheck, selections: &[Selection], listed: usize) -> Checked {
    match &check.question {
        Question::Missing => Ok(Seen::default()),
        Question::RelativeRowCount(_) | Question::RelativeValues(..) => {
            unreachable!("its values have been borrowed")
        }
        Question::RowCount(range) => row_count(range, rows::first_with_rows(selections)),
        Question::Values(scope, test)
            if *scope == Rows::All || matches!(test, Test::NonMatch(_)) =>
        {
            let mut with_rows =
                selections.iter().filter(|selection| !matches!(selection.len(), Ok(0))).peekable();
            if with_rows.peek().is_none() {
                return values(check, *scope, test, &selections[0], listed);
            }
            with_rows.try_fold(Seen::default(), |_, selection| {
                values(check, *scope, test, selection, listed)
                    .map_err(|failure| in_block(failure, selection, selections))
            })
        }
        Question::Values(scope, test) => {
            let selection = rows::first_known(selections);
            values(check, *scope, test, selection, listed)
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
        return Ok(total.into());
    }
    Err(Failure::new(format!("it is {total}")).comparing(range, total))
}

fn values(
    check: &CifCheck,
    scope: Rows,
    test: &Test,
    selection: &Selection,
    listed: usize,
) -> Checked {
    let (column, total) = (&selection.column, selection.len()?);
    let asks_for_some_value =
        scope == Rows::Item && matches!(test, Test::Present { .. }) && total > 1;
    let scope = if asks_for_some_value { Rows::Any } else { scope };
    match (scope, total) {
        (_, 0) => return Err(selection.no_row(check)),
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

    let reads_su = matches!(test, Test::WithinSu { .. }) || check.notation != Notation::Exact;
    let su_column = reads_su.then(|| su_column(column)).flatten();
    let mut su_items = su_column.map(|su| su.values_at(selection.rows()));
    let tester = Tester::new(test);
    let (mut failed, mut first, mut last) = (Vec::new(), None, None);
    for (row, value) in selection.rows().zip(column.values_at(selection.rows())) {
        let su_item = su_items.as_mut().and_then(Iterator::next);
        match tester.test(&value, su_item.as_ref()) {
            Ok(()) if scope == Rows::Any => return Ok(shown(&value).into()),
            Ok(()) => last = Some(value),
            Err(miss) => {
                failed.push(row);
                first.get_or_insert((row, value, miss));
            }
        }
    }
    let Some((row, value, miss)) = first else {
        return Ok(last
            .filter(|_| total == 1)
            .map_or_else(|| count(total, "row"), |only| shown(&only))
            .into());
    };
    let mut failure = tester::explain(test, &value, miss);
    if matches!(scope, Rows::All | Rows::Any) {
        let key = column.loop_columns().next().unwrap_or(*column);
        failure.reason = format!(
            "{} of {} fail; in row {} ({} = {}) {}",
            failed.len(),
            count(total, "row"),
            row + 1,
            key.name(),
            shown(&key.value(row)),
            failure.reason
        );
        if failed.len() > 1 {
            failure.figure = Some(failing_rows([&key, column], &failed, test, listed));
        } else {
            failure.place = Some([column.name().into(), row_name(&key.value(row), row)]);
        }
    }
    Err(failure)
}

fn failing_rows(
    [key, column]: [&cif::Column; 2],
    rows: &[usize],
    test: &Test,
    listed: usize,
) -> Figure {
    let expected = tester::describe(test);
    let cells = key.values_at(rows.iter().copied()).zip(column.values_at(rows.iter().copied()));
    let difference = |(row, (label, value)): (&usize, (cif::Value, cif::Value))| {
        Difference::new(
            column.name(),
            row_name(&label, *row),
            expected.trim_start_matches("is "),
            shown(&value),
        )
    };
    let listed = rows.iter().zip(cells).take(listed).map(difference).collect();
    Figure::Differences(Differences { total: rows.len(), rows: listed, categories: Vec::new() })
}

fn row_name(key: &cif::Value, row: usize) -> String {
    format!("{} (row {})", shown(key), row + 1)
}
