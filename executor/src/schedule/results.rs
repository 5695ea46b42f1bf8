//! Collects case reports as they come, and passes them on in suite order.

use crate::outcome::Outcome;
use crate::report::{CaseReport, Event};
use crate::stop::GLANCE;
use std::sync::Arc;
use std::time::Instant;

pub struct Results<'a> {
    reports: Vec<Option<CaseReport>>,
    outcomes: Vec<Option<Arc<Outcome>>>,
    concluded: usize,
    announced: usize,
    shown: Option<Instant>,
    pub observe: &'a mut dyn FnMut(Event),
}

impl<'a> Results<'a> {
    pub fn new(cases: usize, observe: &'a mut dyn FnMut(Event)) -> Self {
        observe(Event::Planned { cases });
        Results {
            reports: vec![None; cases],
            outcomes: vec![None; cases],
            concluded: 0,
            announced: 0,
            shown: None,
            observe,
        }
    }

    pub fn is_open(&self, position: usize) -> bool {
        self.reports[position].is_none()
    }

    pub fn conclude(&mut self, position: usize, report: CaseReport, outcome: Option<Arc<Outcome>>) {
        (self.reports[position], self.outcomes[position]) = (Some(report), outcome);
        self.concluded += 1;
        while let Some(Some(next)) = self.reports.get(self.announced) {
            (self.observe)(Event::Concluded(next));
            self.announced += 1;
        }
    }

    /// No more often than anyone can read it, since each one costs a write.
    pub fn show_progress(&mut self) {
        if self.shown.is_none_or(|shown| shown.elapsed() >= GLANCE) {
            self.shown = Some(Instant::now());
            (self.observe)(Event::Progress { concluded: self.concluded });
        }
    }

    pub fn finish(self) -> (Vec<CaseReport>, Vec<Option<Arc<Outcome>>>) {
        (
            self.reports
                .into_iter()
                .map(|report| report.expect("the coordinator concludes every case"))
                .collect(),
            self.outcomes,
        )
    }
}
