//! Which command had which slot, and for how long.

use super::context::Context;
use crate::backend::Slots;
use crate::outcome::SlotUse;
use crate::schedule::{ActionId, Placement, TargetId};
use foldhash::{HashMap, HashSet};
use std::time::Instant;

pub struct Timeline {
    began: Instant,
    uses: Vec<SlotUse>,
    running: HashMap<ActionId, usize>,
    used_targets: HashSet<TargetId>,
}

impl Timeline {
    pub fn new(began: Instant) -> Self {
        Timeline {
            began,
            uses: Vec::new(),
            running: HashMap::default(),
            used_targets: HashSet::default(),
        }
    }

    pub fn start(&mut self, context: &Context, placement: &Placement, at: Instant) -> &SlotUse {
        let (place, number) = (&context.places[placement.target], placement.slot + 1);
        let slot = match place.target.slots {
            Slots::Local(_) => format!("job {number}"),
            Slots::Own(1) => place.tracker.label(),
            Slots::Own(_) => format!("{}, slot {number}", place.tracker.label()),
        };
        let (entry, step) =
            context.workload.users(placement.action).next().expect("somebody wants it");
        let label =
            step.map_or_else(|| entry.name.clone(), |id| format!("step {id} of {}", entry.name));
        self.used_targets.insert(placement.target);
        self.running.insert(placement.action, self.uses.len());
        let start = (at - self.began).as_secs_f64();
        self.uses.push(SlotUse { slot, label, case: entry.address.index, start, seconds: 0.0 });
        &self.uses[self.uses.len() - 1]
    }

    /// `None` unless the action was running.
    pub fn end(&mut self, action: ActionId, at: Instant) -> Option<&SlotUse> {
        let used = &mut self.uses[self.running.remove(&action)?];
        used.seconds = (at - self.began).as_secs_f64() - used.start;
        Some(used)
    }

    pub fn has_used(&self, target: TargetId) -> bool {
        self.used_targets.contains(&target)
    }

    pub fn finish(self) -> Vec<SlotUse> {
        self.uses
    }
}
