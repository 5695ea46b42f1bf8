//! Means and deviations of many runs, against the suite's Z and Y ranges.

use super::{Scored, excess};
use crate::check::evidence::{Answer, Evidence};
use crate::outcome::{Failure, Seen, Verdict};
use plan::Simulation;

/// The suite's own least. With fewer, the ranges are so wide that a wrong simulator passes.
const FEWEST_REPEATS: u64 = 1000;
/// The suite calls 0 or 1 misses good, and 2 or 3 worth a repeat. It sets no threshold itself.
const ALLOWED_MISSES: usize = 3;
/// Chance does not put a point this many times its range away, so one such point fails a case.
const GROSS: f64 = 3.0;
/// Where the true deviation is 0, the value must be the expected one but for rounding.
const EXACT: f64 = 1e-6;

pub(super) fn score(
    scored: &Scored,
    evidence: &Evidence,
    [mean_range, sd_range]: [(f64, f64); 2],
) -> Answer {
    let repeats = evidence.options.repeats;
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
    let is_heavy_tailed = is_heavy_tailed(scored, evidence);
    let (excused, misses): (Vec<_>, Vec<_>) = (scored.misses(miss).into_iter()).partition(|miss| {
        is_heavy_tailed && sigmas[miss.column] == miss.column && miss.excess.is_finite()
    });
    let is_second = evidence.outcome.output(Some(Simulation::FIRST_SAMPLE)).is_ok();
    if misses.len() <= ALLOWED_MISSES && misses.iter().all(|miss| miss.excess <= GROSS) {
        if repeats < FEWEST_REPEATS {
            return Err(Verdict::Unanswerable(format!(
                "{repeats} repeats are too few to tell a right simulator from a wrong one; use at least {FEWEST_REPEATS}"
            )));
        }
        return Ok(remarks(
            format!("{} of {} outside their ranges", misses.len(), scored.points()),
            excused.len(),
            is_second,
        ));
    }
    let band = |column: usize, row: usize| {
        let (wanted, sigma) = (expected[column][row], expected[sigmas[column]][row]);
        let sd = |y: f64| sigma * (1.0 + y / (n / 2.0).sqrt()).max(0.0).sqrt();
        let mean = |z: f64| wanted + z * sigma / n.sqrt();
        if sigmas[column] == column {
            (sd(sd_range.0), sd(sd_range.1))
        } else {
            (mean(mean_range.0), mean(mean_range.1))
        }
    };
    let again = if is_second { ", with a second seed too" } else { "" };
    let tally = format!(
        "{} of {} fail at {repeats} repeats{again} (the threshold is {ALLOWED_MISSES} near misses)",
        misses.len(),
        scored.points()
    );
    let mut failure = scored.failure(tally, &misses, &band);
    failure.is_random = true;
    failure.may_be_chance = !is_second && misses[0].excess.is_finite();
    failure.help = failure.may_be_chance.then(|| {
        "a right simulator fails about one case in a hundred by chance; try another seed".into()
    });
    Err(failure.into())
}

/// The suite's case 00003, a population that has mostly died out. A few survivors make its
/// deviation, so that an exact sampler misses the range more than half the time at any n. It ends at
/// 5.6 times the mean, which tells it from a user's own case of that number.
fn is_heavy_tailed(scored: &Scored, evidence: &Evidence) -> bool {
    let last = |column: &Vec<f64>| column.last().copied().unwrap_or_default();
    evidence.outcome.output(None).is_ok_and(|output| output.filename == "00003.csv")
        && scored.names == ["X-mean", "X-sd"]
        && last(&scored.expected.columns[1]) > 3.0 * last(&scored.expected.columns[0])
}

fn remarks(tally: String, excused: usize, is_second: bool) -> Seen {
    let advice = (excused > 0).then(|| {
        format!("so are {excused} of its deviations, which is only advisory, since a few large runs decide them")
    });
    let retried =
        is_second.then(|| "it failed with the first seed, and passed with a second".into());
    let is_notable = advice.is_some() || is_second;
    Seen {
        text: [tally].into_iter().chain(advice).chain(retried).collect::<Vec<_>>().join("; "),
        is_notable,
    }
}
