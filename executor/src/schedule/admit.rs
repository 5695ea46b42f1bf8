//! Decides which actions are wanted and fit their servers, and makes tasks of those that are ready.

use super::coordinator::{Coordinator, State};
use super::explain::Cause;
use super::task::Task;
use crate::report::CaseResult;
use plan::{ActionIndex, Source, Work};

impl Coordinator<'_, '_> {
    /// Holds every case against its server's list of commands, before anything is invoked.
    pub(super) fn admit(&mut self) {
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

    pub(super) fn fit(&mut self, index: ActionIndex) -> Result<(), String> {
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

    /// For an action that has all it needs.
    pub(super) fn make_ready(&mut self, action: ActionIndex) {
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
        let calls = self.open_users(action).map(|(case, step)| shared.call(case, step));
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
}
