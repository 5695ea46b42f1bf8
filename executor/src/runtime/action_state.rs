//! What is known of each action, for as long as a case may ask.

use super::task::Origin;
use crate::outcome::{CommandReport, Outcome};
use crate::reuse::Reason;
use crate::schedule::ActionId;
use foldhash::HashMap;
use plan::Digest;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

#[derive(Default)]
pub struct ActionState {
    pub outcome: Option<Arc<Outcome>>,
    pub command: Option<Arc<CommandReport>>,
    pub workings: Vec<(std::path::PathBuf, Digest)>,
    pub origin: Option<Origin>,
    pub observed: Vec<Digest>,
    /// Who is to blame for its being of no use, and what to say.
    pub problem: Option<(ActionId, String)>,
    pub reason: Option<Reason>,
    pub why: Option<String>,
}

/// An action of which nothing is known takes no room.
#[derive(Default)]
pub struct ActionStates {
    known: HashMap<ActionId, Box<ActionState>>,
    blank: ActionState,
}

impl ActionState {
    pub fn warnings(&self) -> impl Iterator<Item = &String> {
        self.outcome.iter().flat_map(|outcome| &outcome.warnings)
    }
}

impl ActionStates {
    pub fn forget(&mut self, action: ActionId) {
        self.known.remove(&action);
    }
}

impl Index<ActionId> for ActionStates {
    type Output = ActionState;

    fn index(&self, action: ActionId) -> &ActionState {
        self.known.get(&action).map_or(&self.blank, |state| state)
    }
}

impl IndexMut<ActionId> for ActionStates {
    fn index_mut(&mut self, action: ActionId) -> &mut ActionState {
        self.known.entry(action).or_default()
    }
}
