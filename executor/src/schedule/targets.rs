//! The queue and the slots of each target.

use super::actions::Priority;
use super::{ActionId, TargetId, TargetSpec};
use std::collections::BTreeSet;
use std::time::Duration;

/// How many finished commands of one target may still be downloading or being checked.
pub const BACKLOG: usize = 2;

pub struct Targets {
    targets: Vec<Target>,
    /// What each slot runs. The local slots come first, and then those of each target that has any.
    pools: Vec<Vec<Option<ActionId>>>,
    pub last_to_free_a_slot: Option<TargetId>,
}

#[derive(Default)]
struct Target {
    pool: usize,
    limit: Option<usize>,
    is_hidden: bool,
    is_paused: bool,
    is_dead: bool,
    /// An action is in the queue of every target that it may run on.
    queue: BTreeSet<Priority>,
    /// The quickest first.
    held: BTreeSet<(Duration, ActionId)>,
    lookups: usize,
    in_flight: usize,
    starting: Option<ActionId>,
    prefetched: Option<ActionId>,
    unsettled: usize,
}

const LOCAL_POOL: usize = 0;

impl Targets {
    /// `wanted` names a target once for each action that could run on it.
    pub fn new(
        specs: &[TargetSpec],
        local_slots: usize,
        wanted: impl Iterator<Item = TargetId>,
    ) -> Self {
        let mut pools = vec![vec![None; local_slots]];
        let target = |spec: &TargetSpec| {
            pools.extend(spec.own_slots.map(|slots| vec![None; slots]));
            let pool = if spec.own_slots.is_some() { pools.len() - 1 } else { LOCAL_POOL };
            Target { pool, limit: spec.limit, is_hidden: spec.is_hidden, ..Target::default() }
        };
        let mut targets: Vec<_> = specs.iter().map(target).collect();
        wanted.for_each(|target| targets[target].unsettled += 1);
        Targets { targets, pools, last_to_free_a_slot: None }
    }

    pub fn is_alive(&self, target: TargetId) -> bool {
        !self.targets[target].is_dead
    }

    pub fn is_hidden(&self, target: TargetId) -> bool {
        self.targets[target].is_hidden && self.is_alive(target)
    }

    pub fn reveal(&mut self, target: TargetId) {
        self.targets[target].is_hidden = false;
    }

    pub fn pause(&mut self, target: TargetId) {
        self.targets[target].is_paused = true;
    }

    pub fn resume(&mut self, target: TargetId) {
        self.targets[target].is_paused = false;
    }

    pub fn kill(&mut self, target: TargetId) {
        self.targets[target].is_dead = true;
    }

    pub fn lookup_began(&mut self, targets: &[TargetId]) {
        targets.iter().for_each(|&target| self.targets[target].lookups += 1);
    }

    pub fn lookup_ended(&mut self, targets: &[TargetId]) {
        targets.iter().for_each(|&target| self.targets[target].lookups -= 1);
    }

    pub fn enqueue(&mut self, entry: Priority, targets: &[TargetId]) {
        for &target in targets {
            self.targets[target].queue.insert(entry);
        }
    }

    pub fn dequeue(&mut self, entry: Priority, targets: &[TargetId]) {
        for &target in targets {
            self.targets[target].queue.remove(&entry);
        }
    }

    pub fn hold(&mut self, action: ActionId, cost: Duration, targets: &[TargetId]) {
        for &target in targets {
            self.targets[target].held.insert((cost, action));
        }
    }

    pub fn unhold(&mut self, action: ActionId, cost: Duration, targets: &[TargetId]) {
        for &target in targets {
            self.targets[target].held.remove(&(cost, action));
        }
    }

    pub fn waiting_for(&self, target: TargetId) -> BTreeSet<ActionId> {
        let Target { queue, held, .. } = &self.targets[target];
        queue
            .iter()
            .map(|entry| entry.action)
            .chain(held.iter().map(|(_, action)| *action))
            .collect()
    }

    pub fn with_work(&self) -> impl Iterator<Item = TargetId> {
        let has_work = |target: &Target| {
            !(target.is_dead || target.queue.is_empty() && target.held.is_empty())
        };
        (0..self.targets.len()).filter(move |&id| has_work(&self.targets[id]))
    }

    pub fn queue_length(&self, target: TargetId) -> usize {
        self.targets[target].queue.len()
    }

    /// `None` unless the target can start something now.
    pub fn next_to_start(&self, target: TargetId) -> Option<ActionId> {
        let target = &self.targets[target];
        let slots = &self.pools[target.pool];
        // A result that shows the build must be seen before anything else runs there.
        let limit = if target.is_hidden {
            1
        } else {
            target.limit.unwrap_or(usize::MAX).min(slots.len() + BACKLOG)
        };
        if target.is_paused
            || target.starting.is_some()
            || target.in_flight >= limit
            || !slots.contains(&None)
        {
            return None;
        }
        match target.queue.first() {
            Some(entry) => Some(entry.action),
            None if target.lookups > 0 => None,
            // Nothing has to run here anyway, so the quickest runs to show which build this is.
            None => target.held.first().map(|(_, action)| *action),
        }
    }

    pub fn take_slot(&mut self, action: ActionId, target: TargetId) -> usize {
        let target = &mut self.targets[target];
        target.in_flight += 1;
        target.starting = Some(action).filter(|_| target.pool != LOCAL_POOL);
        let slots = &mut self.pools[target.pool];
        let slot = slots.iter().position(Option::is_none).expect("it was seen to be free");
        slots[slot] = Some(action);
        slot
    }

    pub fn started(&mut self, action: ActionId, target: TargetId) {
        self.targets[target].starting.take_if(|starting| *starting == action);
    }

    pub fn free_slot(&mut self, action: ActionId, target: TargetId) {
        self.started(action, target);
        self.last_to_free_a_slot = Some(target);
        let slots = &mut self.pools[self.targets[target].pool];
        slots.iter_mut().filter(|slot| **slot == Some(action)).for_each(|slot| *slot = None);
    }

    pub fn finished(&mut self, action: ActionId, target: TargetId) {
        self.free_slot(action, target);
        self.targets[target].in_flight -= 1;
    }

    /// The next action of a target with its own slots, once, while a command runs there.
    pub fn next_to_prefetch(&mut self, target: TargetId) -> Option<ActionId> {
        let target = &mut self.targets[target];
        let is_due = target.pool != LOCAL_POOL && !target.is_hidden && target.in_flight > 0;
        let next = target.queue.first().filter(|_| is_due)?.action;
        (target.prefetched.replace(next) != Some(next)).then_some(next)
    }

    /// Returns the targets that are left with nothing to do.
    pub fn action_settled(&mut self, targets: &[TargetId]) -> impl Iterator<Item = TargetId> {
        targets.iter().for_each(|&target| self.targets[target].unsettled -= 1);
        targets.iter().copied().filter(|&target| self.targets[target].unsettled == 0)
    }
}
