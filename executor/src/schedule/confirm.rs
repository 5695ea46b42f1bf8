//! Stores a result only once its fingerprint has been read again after the command ended, so that
//! a change in mid-run poisons nothing. One reading confirms all results that came before it.

use super::coordinator::Coordinator;
use super::task::{Message, Pending, SiteId, guarded};
use crate::identity::{Basis, Reading};
use plan::ActionIndex;
use rayon::prelude::*;
use std::time::{Duration, Instant};

/// Readings take at most one part in this many of a run's time.
const RESTRAINT: u32 = 20;
/// A reading this quick is worth waiting for, so that the next job gets a fresh worker.
const QUICK: Duration = Duration::from_millis(20);

pub struct Watch {
    pub pending: Vec<(ActionIndex, Pending)>,
    /// When the latest finished reading began, and how long it took.
    began: Instant,
    took: Duration,
    is_reading: bool,
    /// A command has ended since the latest reading began.
    is_stale: bool,
    inbox: Option<String>,
}

impl Watch {
    /// `took` is how long the first reading did.
    pub fn new(took: Duration) -> Self {
        Watch {
            pending: Vec::new(),
            began: Instant::now(),
            took,
            is_reading: false,
            is_stale: false,
            inbox: None,
        }
    }

    pub fn command_ended(&mut self) {
        self.is_stale = true;
    }

    /// A new container is a reason to ask at once.
    pub fn inbox_seen(&mut self, inbox: &str) {
        if self.inbox.replace(inbox.into()).is_some_and(|before| before != inbox) {
            self.took = Duration::ZERO;
        }
    }

    pub fn holds_up(&self, is_remote: bool) -> bool {
        !is_remote && self.is_reading && self.took < QUICK
    }
}

impl Coordinator<'_, '_> {
    /// With `at_end`, nothing else is left to wait for.
    pub(super) fn confirm_results(&mut self, at_end: bool) {
        for id in 0..self.sites.len() {
            let site = &mut self.sites[id];
            let watch = &mut site.watch;
            if watch.is_reading {
                continue;
            }
            let current = site.venue.identity.reading();
            let decided = watch.pending.extract_if(.., |(_, pending)| {
                pending.finished <= watch.began || current.is_none()
            });
            let (confirmed, refuted): (Vec<_>, Vec<_>) =
                decided.partition(|(_, pending)| Some(pending.reading) == current);
            let is_wanted = !watch.pending.is_empty()
                || watch.is_stale && !self.lanes[site.lane].queue.is_empty() && !at_end;
            if let Some((probe, _)) = site.venue.identity.fingerprint.clone().filter(|_| {
                is_wanted && (at_end || watch.began.elapsed() >= watch.took * RESTRAINT)
            }) {
                (watch.is_reading, watch.is_stale) = (true, false);
                self.awaited += 1;
                let sender = self.sender.clone();
                self.pools.on_io(move || {
                    let began = Instant::now();
                    drop(sender.send(Message::Read {
                        site: id,
                        began,
                        reading: guarded(|| probe.read()).flatten(),
                    }));
                });
            }
            refuted.into_iter().for_each(|(action, _)| self.mark_unrepeatable(action));
            if !confirmed.is_empty() {
                self.awaited += 1;
                let (shared, sender) = (self.shared.clone(), self.sender.clone());
                self.pools.on_cpu(move || {
                    let _ = guarded(|| {
                        confirmed.par_iter().for_each(|(_, pending)| {
                            shared.cache.store(&pending.key, &pending.record)
                        })
                    });
                    drop(sender.send(Message::Stored));
                });
            }
        }
    }

    pub(super) fn fingerprint_read(
        &mut self,
        id: SiteId,
        began: Instant,
        reading: Result<Reading, String>,
    ) {
        let site = &mut self.sites[id];
        (site.watch.is_reading, site.watch.began, site.watch.took) =
            (false, began, began.elapsed());
        let identity = &mut site.venue.identity;
        if identity.reading() == reading.as_ref().ok().copied() {
            return;
        }
        self.ending.unrepeatable_suites.extend(0..self.shared.plan.suites().len());
        let system = &self.lanes[site.lane].system;
        let warning = match (reading, &mut identity.fingerprint) {
            (Ok(reading), Some((_, current))) => {
                *current = reading;
                format!(
                    "the fingerprint of {system} changed during the run, so the results from around that moment were not kept"
                )
            }
            (reading, _) => {
                (identity.fingerprint, identity.basis) = (None, Basis::Absent(None));
                self.reconsider(id);
                let system = &self.lanes[self.sites[id].lane].system;
                format!(
                    "the fingerprint of {system} could not be read again, so its results were not kept: {}",
                    reading.err().unwrap_or_default()
                )
            }
        };
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}
