//! Decides what happens next: an event in, effects out. It knows ids, and neither threads nor time.

mod actions;
mod messages;
mod targets;

#[cfg(test)]
mod tests;

pub use messages::*;
pub use targets::BACKLOG;

use actions::{Actions, State};
use std::cmp::Reverse;
use targets::Targets;

pub struct Scheduler {
    actions: Actions,
    targets: Targets,
    /// Look-ups and runs whose last event has yet to come.
    in_flight: usize,
    is_stopping: bool,
    effects: Vec<Effect>,
}

impl Scheduler {
    pub fn start(graph: Graph) -> (Scheduler, Vec<Effect>) {
        let actions = Actions::new(graph.actions);
        let wanted = actions.unsettled().flat_map(|action| actions.targets(action));
        let targets = Targets::new(&graph.targets, graph.local_slots, wanted.copied());
        let mut scheduler =
            Scheduler { actions, targets, in_flight: 0, is_stopping: false, effects: Vec::new() };
        // A case's own command comes first, so that its steps do not run in vain.
        let all: Vec<_> = scheduler.actions.unsettled().collect();
        for &action in all.iter().rev() {
            if scheduler.actions.targets(action).is_empty()
                && scheduler.actions.state(action) != State::Settled
            {
                scheduler.settle(action, Fate::NoTarget(action), Usable::No);
            }
        }
        for action in all {
            if scheduler.actions.state(action) == State::Waiting(0) {
                scheduler.look_up(action);
            }
        }
        let effects = scheduler.advance();
        (scheduler, effects)
    }

    pub fn handle(&mut self, event: Event) -> Vec<Effect> {
        match event {
            Event::LookedUp { action, answer } => self.looked_up(action, answer),
            Event::Started(action) => self.targets.started(action, self.running_on(action)),
            Event::SlotFreed(action) => self.targets.free_slot(action, self.running_on(action)),
            Event::Finished { action, attempt } => self.finished(action, attempt),
            Event::BuildChanged(target) => {
                self.targets.reveal(target);
                self.look_again(target);
            }
            Event::Resume(target) => self.targets.resume(target),
            Event::Stop => self.is_stopping = true,
        }
        self.advance()
    }

    /// Every case has been concluded, and no event is owed.
    pub fn is_finished(&self) -> bool {
        self.actions.are_all_settled()
    }

    fn running_on(&self, action: ActionId) -> TargetId {
        match self.actions.state(action) {
            State::Running(target) => target,
            state => unreachable!("action {action} is {state:?}, not running"),
        }
    }

    fn look_up(&mut self, action: ActionId) {
        let mut targets = self.actions.targets(action).to_vec();
        targets.retain(|&target| self.targets.is_alive(target));
        if targets.is_empty() {
            return self.settle(action, Fate::NoTarget(action), Usable::No);
        }
        self.actions.set_state(action, State::LookingUp);
        self.targets.lookup_began(self.actions.targets(action));
        self.in_flight += 1;
        self.effects.push(Effect::LookUp { action, targets });
    }

    fn looked_up(&mut self, action: ActionId, answer: Answer) {
        self.in_flight -= 1;
        self.targets.lookup_ended(self.actions.targets(action));
        match answer {
            Answer::Settled(usable) => self.settle(action, Fate::Settled(action), usable),
            _ if !self.actions.is_wanted(action) => {
                self.settle(action, Fate::Cancelled, Usable::No)
            }
            Answer::Miss { targets } => {
                self.actions.allow(action, targets);
                self.enqueue(action);
            }
            Answer::Likely { targets, cost }
                if targets.iter().all(|&target| self.targets.is_hidden(target)) =>
            {
                self.actions.set_state(action, State::Held(cost));
                self.targets.hold(action, cost, &targets);
                self.actions.allow(action, targets);
            }
            // A target showed its build, or died, while this was being looked up.
            Answer::Likely { .. } => self.look_up(action),
        }
    }

    fn enqueue(&mut self, action: ActionId) {
        let mut allowed = self.actions.allowed(action).to_vec();
        allowed.retain(|&target| self.targets.is_alive(target));
        if allowed.is_empty() {
            return self.look_up(action);
        }
        self.actions.set_state(action, State::Queued);
        self.targets.enqueue(self.actions.priority(action), &allowed);
        self.actions.allow(action, allowed);
    }

    /// Takes an action out of every queue that it is in.
    fn dequeue(&mut self, action: ActionId) {
        let allowed = self.actions.allowed(action);
        match self.actions.state(action) {
            State::Queued => self.targets.dequeue(self.actions.priority(action), allowed),
            State::Held(cost) => self.targets.unhold(action, cost, allowed),
            State::Waiting(_) | State::LookingUp | State::Running(_) | State::Settled => {}
        }
    }

    /// For all that waits for a target, once more is known of it.
    fn look_again(&mut self, target: TargetId) {
        for action in self.targets.waiting_for(target) {
            // Settling one can drop another.
            if matches!(self.actions.state(action), State::Queued | State::Held(_)) {
                self.dequeue(action);
                self.look_up(action);
            }
        }
    }

    fn finished(&mut self, action: ActionId, attempt: Attempt) {
        let target = self.running_on(action);
        self.in_flight -= 1;
        self.targets.finished(action, target);
        match attempt {
            Attempt::Settled(usable) => return self.settle(action, Fate::Settled(action), usable),
            Attempt::Cancelled => return self.settle(action, Fate::Cancelled, Usable::No),
            Attempt::Busy => self.targets.pause(target),
            Attempt::Unavailable => self.targets.kill(target),
        }
        if self.actions.is_wanted(action) {
            self.enqueue(action);
        } else {
            self.settle(action, Fate::Cancelled, Usable::No);
        }
        if !self.targets.is_alive(target) {
            self.look_again(target);
        }
    }

    /// Concludes an action's cases. One that is of no use to its dependents takes them with it.
    fn settle(&mut self, action: ActionId, fate: Fate, usable: Usable) {
        let mut ready = Vec::new();
        let mut to_settle = vec![action];
        while let Some(next) = to_settle.pop() {
            if self.actions.state(next) == State::Settled {
                continue;
            }
            self.dequeue(next);
            let settled = self.actions.settle(next);
            self.effects
                .extend(settled.cases.into_iter().map(|case| Effect::Conclude { case, fate }));
            self.effects.extend(
                self.targets.action_settled(self.actions.targets(next)).map(Effect::Release),
            );
            to_settle.extend(settled.unwanted);
            match usable {
                Usable::Yes if next == action => ready = self.actions.satisfy_dependents(next),
                Usable::Yes | Usable::No => to_settle.extend(self.actions.dependents(next)),
            }
        }
        for action in ready {
            if self.actions.state(action) == State::Waiting(0) {
                self.look_up(action);
            }
        }
    }

    fn advance(&mut self) -> Vec<Effect> {
        if !self.is_stopping {
            self.dispatch();
        } else if self.in_flight == 0 {
            for action in self.actions.unsettled().collect::<Vec<_>>() {
                self.settle(action, Fate::Cancelled, Usable::No);
            }
        }
        std::mem::take(&mut self.effects)
    }

    /// Keeps every slot busy. A shared one stays with its target, which may have a worker or a
    /// container ready there. Otherwise the longest queue goes first.
    fn dispatch(&mut self) {
        let mut order: Vec<_> = self.targets.with_work().collect();
        order.sort_by_key(|&target| {
            Reverse((
                Some(target) == self.targets.last_to_free_a_slot,
                self.targets.queue_length(target),
            ))
        });
        for &target in &order {
            while let Some(action) = self.targets.next_to_start(target) {
                let is_probe = matches!(self.actions.state(action), State::Held(_));
                self.dequeue(action);
                self.actions.set_state(action, State::Running(target));
                self.in_flight += 1;
                let slot = self.targets.take_slot(action, target);
                let mut others = self.actions.allowed(action).to_vec();
                others.retain(|&other| other != target && self.targets.is_alive(other));
                self.effects.push(Effect::Run(Placement {
                    action,
                    target,
                    slot,
                    is_probe,
                    others,
                }));
            }
        }
        for target in order {
            let next = self.targets.next_to_prefetch(target);
            self.effects.extend(next.map(|action| Effect::Prefetch { action, target }));
        }
    }
}
