//! One task at one site, as a worker thread holds it.

use super::task::{Message, Shared, Task, Venue};
use crate::backend::{Host, Job};
use crate::outcome::Trouble;
use plan::{Digest, Source};
use std::cell::Cell;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Instant;

/// What a worker thread needs for one task at one site.
pub struct Errand {
    pub shared: Arc<Shared>,
    pub task: Arc<Task>,
    pub venue: Venue,
    pub sender: Sender<Message>,
}

impl Errand {
    pub fn job(&self) -> Job<'_> {
        Job {
            action: self.shared.action(self.task.action),
            timeout: self.task.timeout,
            stop: &self.shared.stop,
            revision: self.venue.identity.reading().map(|reading| reading.revision),
            host: self,
            started: Cell::new(None),
            ended: Cell::new(None),
        }
    }

    pub fn send(&self, message: Message) {
        self.sender.send(message).expect("the coordinator waits for every errand");
    }
}

impl Host for Errand {
    fn digest(&self, source: &Source) -> Digest {
        self.task.digest(source).expect("a task's inputs are all known")
    }

    fn read(&self, source: &Source) -> Result<Vec<u8>, Trouble> {
        self.shared.kept(&self.digest(source)).map_err(Trouble::Error)
    }

    fn command_started(&self) {
        self.send(Message::Started { action: self.task.action, at: Instant::now() });
    }

    fn slot_freed(&self) {
        self.send(Message::SlotFreed { action: self.task.action, at: Instant::now() });
    }
}
