//! What the scheduler is given, what it is told, and what it asks for.

use std::time::Duration;

pub type ActionId = usize;
pub type CaseId = usize;
pub type TargetId = usize;

pub struct Graph {
    /// Each after those that it needs.
    pub actions: Vec<ActionSpec>,
    pub targets: Vec<TargetSpec>,
    pub local_slots: usize,
}

#[derive(Clone)]
pub struct ActionSpec {
    pub needs: Vec<ActionId>,
    /// Those whose own command it is. Every case is listed once.
    pub cases: Vec<CaseId>,
    /// Those that can run it.
    pub targets: Vec<TargetId>,
}

#[derive(Clone, Copy)]
pub struct TargetSpec {
    /// With slots of its own, it starts one command at a time. Otherwise it shares the local ones.
    pub own_slots: Option<usize>,
    /// How many actions it may have under way, if that is fewer than its slots.
    pub limit: Option<usize>,
    /// Only running a command shows which build it has.
    pub is_hidden: bool,
}

#[derive(Debug)]
pub enum Event {
    LookedUp {
        action: ActionId,
        answer: Answer,
    },
    Started(ActionId),
    /// The command has ended, though its outputs may not have been fetched or checked yet.
    SlotFreed(ActionId),
    /// The last event of every run.
    Finished {
        action: ActionId,
        attempt: Attempt,
    },
    /// A target has shown its build, or another one than before.
    BuildChanged(TargetId),
    /// A target that was busy may be tried again.
    Resume(TargetId),
    Stop,
}

#[derive(Debug)]
pub enum Answer {
    /// It need not run, or cannot.
    Settled(Usable),
    /// It has to run on one of these.
    Miss { targets: Vec<TargetId> },
    /// It need not run if these hidden targets still have the builds that they had last time.
    Likely { targets: Vec<TargetId>, cost: Duration },
}

#[derive(Debug, Clone, Copy)]
pub enum Attempt {
    Settled(Usable),
    /// Nothing was started. The target is left alone until it is resumed.
    Busy,
    /// The target can run nothing more.
    Unavailable,
    Cancelled,
}

/// Whether the actions that need this one can go on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Usable {
    Yes,
    No,
}

#[derive(Debug)]
pub enum Effect {
    /// To be answered with [`Event::LookedUp`].
    LookUp {
        action: ActionId,
        targets: Vec<TargetId>,
    },
    /// To be answered with [`Event::Finished`].
    Run(Placement),
    /// It is next in line there.
    Prefetch {
        action: ActionId,
        target: TargetId,
    },
    Conclude {
        case: CaseId,
        fate: Fate,
    },
    /// Nothing more will run there.
    Release(TargetId),
}

#[derive(Debug, Clone)]
pub struct Placement {
    pub action: ActionId,
    pub target: TargetId,
    /// Counted from 0, among the target's own slots or else the local ones.
    pub slot: usize,
    /// It runs only to show which build the target has.
    pub is_probe: bool,
    /// Where else it could run.
    pub others: Vec<TargetId>,
}

/// What decides a case. The action is its own, or else one of its steps.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Settled(ActionId),
    NoTarget(ActionId),
    Cancelled,
}
