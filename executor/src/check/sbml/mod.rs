//! Scores an SBML simulator's CSV against the expected results.

mod stochastic;
mod table;

use super::Checked;
use super::evidence::{Answer, Detail, Files};
use crate::outcome::{Curve, Difference, Differences, FailingPoint, Failure, Figure, Verdict};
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
        Ok(delivered) => {
            let scored = Scored {
                names: &check.variables,
                expected: &expected,
                delivered: &delivered,
                detail: files.detail(),
            };
            let margin = check_grid(check, &scored)?;
            match check.method {
                SbmlMethod::Stochastic { mean_range, sd_range } => {
                    stochastic::score(&scored, files.evidence, [mean_range, sd_range])
                }
                SbmlMethod::TimeCourse { .. } | SbmlMethod::FluxBalance { .. } => {
                    Ok(score(&scored, margin)?)
                }
            }
        }
    }
}

/// Holds the rows and their times against the expected ones. Returns the margin around a value.
fn check_grid(
    check: &SbmlCheck,
    &Scored { expected, delivered, .. }: &Scored,
) -> Checked<impl Fn(f64) -> f64 + use<>> {
    if expected.rows != delivered.rows {
        let reason =
            format!("it has {} where {} are expected", count(delivered.rows, "row"), expected.rows);
        return Err(Failure::new(reason));
    }
    let tolerance = match check.method {
        SbmlMethod::TimeCourse { absolute, relative }
        | SbmlMethod::FluxBalance { absolute, relative } => (absolute, relative),
        SbmlMethod::Stochastic { .. } => STOCHASTIC_TIME_TOLERANCE,
    };
    let margin = move |value: f64| tolerance.0 + tolerance.1 * value.abs();
    if let Some(row) = (0..expected.time.len()).find(|&row| {
        excess(expected.time[row], delivered.time[row], margin(expected.time[row])).is_some()
    }) {
        let (wanted, got) = (number(expected.time[row]), number(delivered.time[row]));
        return Err(Failure::new(format!(
            "its times are wrong: row {} is at time {got}, not {wanted}",
            row + 1
        )));
    }
    Ok(margin)
}

fn score(scored: &Scored, margin: impl Fn(f64) -> f64) -> Checked {
    let Scored { expected, delivered, .. } = scored;
    let miss = |column: usize, row: usize| {
        let wanted = expected.columns[column][row];
        excess(wanted, delivered.columns[column][row], margin(wanted))
    };
    let misses = scored.misses(miss);
    if misses.is_empty() {
        return Ok(scored.points().into());
    }
    let band = |column: usize, row: usize| {
        let wanted = expected.columns[column][row];
        (wanted - margin(wanted), wanted + margin(wanted))
    };
    Err(scored.failure(format!("{} of {} fail", misses.len(), scored.points()), &misses, &band))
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
    detail: Detail,
}

/// Gives the passing range of a column and row.
type Band<'a> = &'a dyn Fn(usize, usize) -> (f64, f64);

impl Scored<'_> {
    fn points(&self) -> String {
        count(self.expected.rows * self.names.len(), "point")
    }

    /// The worst first.
    fn misses(&self, excess: impl Fn(usize, usize) -> Option<f64>) -> Vec<Miss> {
        let points = (0..self.names.len())
            .flat_map(|column| (0..self.expected.rows).map(move |row| (column, row)));
        let mut misses: Vec<_> = points
            .filter_map(|(column, row)| Some(Miss { column, row, excess: excess(column, row)? }))
            .collect();
        misses.sort_by(|one, other| other.excess.total_cmp(&one.excess));
        misses
    }

    fn values(&self, &Miss { column, row, .. }: &Miss) -> [String; 2] {
        [self.expected, self.delivered].map(|table| number(table.columns[column][row]))
    }

    /// There is at least one miss.
    fn failure(&self, tally: String, misses: &[Miss], band: Band) -> Box<Failure> {
        let Miss { column, row, .. } = misses[0];
        let ([wanted, got], (low, high)) = (self.values(&misses[0]), band(column, row));
        let at = self
            .expected
            .time
            .get(row)
            .map(|time| format!(" at time {}", number(*time)))
            .unwrap_or_default();
        let reason = format!(
            "{tally}; the worst is {}{at}: expected {wanted}, got {got}",
            self.names[column]
        );
        let figure = match misses {
            _ if !self.expected.time.is_empty() => {
                self.detail.has_pictures.then(|| self.curves(misses, band))
            }
            [_] => finite(low)
                .and(finite(self.delivered.columns[column][row]))
                .map(|actual| Figure::Range { min: finite(low), max: finite(high), actual }),
            _ => Some(self.table(misses)),
        };
        let range = if low < high {
            format!(" (from {} to {})", rounded(low), rounded(high))
        } else {
            String::new()
        };
        let mut failure = Failure::new(reason).comparing(wanted + &range, got).figure(figure);
        if misses.len() == 1 && self.expected.time.is_empty() {
            failure.place = Some([self.names[column].clone(), String::new()]);
        }
        failure
    }

    fn table(&self, misses: &[Miss]) -> Figure {
        let row = |miss: &Miss| {
            let [expected, actual] = self.values(miss);
            Difference::new(&self.names[miss.column], "", expected, actual)
        };
        let rows = misses.iter().take(self.detail.rows).map(row).collect();
        Figure::Differences(Differences { total: misses.len(), rows, categories: Vec::new() })
    }

    fn curves(&self, misses: &[Miss], band: Band) -> Figure {
        let (mut curves, mut places) = (Vec::new(), vec![None; self.names.len()]);
        let series = |value: &dyn Fn(usize) -> f64| {
            (0..self.expected.rows).map(|row| finite(value(row))).collect()
        };
        for miss @ &Miss { column, row, .. } in misses {
            let place = *places[column].get_or_insert_with(|| {
                curves.push(Curve {
                    variable: self.names[column].clone(),
                    worst: row,
                    failing: Vec::new(),
                    time: series(&|row| self.expected.time[row]),
                    expected: series(&|row| self.expected.columns[column][row]),
                    delivered: series(&|row| self.delivered.columns[column][row]),
                    low: series(&|row| band(column, row).0),
                    high: series(&|row| band(column, row).1),
                });
                curves.len() - 1
            });
            let [expected, delivered] = self.values(miss);
            curves[place].failing.push(FailingPoint { row, expected, delivered });
        }
        Figure::Curve { first: curves.remove(0).into(), others: curves }
    }
}

fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

/// For a computed bound, whose last digits are noise.
fn rounded(value: f64) -> String {
    number(format!("{value:.8e}").parse().unwrap_or(value))
}

fn number(value: f64) -> String {
    format!("{value:?}").trim_end_matches(".0").into()
}
