//! Keeps what matrices and variables expand to, in all suites together, within the limits.

use plan::limits::{EXPANDED_BYTES, RUN_CASES, RUN_CHECKS_AND_STEPS, SUITE_CASES};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Default, Clone, Copy)]
pub struct Cost {
    pub cases: usize,
    /// Of a check or a step by a case.
    pub uses: usize,
    pub bytes: usize,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Excess {
    #[error("with every `matrix` expanded, this suite has more than {SUITE_CASES} cases")]
    SuiteCases,
    #[error("with every `matrix` expanded, these suites have more than {RUN_CASES} cases")]
    Cases,
    #[error(
        "with every `matrix` expanded, these suites have more than {RUN_CHECKS_AND_STEPS} checks and steps"
    )]
    Uses,
    #[error("with every `matrix` and variable filled in, these suites take more than {} MiB", EXPANDED_BYTES >> 20)]
    Bytes,
}

#[derive(Default)]
pub struct Budget {
    cases: AtomicUsize,
    uses: AtomicUsize,
    bytes: AtomicUsize,
}

impl Budget {
    /// What is refused is not counted, so that it fails no other suite.
    pub fn charge(&self, cost: Cost) -> Result<(), Excess> {
        let add = |total: &AtomicUsize, amount: usize, limit: usize| {
            amount == 0 || amount <= limit && total.fetch_add(amount, Relaxed) + amount <= limit
        };
        if cost.cases > SUITE_CASES {
            Err(Excess::SuiteCases)
        } else if !add(&self.cases, cost.cases, RUN_CASES) {
            Err(Excess::Cases)
        } else if !add(&self.uses, cost.uses, RUN_CHECKS_AND_STEPS) {
            Err(Excess::Uses)
        } else if !add(&self.bytes, cost.bytes, EXPANDED_BYTES) {
            Err(Excess::Bytes)
        } else {
            Ok(())
        }
    }
}

impl Cost {
    pub fn plus(self, other: Cost) -> Cost {
        Cost {
            cases: self.cases.saturating_add(other.cases),
            uses: self.uses.saturating_add(other.uses),
            bytes: self.bytes.saturating_add(other.bytes),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suites_that_each_fit_can_be_too_much_together() {
        let (budget, suite) = (Budget::default(), Cost { cases: SUITE_CASES, ..Cost::default() });
        assert_eq!(budget.charge(suite.plus(suite)), Err(Excess::SuiteCases));
        (0..RUN_CASES / SUITE_CASES).for_each(|_| assert_eq!(budget.charge(suite), Ok(())));
        assert_eq!(budget.charge(suite), Err(Excess::Cases));
    }
}
