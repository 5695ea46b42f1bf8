//! When to ask a busy target again, and when to give up on it.

use crate::schedule::{Placement, TargetId};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// A target that something else keeps busy is waited for as long as the case's timeout, or this.
const LEAST_WAIT: Duration = Duration::from_secs(10);
/// One that is full of our own commands is asked again when any of them ends, or after this.
const OWN_WORK_PAUSE: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct BusyTargets {
    stuck_since: BTreeMap<TargetId, Instant>,
    retries: BTreeMap<TargetId, Instant>,
}

impl BusyTargets {
    pub fn accepted(&mut self, target: TargetId) {
        self.stuck_since.remove(&target);
    }

    pub fn with_our_work(&mut self, target: TargetId) {
        self.stuck_since.remove(&target);
        self.retries.insert(target, Instant::now() + OWN_WORK_PAUSE);
    }

    pub fn command_ended(&mut self) {
        let full =
            self.retries.iter_mut().filter(|(target, _)| !self.stuck_since.contains_key(target));
        full.for_each(|(_, retry)| *retry = Instant::now());
    }

    /// For a target that is busy with something else. Returns whether the action should wait on.
    pub fn keep_waiting(&mut self, placement: &Placement, timeout: Duration) -> bool {
        let waited =
            self.stuck_since.entry(placement.target).or_insert_with(Instant::now).elapsed();
        let has_other = placement.others.iter().any(|other| !self.stuck_since.contains_key(other));
        let keeps_waiting = has_other || waited <= timeout.max(LEAST_WAIT);
        if keeps_waiting {
            let pause = (waited / 4).clamp(Duration::from_millis(3), Duration::from_secs(1));
            self.retries.insert(placement.target, Instant::now() + pause);
        }
        keeps_waiting
    }

    pub fn next_retry(&self) -> Option<Duration> {
        self.retries.values().min().map(|retry| retry.saturating_duration_since(Instant::now()))
    }

    pub fn due(&mut self) -> Vec<TargetId> {
        self.retries
            .extract_if(.., |_, retry| *retry <= Instant::now())
            .map(|(target, _)| target)
            .collect()
    }
}
