//! `result_type: status`.

use super::evidence::Answer;
use crate::outcome::{Failure, Meaning, Outcome, Verdict};
use plan::Status;

pub(super) fn describe(expected: Status) -> String {
    format!("the status is {expected}")
}

pub(super) fn check(expected: Status, outcome: &Outcome) -> Answer {
    match outcome.ending.meaning() {
        Meaning::Status(actual) if actual == expected => Ok(Default::default()),
        Meaning::Status(actual) => {
            Err(Failure::new(format!("it is {actual}")).comparing(expected, actual).into())
        }
        Meaning::Crash => Err(Failure::new(&outcome.ending).into()),
        Meaning::NoVerdict => Err(Verdict::Unanswerable(outcome.ending.to_string())),
    }
}
