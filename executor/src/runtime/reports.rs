//! Collects case reports as they come, and passes them on in suite order.

use crate::outcome::{CaseReport, Event, Kept};
use crate::process::POLL_INTERVAL;
use foldhash::HashMap;
use std::time::Instant;

pub struct Reports<'a> {
    reports: Vec<Option<CaseReport>>,
    /// Those whose outputs were kept, by position.
    kept: HashMap<usize, Kept>,
    concluded: usize,
    announced: usize,
    shown: Option<Instant>,
    observer: &'a mut dyn FnMut(Event),
}

impl<'a> Reports<'a> {
    pub fn new(cases: usize, observer: &'a mut dyn FnMut(Event)) -> Self {
        observer(Event::Planned { cases });
        Reports {
            reports: vec![None; cases],
            kept: HashMap::default(),
            concluded: 0,
            announced: 0,
            shown: None,
            observer,
        }
    }

    pub fn observe(&mut self, event: Event) {
        (self.observer)(event);
    }

    pub fn add(&mut self, position: usize, report: CaseReport, kept: Option<Kept>) {
        self.reports[position] = Some(report);
        self.kept.extend(kept.map(|kept| (position, kept)));
        self.concluded += 1;
        while let Some(Some(next)) = self.reports.get(self.announced) {
            (self.observer)(Event::Concluded(next));
            self.announced += 1;
        }
    }

    /// No more often than anyone can read it, since each one costs a write.
    pub fn show_progress(&mut self) {
        if self.shown.is_none_or(|shown| shown.elapsed() >= POLL_INTERVAL) {
            self.shown = Some(Instant::now());
            self.observe(Event::Progress { concluded: self.concluded });
        }
    }

    pub fn finish(self) -> (Vec<CaseReport>, HashMap<usize, Kept>) {
        let reports = self
            .reports
            .into_iter()
            .map(|report| report.expect("the scheduler concludes every case"));
        (reports.collect(), self.kept)
    }
}
