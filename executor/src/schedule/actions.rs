//! The state of each action, and who still wants it.

use super::{ActionId, ActionSpec, CaseId, TargetId};
use std::time::Duration;

/// Each action is in exactly one of these.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// For this many of the actions that it needs.
    Waiting(usize),
    LookingUp,
    /// Stored, unless a target turns out to have another build now. With what it takes to run.
    Held(Duration),
    Queued,
    Running(TargetId),
    Settled,
}

/// Steps come first, since other work waits for them, and then the order of the suites.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Priority {
    is_last_of_its_chain: bool,
    pub action: ActionId,
}

pub struct Actions {
    nodes: Vec<Node>,
    unsettled: usize,
}

struct Node {
    spec: ActionSpec,
    state: State,
    dependents: Vec<ActionId>,
    unsettled_dependents: usize,
    /// The targets that its last look-up left it.
    allowed: Vec<TargetId>,
}

pub struct Settled {
    pub cases: Vec<CaseId>,
    /// The steps that nobody wants any more, and that are not under way.
    pub unwanted: Vec<ActionId>,
}

impl Actions {
    /// An action that no case leads to is settled from the start.
    pub fn new(specs: Vec<ActionSpec>) -> Self {
        let node = |spec| Node {
            spec,
            state: State::Settled,
            dependents: Vec::new(),
            unsettled_dependents: 0,
            allowed: Vec::new(),
        };
        let mut actions = Actions { nodes: specs.into_iter().map(node).collect(), unsettled: 0 };
        for action in (0..actions.nodes.len()).rev() {
            if actions.is_wanted(action) {
                let needs = actions.nodes[action].spec.needs.clone();
                actions.nodes[action].state = State::Waiting(needs.len());
                actions.unsettled += 1;
                for need in needs {
                    actions.nodes[need].dependents.push(action);
                    actions.nodes[need].unsettled_dependents += 1;
                }
            }
        }
        actions
    }

    pub fn state(&self, action: ActionId) -> State {
        self.nodes[action].state
    }

    pub fn set_state(&mut self, action: ActionId, state: State) {
        self.nodes[action].state = state;
    }

    pub fn targets(&self, action: ActionId) -> &[TargetId] {
        &self.nodes[action].spec.targets
    }

    pub fn allowed(&self, action: ActionId) -> &[TargetId] {
        &self.nodes[action].allowed
    }

    pub fn allow(&mut self, action: ActionId, targets: Vec<TargetId>) {
        self.nodes[action].allowed = targets;
    }

    pub fn dependents(&self, action: ActionId) -> &[ActionId] {
        &self.nodes[action].dependents
    }

    pub fn priority(&self, action: ActionId) -> Priority {
        Priority { is_last_of_its_chain: self.nodes[action].dependents.is_empty(), action }
    }

    pub fn is_wanted(&self, action: ActionId) -> bool {
        !self.nodes[action].spec.cases.is_empty() || self.nodes[action].unsettled_dependents > 0
    }

    pub fn unsettled(&self) -> impl Iterator<Item = ActionId> {
        (0..self.nodes.len()).filter(|&action| self.state(action) != State::Settled)
    }

    pub fn are_all_settled(&self) -> bool {
        self.unsettled == 0
    }

    pub fn settle(&mut self, action: ActionId) -> Settled {
        self.unsettled -= 1;
        let node = &mut self.nodes[action];
        node.state = State::Settled;
        let (cases, mut needs) =
            (std::mem::take(&mut node.spec.cases), std::mem::take(&mut node.spec.needs));
        needs.retain(|&need| {
            self.nodes[need].unsettled_dependents -= 1;
            !self.is_wanted(need)
                && matches!(self.state(need), State::Waiting(_) | State::Held(_) | State::Queued)
        });
        Settled { cases, unwanted: needs }
    }

    /// Returns those that now have all they need, in the order of the suites.
    pub fn satisfy_dependents(&mut self, action: ActionId) -> Vec<ActionId> {
        let mut ready = Vec::new();
        for index in (0..self.nodes[action].dependents.len()).rev() {
            let dependent = self.nodes[action].dependents[index];
            if let State::Waiting(needs) = &mut self.nodes[dependent].state {
                *needs -= 1;
                ready.extend((*needs == 0).then_some(dependent));
            }
        }
        ready
    }
}
