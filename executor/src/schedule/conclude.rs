//! Gives cases their results, from what became of their actions.

use super::coordinator::{Coordinator, State};
use super::judge::command_failure;
use super::renew::Deferred;
use super::task::Judgement;
use super::workload::CaseId;
use crate::outcome::Outcome;
use crate::report::{CaseReport, CaseResult};
use crate::stop::Reason;
use plan::{ActionIndex, Status};
use std::sync::Arc;

impl Coordinator<'_, '_> {
    /// For an action that has completed, now or in an earlier run.
    pub(super) fn settle(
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
            let timeout = shared.call(case, step).timeout;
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
                let printed = outcome.last_words().and_then(|stream| shared.kept(&stream).ok());
                self.abandon(case, step, &command_failure(&outcome, &printed.unwrap_or_default()));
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
    pub(super) fn fail(&mut self, action: ActionIndex, problem: &str) {
        self.nodes[action].state = State::Dropped;
        for (case, step) in self.open_users(action).collect::<Vec<_>>() {
            self.abandon(case, step, problem);
        }
    }

    pub(super) fn abandon(&mut self, case: CaseId, step: Option<usize>, problem: &str) {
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
    pub(super) fn cancel(&mut self, case: CaseId) {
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
    pub(super) fn conclude(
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
}
