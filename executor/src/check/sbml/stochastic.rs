//! Means and deviations of many runs, against the suite's Z and Y ranges.

use super::{Scored, excess};
use crate::check::Checked;
use crate::outcome::Failure;
use plan::text::count;

/// The suite calls 0 or 1 misses good, and 2 or 3 worth a repeat. It sets no threshold itself.
const ALLOWED_MISSES: usize = 3;
/// Chance does not put a point this many times its range away, so one such point fails a case.
const GROSS: f64 = 3.0;
/// Where the true deviation is 0, the value must be the expected one but for rounding.
const EXACT: f64 = 1e-6;

pub(super) fn score(
    scored: &Scored,
    repeats: u64,
    mean_range: (f64, f64),
    sd_range: (f64, f64),
) -> Checked {
    let n = repeats as f64;
    let sigma_column = |name: &String| {
        let variable = name.strip_suffix("-mean").or(name.strip_suffix("-sd"))?;
        scored.names.iter().position(|other| other.strip_suffix("-sd") == Some(variable))
    };
    let sigmas: Option<Vec<_>> = scored.names.iter().map(sigma_column).collect();
    let sigmas = sigmas.ok_or_else(|| Failure::new("its settings ask for a column that is neither a mean with its deviation nor a deviation"))?;
    let expected = &scored.expected.columns;

    let miss = |column: usize, row: usize| {
        let (wanted, got, sigma) = (
            expected[column][row],
            scored.delivered.columns[column][row],
            expected[sigmas[column]][row],
        );
        let is_sd = sigmas[column] == column;
        if sigma == 0.0 || !(wanted + got + sigma).is_finite() || is_sd && got < 0.0 {
            return excess(wanted, got, EXACT * wanted.abs().max(1.0)).map(|_| f64::INFINITY);
        }
        let (statistic, (low, high)) = match is_sd {
            true => ((n / 2.0).sqrt() * ((got / sigma).powi(2) - 1.0), sd_range),
            false => (n.sqrt() * (got - wanted) / sigma, mean_range),
        };
        (statistic <= low || statistic >= high)
            .then(|| (statistic / if statistic <= low { low } else { high }).abs())
    };
    let misses = scored.misses(miss);
    let Some(worst) = Scored::worst(&misses)
        .filter(|worst| misses.len() > ALLOWED_MISSES || worst.excess > GROSS)
    else {
        return Ok(());
    };
    let band = |row: usize| {
        let (wanted, sigma) = (expected[worst.column][row], expected[sigmas[worst.column]][row]);
        let sd = |y: f64| sigma * (1.0 + y / (n / 2.0).sqrt()).max(0.0).sqrt();
        let mean = |z: f64| wanted + z * sigma / n.sqrt();
        if sigmas[worst.column] == worst.column {
            (sd(sd_range.0), sd(sd_range.1))
        } else {
            (mean(mean_range.0), mean(mean_range.1))
        }
    };
    let total = count(scored.expected.rows * scored.names.len(), "point");
    let tally = format!(
        "{} of {total} fail at {repeats} repeats (the threshold is {ALLOWED_MISSES} near misses)",
        misses.len()
    );
    Err(scored.failure(tally, worst, band))
}
