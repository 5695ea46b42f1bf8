//! The one owner of a run's state. Workers only report to it.

use super::explain::{Cause, Explainer};
use super::pools::Pools;
use super::renew::Deferred;
use super::results::Results;
use super::sites::{Lane, SiteState};
use super::task::{Lookup, Message, Shared, SiteId, Storage, Task, guarded};
use super::workload::CaseId;
use crate::backend::Sites;
use crate::identity::Basis;
use crate::outcome::Outcome;
use crate::report::{RunFacts, Stint};
use crate::stop::GLANCE;
use foldhash::HashSet;
use plan::{ActionIndex, System};
use rayon::prelude::*;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Instant;

/// Look-ups report in batches of this size, so that the first commands need not wait for the last.
const LOOKUP_BATCH: usize = 256;

/// Each action is in exactly one of these.
pub(super) enum State {
    /// For this many of the actions that it needs.
    Waiting(usize),
    LookingUp(Arc<Task>),
    /// Cached, unless its site turns out to run another build now.
    Held(Arc<Task>),
    Queued(Arc<Task>),
    Running(Arc<Task>),
    Judging,
    Done(Arc<Outcome>),
    /// It has no outcome and will get none, or nobody wants it.
    Dropped,
}

pub(super) struct Node {
    pub state: State,
    pub lane: usize,
    /// The sites whose interface it fits.
    pub sites: Vec<SiteId>,
    /// Each case that needs it, with which of its steps it is, or `None` if it is the case's own.
    pub users: Vec<(CaseId, Option<usize>)>,
    pub cause: Cause,
    /// Its place in the timeline, once it has started.
    pub stint: Option<usize>,
    pub why: Option<String>,
}

pub(super) struct Coordinator<'r, 'o> {
    pub shared: Arc<Shared>,
    pub results: &'r mut Results<'o>,
    pub nodes: Vec<Node>,
    pub lanes: Vec<Lane>,
    pub sites: Vec<SiteState>,
    pub pools: Pools,
    pub sender: Sender<Message>,
    receiver: Receiver<Message>,
    /// Messages that workers still owe.
    pub awaited: usize,
    pub to_look_up: Vec<Arc<Task>>,
    pub explainer: Explainer,
    pub deferred: Vec<Deferred>,
    pub started: Instant,
    pub ending: Ending,
    pub warnings: Vec<String>,
}

#[derive(Default)]
pub struct Ending {
    pub timeline: Vec<Stint>,
    /// Suites with a result that the next run cannot count on.
    pub unrepeatable_suites: HashSet<usize>,
}

impl<'r, 'o> Coordinator<'r, 'o> {
    pub fn new(
        shared: Arc<Shared>,
        systems: Vec<System>,
        connected: Vec<Sites>,
        results: &'r mut Results<'o>,
        started: Instant,
    ) -> Self {
        let node = |action| Node {
            state: State::Waiting(shared.workload.graph.needs(action).count()),
            // An action of a system that was not connected belongs to no selected case.
            lane: systems.binary_search(&shared.action(action).system).unwrap_or(usize::MAX),
            sites: Vec::new(),
            users: Vec::new(),
            cause: Cause::Unknown,
            stint: None,
            why: None,
        };
        let nodes = shared.workload.graph.indices().map(node).collect();
        let (mut lanes, mut sites) = (Vec::new(), Vec::new());
        for (system, connected) in systems.into_iter().zip(connected) {
            let first = sites.len();
            let mut ids = first..;
            let absence = connected
                .map(|found| {
                    sites.extend(found.into_iter().map(|site| {
                        SiteState::new(site, ids.next().unwrap_or_default(), lanes.len(), &system)
                    }))
                })
                .err();
            lanes.push(Lane {
                system,
                sites: first..sites.len(),
                absence,
                queue: Default::default(),
                lookups: 0,
            });
        }
        let (sender, receiver) = channel();
        let (pools, explainer) = (Pools::new(&shared, &sites), Explainer::default());
        let (to_look_up, deferred, ending, warnings) = Default::default();
        Coordinator {
            shared,
            results,
            nodes,
            lanes,
            sites,
            pools,
            sender,
            receiver,
            awaited: 0,
            to_look_up,
            explainer,
            deferred,
            started,
            ending,
            warnings,
        }
    }

    pub fn run(mut self, facts: &mut RunFacts) -> Ending {
        self.admit();
        loop {
            let is_stopping = self.shared.stop.reason().is_some();
            if !is_stopping {
                self.confirm_results(false);
                self.dispatch();
                self.start_lookups();
            }
            let is_waiting = self.lanes.iter().any(|lane| !lane.queue.is_empty())
                || self.sites.iter().any(|site| !site.held.is_empty());
            let is_idle = self.awaited == 0 && (is_stopping || !is_waiting);
            if is_idle {
                self.confirm_results(true);
            }
            self.results.show_progress();
            if is_idle && self.awaited == 0 {
                break;
            }
            let wait = self.next_retry().map_or(GLANCE, |retry| {
                retry.saturating_duration_since(Instant::now()).min(GLANCE)
            });
            let mut next = self.receiver.recv_timeout(wait).ok();
            while let Some(message) = next {
                self.handle(message);
                next = self.receiver.try_recv().ok();
            }
        }
        self.renew_references(facts);
        (0..self.shared.workload.cases.len()).for_each(|case| self.cancel(case));
        self.explainer.save(&self.shared);
        facts.notes.extend(self.reuse_notes());
        facts.warnings.append(&mut self.warnings);
        facts.warnings.extend(self.sites.iter().flat_map(|site| site.venue.backend.close()));
        self.ending
    }

    /// Those of an action's users that still have no result.
    pub fn open_users(&self, action: ActionIndex) -> impl Iterator<Item = (CaseId, Option<usize>)> {
        self.nodes[action]
            .users
            .iter()
            .copied()
            .filter(|(case, _)| self.results.is_open(self.shared.entry(*case).address.position))
    }

    pub fn look_up(&mut self, task: Arc<Task>) {
        let node = &mut self.nodes[task.action];
        self.lanes[node.lane].lookups += 1;
        node.state = State::LookingUp(task.clone());
        self.to_look_up.push(task);
    }

    fn start_lookups(&mut self) {
        if self.to_look_up.is_empty() {
            return;
        }
        let venues = |task: &Task| {
            self.nodes[task.action]
                .sites
                .iter()
                .map(|&site| &self.sites[site])
                .filter(|site| site.death.is_none())
                .map(|site| site.venue.clone())
                .collect()
        };
        let tasks: Vec<(_, Vec<_>)> = std::mem::take(&mut self.to_look_up)
            .into_iter()
            .map(|task| (task.clone(), venues(&task)))
            .collect();
        self.awaited += tasks.len().div_ceil(LOOKUP_BATCH);
        let (shared, sender) = (self.shared.clone(), self.sender.clone());
        self.pools.on_cpu(move || {
            let look = |(task, venues): &(Arc<Task>, Vec<_>)| {
                let venues = if shared.stop.reason().is_some() { &[] } else { &venues[..] };
                (
                    task.action,
                    guarded(|| super::lookup::look_up(&shared, task, venues))
                        .unwrap_or_else(|_| super::lookup::look_up(&shared, task, &[])),
                )
            };
            // The receiver outlives every message that is awaited.
            tasks.chunks(LOOKUP_BATCH).for_each(|batch| {
                drop(sender.send(Message::Looked(batch.par_iter().map(look).collect())))
            });
        });
    }

    fn handle(&mut self, message: Message) {
        self.awaited -=
            usize::from(!matches!(message, Message::Started { .. } | Message::SlotFreed { .. }));
        match message {
            Message::Looked(lookups) => {
                lookups.into_iter().for_each(|(action, lookup)| self.looked(action, lookup))
            }
            Message::Started { action, at } => self.started(action, at),
            Message::SlotFreed { action, at } => self.free_slot(action, at),
            Message::Ran { action, venue, result } => self.ran(action, *venue, result),
            Message::Judged { action, site, result } => {
                self.sites[site].in_flight -= 1;
                match result {
                    Ok((judgement, storage)) => {
                        match storage {
                            Storage::Stored => {}
                            Storage::Unstored => self.mark_unrepeatable(action),
                            Storage::Pending(pending) => {
                                self.sites[site].watch.pending.push((action, *pending))
                            }
                        }
                        self.settle(action, judgement, true);
                    }
                    Err(problem) => self.fail(action, &problem),
                }
            }
            Message::Prefetched(site) => self.sites[site].is_prefetching = false,
            Message::Read { site, began, reading } => self.fingerprint_read(site, began, reading),
            Message::Stored => {}
        }
    }

    fn looked(&mut self, action: ActionIndex, lookup: Lookup) {
        let node = &mut self.nodes[action];
        let State::LookingUp(task) = &node.state else {
            unreachable!("only a look-up ends that state")
        };
        let task = task.clone();
        self.lanes[node.lane].lookups -= 1;
        match lookup {
            Lookup::Hit(judgement) => self.settle(action, judgement, false),
            // The site revealed its build, or died, while this was being looked up.
            Lookup::Likely { site, .. }
                if !self.sites[site].is_unconfirmed() || self.sites[site].death.is_some() =>
            {
                self.look_up(task)
            }
            Lookup::Likely { site, duration } => {
                node.state = State::Held(task);
                self.sites[site].held.push((duration, action));
            }

            Lookup::Miss(recipe, miss) => {
                if node.cause == Cause::Unknown {
                    node.cause = Cause::Miss(miss);
                }
                self.nodes[action].why = self.explain(action, &recipe);
                self.enqueue(task);
            }
        }
    }

    pub fn mark_unrepeatable(&mut self, action: ActionIndex) {
        let suites =
            self.nodes[action].users.iter().map(|(case, _)| self.shared.entry(*case).address.suite);
        self.ending.unrepeatable_suites.extend(suites);
    }

    /// One line for each system whose results cannot be reused, with what would change that.
    fn reuse_notes(&self) -> Vec<String> {
        let note = |site: &SiteState| match &site.venue.identity.basis {
            Basis::Absent(Some(advice)) => Some(format!(
                "results of {} are not reused, since nothing identifies its build: {advice}",
                self.lanes[site.lane].system
            )),
            _ => None,
        };
        let mut notes: Vec<_> = self
            .sites
            .iter()
            .filter(|_| self.shared.settings.cache.enabled)
            .filter_map(note)
            .collect();
        notes.dedup();
        notes
    }
}
