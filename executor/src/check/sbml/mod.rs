//! Scores an SBML simulator's CSV against the expected results.

mod stochastic;
mod table;

use super::Checked;
use super::evidence::{Answer, Files};
use crate::outcome::{Curve, Failure, Figure, Verdict};
use plan::text::count;
use plan::{SbmlCheck, SbmlMethod};
use table::{Problem, Table};

/// Stochastic cases state no tolerance, and their times lie on a coarse grid.
const STOCHASTIC_TIME_TOLERANCE: (f64, f64) = (1e-9, 1e-6);

pub(super) const DESCRIPTION: &str = "the output matches the expected results";

pub(super) fn check(check: &SbmlCheck, files: &Files) -> Answer {
    let output =
        files.evidence.outcome.output(None).map_err(|_| Failure::new("the simulator failed"))?;
    let Some(expected) = check.expected else {
        return Err(Verdict::NotCompared("not compared: the case has no expected results".into()));
    };
    let has_time = !matches!(check.method, SbmlMethod::FluxBalance { .. });
    let read = |bytes: &[u8]| Table::read(bytes, &check.variables, has_time);
    let expected = read(&files.stored(&expected)?).map_err(|cause| {
        Verdict::Unanswerable(format!("the expected results cannot be used: {cause}"))
    })?;
    if expected.rows == 0 {
        return Err(Verdict::Unanswerable("the expected results have no rows".into()));
    }
    match read(files.bytes(&output.content.digest)?) {
        Err(Problem::Unreadable(cause)) => {
            Err(Verdict::Unanswerable(format!("the output cannot be read: {cause}")))
        }
        Err(Problem::Incomplete(cause)) => Err(Failure::new(cause).into()),
        Ok(delivered) => Ok(score(check, &expected, &delivered, files.evidence.options.repeats)?),
    }
}

fn score(check: &SbmlCheck, expected: &Table, delivered: &Table, repeats: u64) -> Checked {
    if expected.rows != delivered.rows {
        let reason =
            format!("it has {} where {} are expected", count(delivered.rows, "row"), expected.rows);
        return Err(Failure::new(reason)
            .comparing(count(expected.rows, "row"), count(delivered.rows, "row")));
    }
    let tolerance = match check.method {
        SbmlMethod::TimeCourse { absolute, relative }
        | SbmlMethod::FluxBalance { absolute, relative } => (absolute, relative),
        SbmlMethod::Stochastic { .. } => STOCHASTIC_TIME_TOLERANCE,
    };
    let margin = |value: f64| tolerance.0 + tolerance.1 * value.abs();
    if let Some(row) = (0..expected.time.len()).find(|&row| {
        excess(expected.time[row], delivered.time[row], margin(expected.time[row])).is_some()
    }) {
        let (wanted, got) = (number(expected.time[row]), number(delivered.time[row]));
        return Err(Failure::new(format!(
            "its times are wrong: row {} is at time {got}, not {wanted}",
            row + 1
        ))
        .comparing(wanted, got));
    }
    let scored = Scored { names: &check.variables, expected, delivered };
    if let SbmlMethod::Stochastic { mean_range, sd_range } = check.method {
        return stochastic::score(&scored, repeats, mean_range, sd_range);
    }
    let miss = |column: usize, row: usize| {
        let wanted = expected.columns[column][row];
        excess(wanted, delivered.columns[column][row], margin(wanted))
    };
    let misses = scored.misses(miss);
    let Some(worst) = Scored::worst(&misses) else { return Ok(()) };
    let band = |row: usize| {
        let wanted = expected.columns[worst.column][row];
        (wanted - margin(wanted), wanted + margin(wanted))
    };
    Err(scored.failure(
        format!(
            "{} of {} fail",
            misses.len(),
            count(expected.rows * check.variables.len(), "point")
        ),
        worst,
        band,
    ))
}

/// `None` if a point passes, or else its distance in margins. NaN and the infinities match only
/// themselves.
fn excess(expected: f64, delivered: f64, margin: f64) -> Option<f64> {
    if !expected.is_finite() || !delivered.is_finite() {
        return (expected != delivered && !(expected.is_nan() && delivered.is_nan()))
            .then_some(f64::INFINITY);
    }
    let distance = (expected - delivered).abs();
    (distance > margin).then(|| distance / margin)
}

#[derive(Clone, Copy)]
struct Miss {
    column: usize,
    row: usize,
    excess: f64,
}

struct Scored<'a> {
    names: &'a [String],
    expected: &'a Table,
    delivered: &'a Table,
}

impl Scored<'_> {
    fn misses(&self, excess: impl Fn(usize, usize) -> Option<f64>) -> Vec<Miss> {
        let points = (0..self.names.len())
            .flat_map(|column| (0..self.expected.rows).map(move |row| (column, row)));
        points
            .filter_map(|(column, row)| Some(Miss { column, row, excess: excess(column, row)? }))
            .collect()
    }

    fn worst(misses: &[Miss]) -> Option<Miss> {
        misses.iter().rev().copied().max_by(|a, b| a.excess.total_cmp(&b.excess))
    }

    /// `band` gives the passing range of each row of the worst column.
    fn failure(
        &self,
        tally: String,
        worst: Miss,
        band: impl Fn(usize) -> (f64, f64),
    ) -> Box<super::Failure> {
        let Miss { column, row, .. } = worst;
        let (expected, delivered, time) =
            (&self.expected.columns[column], &self.delivered.columns[column], &self.expected.time);
        let (variable, (low, high)) = (self.names[column].clone(), band(row));
        let at =
            time.get(row).map(|time| format!(" at time {}", number(*time))).unwrap_or_default();
        let (wanted, got) = (number(expected[row]), number(delivered[row]));
        let reason = format!("{tally}; the worst is {variable}{at}: expected {wanted}, got {got}");
        let finite = |value: f64| value.is_finite().then_some(value);
        let series = |value: &dyn Fn(usize) -> f64| {
            (0..expected.len()).map(|row| finite(value(row))).collect()
        };
        let figure = match time.is_empty() {
            true => finite(low).and(finite(delivered[row])).map(|actual| Figure::Range {
                min: finite(low),
                max: finite(high),
                actual,
            }),
            false => Some(Figure::Curve(Curve {
                variable,
                worst: row,
                time: series(&|row| time[row]),
                expected: series(&|row| expected[row]),
                delivered: series(&|row| delivered[row]),
                low: series(&|row| band(row).0),
                high: series(&|row| band(row).1),
            })),
        };
        let range = if low < high {
            format!(" (from {} to {})", rounded(low), rounded(high))
        } else {
            String::new()
        };
        Failure::new(reason).comparing(wanted + &range, got).figure(figure)
    }
}

/// For a computed bound, whose last digits are noise.
fn rounded(value: f64) -> String {
    number(format!("{value:.8e}").parse().unwrap_or(value))
}

fn number(value: f64) -> String {
    format!("{value:?}").trim_end_matches(".0").into()
}
