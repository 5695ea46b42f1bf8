//! The one owner of a run's state. Workers only report to it.

use super::dispatch::{Lane, Pools, SiteState};
use super::explain::{Cause, Explainer};
use super::judge::command_failure;
use super::renew::Deferred;
use super::results::Results;
use super::task::{Judgement, Lookup, Message, Shared, SiteId, Storage, Task, guarded};
use super::workload::CaseId;
use crate::backend::Sites;
use crate::cache::Cache;
use crate::cache::history::LastInbox;
use crate::identity::Basis;
use crate::outcome::Outcome;
use crate::report::{CaseReport, CaseResult, RunFacts, Stint};
use crate::stop::{GLANCE, Reason};
use foldhash::HashSet;
use plan::{ActionIndex, Source, Status, System, Work};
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

/// A 2025 server probably still runs the container that it ran last time.
pub fn recall_inboxes(systems: &[System], sites: &mut [Sites], cache: &Cache) {
    for (system, sites) in systems.iter().zip(sites) {
        for site in sites
            .iter_mut()
            .flatten()
            .filter(|site| site.identity.basis == Basis::Unconfirmed(None))
        {
            site.identity.basis =
                Basis::Unconfirmed(cache.recall::<LastInbox>(&site.label(system)).0);
        }
    }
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

    /// Holds every case against its server's list of commands, before anything is invoked.
    fn admit(&mut self) {
        let shared = self.shared.clone();
        let graph = &shared.workload.graph;
        let mut fits = vec![None; self.nodes.len()];
        for (case, entry) in shared.workload.cases.iter().enumerate() {
            let run = match &entry.case.work {
                Work::Run(run) => run,
                Work::Skip(reason) => {
                    self.conclude(
                        case,
                        entry.report(CaseResult::Skipped, Some(reason.clone())),
                        None,
                    );
                    continue;
                }
            };
            let uses = || {
                [(None, &run.call)]
                    .into_iter()
                    .chain(run.steps.iter().enumerate().map(|(step, (_, call))| (Some(step), call)))
            };
            let uses = || uses().map(|(step, call)| (step, graph.index(&call.action)));
            let mut misfit = |(step, action): (Option<usize>, ActionIndex)| {
                Some((step, fits[action].get_or_insert_with(|| self.fit(action)).clone().err()?))
            };
            match uses().find_map(&mut misfit) {
                Some((step, problem)) => self.abandon(case, step, &problem),
                None => {
                    uses().for_each(|(step, action)| self.nodes[action].users.push((case, step)))
                }
            }
        }
        for action in graph.indices() {
            if matches!(self.nodes[action].state, State::Waiting(0)) {
                self.make_ready(action);
            }
        }
    }

    fn fit(&mut self, index: ActionIndex) -> Result<(), String> {
        let (action, node) = (self.shared.action(index), &mut self.nodes[index]);
        let lane = &self.lanes[node.lane];
        let mut problem = lane.absence.clone();
        for site in lane.sites.clone() {
            match self.sites[site].venue.backend.interface().map(|spec| spec.bind(action)) {
                Some(Err(misfit)) => problem = Some(misfit),
                _ => node.sites.push(site),
            }
        }
        if node.sites.is_empty() { Err(problem.unwrap_or_default()) } else { Ok(()) }
    }

    /// Those of an action's users that still have no result.
    pub fn open_users(&self, action: ActionIndex) -> impl Iterator<Item = (CaseId, Option<usize>)> {
        self.nodes[action]
            .users
            .iter()
            .copied()
            .filter(|(case, _)| self.results.is_open(self.shared.entry(*case).address.position))
    }

    /// For an action that has all it needs.
    fn make_ready(&mut self, action: ActionIndex) {
        let shared = self.shared.clone();
        let mut inputs = Vec::new();
        for (_, source) in shared.action(action).files() {
            let Source::Output { action: step, name } = source else { continue };
            let step = shared.workload.graph.index(step);
            let State::Done(outcome) = &self.nodes[step].state else {
                unreachable!("its steps are done")
            };
            match outcome.output(name.as_deref()) {
                Ok(output) => inputs.push((source.clone(), output.digest)),
                Err(problem) => {
                    for (case, _) in self.open_users(action).collect::<Vec<_>>() {
                        let role = self.nodes[step]
                            .users
                            .iter()
                            .find(|(user, _)| *user == case)
                            .and_then(|(_, role)| *role);
                        self.abandon(case, role, &problem);
                    }
                }
            }
        }
        let calls = self.open_users(action).map(|(case, step)| {
            *step.map_or(&shared.entry(case).run().call, |step| {
                &shared.entry(case).run().steps[step].1
            })
        });
        let Some((timeout, cache)) =
            calls.map(|call| (call.timeout, call.cache)).reduce(|a, b| (a.0.max(b.0), a.1 && b.1))
        else {
            self.nodes[action].state = State::Dropped;
            return;
        };
        let cases: Vec<_> = self
            .open_users(action)
            .filter(|(_, step)| step.is_none())
            .map(|(case, _)| case)
            .collect();
        let is_step = self.open_users(action).any(|(_, step)| step.is_some());
        let settings = &shared.settings;
        let cause = match () {
            () if !settings.cache.enabled => Cause::CacheOff,
            () if !cache => Cause::OptedOut,
            () if settings.selection.rerun_failed => Cause::Rerun,
            () => Cause::Unknown,
        };
        let (may_store, may_reuse) = (settings.cache.enabled && cache, cause == Cause::Unknown);
        self.nodes[action].cause = cause;
        self.look_up(Task { action, inputs, cases, is_step, timeout, may_reuse, may_store }.into());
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

    /// For an action that has completed, now or in an earlier run.
    fn settle(
        &mut self,
        action: ActionIndex,
        Judgement { outcome, recipe, reports }: Judgement,
        ran: bool,
    ) {
        let shared = self.shared.clone();
        if ran {
            self.nodes[action].why = self.explain(action, &recipe);
        }
        self.explainer.note(&shared, &self.nodes[action].users, recipe);
        self.nodes[action].state = State::Done(outcome.clone());
        // It ran under the longest timeout that any case gave it, which others may not allow.
        for (case, step) in self.open_users(action).collect::<Vec<_>>() {
            let run = shared.entry(case).run();
            let timeout = step.map_or(run.call.timeout, |step| run.steps[step].1.timeout);
            if outcome.duration > timeout {
                self.abandon(
                    case,
                    step,
                    &format!(
                        "timed out after {} s: it takes {:.2} s",
                        timeout.as_secs_f64(),
                        outcome.duration.as_secs_f64()
                    ),
                );
            } else if step.is_some() && outcome.status == Status::Failed {
                let stderr = outcome.streams.and_then(|[_, stderr]| shared.kept(&stderr).ok());
                self.abandon(case, step, &command_failure(&outcome, &stderr.unwrap_or_default()));
            }
        }
        for (case, report) in reports {
            if !shared.awaits_renewal(case) {
                self.conclude(case, report, Some(outcome.clone()));
            } else if self.results.is_open(shared.entry(case).address.position) {
                self.deferred.push(Deferred {
                    case,
                    outcome: outcome.clone(),
                    cached: report.cached,
                });
            }
        }
        for dependent in
            shared.workload.graph.dependents(action).collect::<Vec<_>>().into_iter().rev()
        {
            if let State::Waiting(needs) = &mut self.nodes[dependent].state {
                *needs -= 1;
                if *needs == 0 {
                    self.make_ready(dependent);
                }
            }
        }
    }

    /// For an action that did not complete.
    pub fn fail(&mut self, action: ActionIndex, problem: &str) {
        self.nodes[action].state = State::Dropped;
        for (case, step) in self.open_users(action).collect::<Vec<_>>() {
            self.abandon(case, step, problem);
        }
    }

    fn abandon(&mut self, case: CaseId, step: Option<usize>, problem: &str) {
        let entry = self.shared.entry(case);
        let report = match step {
            Some(step) => entry.report(
                CaseResult::Blocked,
                Some(format!("blocked by the step `{}`: {problem}", entry.run().steps[step].0)),
            ),
            None => entry.report(CaseResult::Error, Some(problem.into())),
        };
        self.conclude(case, report, None);
    }

    /// Ends a case that the run did not get to. Nothing that is left open passes.
    fn cancel(&mut self, case: CaseId) {
        let entry = self.shared.entry(case);
        if self.results.is_open(entry.address.position) {
            let reason = match self.shared.stop.reason() {
                Some(Reason::Interrupt) => "cancelled: the run was interrupted",
                Some(Reason::FailFast) => "cancelled by --fail-fast",
                None => "it was never run, which is a bug in qcrbox-suite",
            };
            let mut report = entry.report(CaseResult::Error, Some(reason.into()));
            report.details_mut().cancelled = true;
            report.details_mut().preconditions.clear();
            self.conclude(case, report, None);
        }
    }

    /// The first result of a case stands.
    pub fn conclude(
        &mut self,
        case: CaseId,
        mut report: CaseReport,
        outcome: Option<Arc<Outcome>>,
    ) {
        let entry = self.shared.entry(case);
        if !self.results.is_open(entry.address.position) {
            return;
        }
        for (step, call) in entry.case.run().into_iter().flat_map(|run| run.calls()) {
            let node = &self.nodes[self.shared.workload.graph.index(&call.action)];
            let labelled = |text: &String| {
                step.map_or_else(|| text.clone(), |id| format!("step `{id}`: {text}"))
            };
            if let State::Done(outcome) = &node.state {
                outcome
                    .warnings
                    .iter()
                    .for_each(|warning| report.details_mut().warnings.push(labelled(warning)));
            }
            node.why.iter().for_each(|why| report.details_mut().why.push(labelled(why)));
            if let (None, None, Some(stint)) = (step, &outcome, node.stint) {
                report.seconds = self.ending.timeline[stint].seconds;
            }
        }
        if report.result.is_trouble()
            && self.shared.settings.fail_fast
            && !self.shared.settings.dry_run
        {
            self.shared.stop.fail_fast();
        }
        let wanted = self.shared.settings.wanted;
        let is_kept = wanted.all_outputs || wanted.failed_outputs && report.result.is_trouble();
        self.results.conclude(entry.address.position, report, outcome.filter(|_| is_kept));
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
