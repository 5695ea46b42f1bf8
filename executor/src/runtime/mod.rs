//! Carries out what the scheduler decides. One thread owns the run's state, and workers report to it.

mod action_state;
mod attempt;
mod busy;
mod command_report;
mod conclusions;
mod context;
mod judge;
mod kept;
mod lookup;
mod parts;
mod pools;
mod references;
mod reports;
mod task;
mod timeline;
mod workload;

pub use conclusions::SuiteBases;
pub use context::{Context, KeptOutputs, Options, Place};
pub use references::{CheckAddress, Consent, ReferenceUpdate};
pub use reports::Reports;
pub use workload::{Address, Adjustments, Workload};

use crate::backend::{Busy, RunError};
use crate::outcome::{Event as Progress, ReferenceChange, Remarks, SlotUse};
use crate::process::POLL_INTERVAL;
use crate::reuse::Reason;
use crate::schedule::{
    ActionId, Answer, Attempt, Effect, Event, Placement, Scheduler, TargetId, Usable,
};
use busy::BusyTargets;
use conclusions::{Conclusions, Settlement};
use lookup::Lookup;
use pools::Pools;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::time::Instant;
use task::{Judgement, Task};
use timeline::Timeline;

/// What workers report.
enum Message {
    LookedUp(Vec<(ActionId, Lookup)>),
    Started { placement: Placement, at: Instant },
    SlotFreed { action: ActionId, at: Instant },
    BuildChanged(TargetId),
    Finished { placement: Placement, result: Result<Box<Judgement>, RunError> },
}

/// What a run leaves besides its reports.
pub struct Aftermath {
    pub commands: usize,
    pub timeline: Vec<SlotUse>,
    pub suites: SuiteBases,
    pub remarks: Remarks,
    pub references: Vec<ReferenceChange>,
}

struct Runtime<'r, 'o> {
    context: Arc<Context>,
    scheduler: Scheduler,
    effects: VecDeque<Effect>,
    /// Those of the actions that are neither waiting nor settled.
    tasks: Vec<Option<Arc<Task>>>,
    conclusions: Conclusions<'r, 'o>,
    timeline: Timeline,
    /// They have no slot, and so are not on the timeline.
    instant_commands: usize,
    busy: BusyTargets,
    pools: Pools,
    sender: Sender<Message>,
    is_stopping: bool,
}

/// Gives every case of the workload its report. `began` is the timeline's zero.
pub fn run(context: &Arc<Context>, reports: &mut Reports, began: Instant) -> Aftermath {
    let (sender, receiver) = channel();
    let (scheduler, effects) = Scheduler::start(context.graph());
    let mut runtime = Runtime {
        context: context.clone(),
        scheduler,
        effects: effects.into(),
        tasks: vec![None; context.workload.actions()],
        conclusions: Conclusions::new(context.clone(), reports),
        timeline: Timeline::new(began),
        instant_commands: 0,
        busy: BusyTargets::default(),
        pools: Pools::new(context),
        sender,
        is_stopping: false,
    };
    loop {
        runtime.carry_out_effects();
        if runtime.scheduler.is_finished() {
            break;
        }
        runtime.conclusions.show_progress();
        let wait = runtime.busy.next_retry().map_or(POLL_INTERVAL, |left| left.min(POLL_INTERVAL));
        if let Ok(message) = receiver.recv_timeout(wait) {
            runtime.receive(message);
        }
        runtime.look_at_the_clock();
    }
    let Runtime { conclusions, timeline, instant_commands, sender, .. } = runtime;
    // Each worker holds a sender, so the channel closes when the last has ended.
    drop(sender);
    receiver.iter().for_each(drop);
    let (suites, remarks, references) = conclusions.finish();
    let timeline = timeline.finish();
    Aftermath { commands: timeline.len() + instant_commands, timeline, suites, remarks, references }
}

impl Runtime<'_, '_> {
    fn tell(&mut self, event: Event) {
        tracing::trace!(?event);
        self.effects.extend(self.scheduler.handle(event));
    }

    fn look_at_the_clock(&mut self) {
        for target in self.busy.due() {
            self.tell(Event::Resume(target));
        }
        for (target, place) in self.context.places.iter().enumerate() {
            if place.tracker.claim_reading() {
                self.in_background(move |context| {
                    context.places[target].tracker.confirm(&context.results)
                });
            }
        }
    }

    fn carry_out_effects(&mut self) {
        let mut lookups = Vec::new();
        loop {
            if !self.is_stopping && self.context.stop.reason().is_some() {
                self.is_stopping = true;
                self.tell(Event::Stop);
            }
            let Some(effect) = self.effects.pop_front() else { break };
            tracing::debug!(?effect);
            match effect {
                Effect::LookUp { action, targets } => {
                    lookups.extend(self.prepare(action).map(|task| (task, targets)))
                }
                Effect::Run(placement) if self.context.options.dry_run => self.rehearse(placement),
                Effect::Run(placement) => {
                    if placement.is_probe {
                        self.conclusions.must_run(placement.action, Reason::Probe, None);
                    }
                    attempt::start(
                        &self.context,
                        self.task(placement.action),
                        placement,
                        &self.pools,
                        self.sender.clone(),
                    );
                }
                Effect::Prefetch { .. } if self.context.options.dry_run => {}
                Effect::Prefetch { action, target } => {
                    let task = self.task(action);
                    self.in_background(move |context| attempt::prefetch(context, &task, target));
                }
                Effect::Conclude { case, fate } => self.conclusions.conclude(case, fate),
                Effect::Release(target) if self.timeline.has_used(target) => {
                    self.in_background(move |context| {
                        context.places[target].target.backend.release()
                    });
                }
                Effect::Release(_) => {}
            }
        }
        lookup::start(&self.context, lookups, &self.pools, &self.sender);
    }

    fn task(&self, action: ActionId) -> Arc<Task> {
        self.tasks[action].clone().expect("it has been looked up")
    }

    /// `None` if one of its steps lacks the output that it takes.
    fn prepare(&mut self, action: ActionId) -> Option<Arc<Task>> {
        match Task::new(&self.context, action, |step| self.conclusions.outcome(step)) {
            Ok(task) => Some(self.tasks[action].insert(Arc::new(task)).clone()),
            Err((step, lack)) => {
                let usable = self
                    .settle(action, Settlement::Error { culprit: step, message: lack.to_string() });
                self.tell(Event::LookedUp { action, answer: Answer::Settled(usable) });
                None
            }
        }
    }

    /// `--dry-run` says that an action would run, and takes a hidden build to be unchanged.
    fn rehearse(&mut self, Placement { action, target, is_probe, .. }: Placement) {
        if is_probe {
            self.conclusions.must_run(action, Reason::Probe, None);
        }
        let tracker = &self.context.places[target].tracker;
        if tracker.identity().is_hidden() {
            tracker.assume_unchanged();
            self.tell(Event::BuildChanged(target));
        }
        self.conclusions.settle(action, Settlement::WouldRun);
        self.tell(Event::Finished { action, attempt: Attempt::Settled(Usable::No) });
    }

    fn settle(&mut self, action: ActionId, settlement: Settlement) -> Usable {
        self.tasks[action] = None;
        self.conclusions.settle(action, settlement)
    }

    fn receive(&mut self, message: Message) {
        match message {
            Message::LookedUp(lookups) => {
                for (action, lookup) in lookups {
                    let answer = self.answer(action, lookup);
                    self.tell(Event::LookedUp { action, answer });
                }
            }
            Message::Started { placement, at } => {
                self.busy.accepted(placement.target);
                let SlotUse { slot, label, .. } =
                    self.timeline.start(&self.context, &placement, at);
                self.conclusions.observe(Progress::Started { slot, label });
                self.tell(Event::Started(placement.action));
            }
            Message::SlotFreed { action, at } => {
                self.end_slot_use(action, at);
                self.tell(Event::SlotFreed(action));
            }
            Message::BuildChanged(target) => self.tell(Event::BuildChanged(target)),
            Message::Finished { placement, result } => {
                self.end_slot_use(placement.action, Instant::now());
                let attempt = self.attempt(&placement, result);
                self.tell(Event::Finished { action: placement.action, attempt });
            }
        }
    }

    fn end_slot_use(&mut self, action: ActionId, at: Instant) {
        if let Some(used) = self.timeline.end(action, at) {
            self.conclusions.observe(Progress::Ended { slot: &used.slot });
            self.busy.command_ended();
        }
    }

    fn answer(&mut self, action: ActionId, lookup: Lookup) -> Answer {
        match lookup {
            Lookup::Hit(judgement) => {
                Answer::Settled(self.settle(action, Settlement::Judged(judgement)))
            }
            Lookup::Ran(judgement, reason) => {
                self.instant_commands += 1;
                self.conclusions.must_run(action, reason, None);
                Answer::Settled(self.settle(action, Settlement::Judged(judgement)))
            }
            Lookup::Likely { targets, cost } => Answer::Likely { targets, cost },
            Lookup::Miss { targets, recipe, reason } => {
                tracing::debug!(action, ?reason, "it has to run");
                self.conclusions.must_run(action, reason, Some(&recipe));
                Answer::Miss { targets }
            }
        }
    }

    fn attempt(
        &mut self,
        placement: &Placement,
        result: Result<Box<Judgement>, RunError>,
    ) -> Attempt {
        let Placement { action, target, .. } = *placement;
        let message = match result {
            Ok(judgement) => {
                return Attempt::Settled(self.settle(action, Settlement::Judged(judgement)));
            }
            Err(RunError::Cancelled(_)) => return Attempt::Cancelled,
            Err(RunError::Unavailable(cause)) => {
                self.conclusions.target_died(target, cause);
                return Attempt::Unavailable;
            }
            Err(RunError::Busy(Busy::Ours)) => {
                self.busy.with_our_work(target);
                return Attempt::Busy;
            }
            Err(RunError::Busy(Busy::Stuck(work))) => {
                if self.busy.keep_waiting(placement, self.task(action).timeout) {
                    return Attempt::Busy;
                }
                format!("{} stayed busy with {work}", self.context.places[target].tracker.label())
            }
            Err(RunError::Other(error)) => error.to_string(),
        };
        Attempt::Settled(self.settle(action, Settlement::Error { culprit: action, message }))
    }

    /// The run waits for it before it ends.
    fn in_background(&self, work: impl FnOnce(&Context) + Send + 'static) {
        let (context, sender) = (self.context.clone(), self.sender.clone());
        self.pools.on_io(move || {
            let _ = pools::guarded(|| work(&context));
            drop(sender);
        });
    }
}
