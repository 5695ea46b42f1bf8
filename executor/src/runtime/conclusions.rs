//! Gives cases their reports, from what became of their actions.

use super::action_state::{ActionState, ActionStates};
use super::context::{Context, KeptOutputs};
use super::parts::Parts;
use super::references::{self, Deferred};
use super::reports::Reports;
use super::task::{Judgement, Origin, Task};
use super::{command_report, kept};
use crate::outcome::{CaseReport, CaseResult, Event, Outcome, ReferenceChange, Remarks};
use crate::process::StopReason;
use crate::reuse::{Explainer, Reason};
use crate::schedule::{ActionId, CaseId, Fate, TargetId, Usable};
use foldhash::{HashMap, HashSet};
use plan::{Digest, Recipe, Step, Work};
use std::sync::Arc;

/// What became of an action.
pub enum Settlement {
    Judged(Box<Judgement>),
    /// The culprit is the action itself, or a step that lacks the output that it takes.
    Error {
        culprit: ActionId,
        message: String,
    },
    WouldRun,
}

/// What the results of each suite rest on.
#[derive(Default)]
pub struct SuiteBases {
    /// The suites with a result that the next run cannot count on.
    pub unrepeatable: HashSet<usize>,
    pub observed: HashMap<usize, std::collections::BTreeSet<Digest>>,
}

pub struct Conclusions<'r, 'o> {
    context: Arc<Context>,
    reports: &'r mut Reports<'o>,
    actions: ActionStates,
    /// From the moment that they are made until the scheduler concludes their cases.
    judged: HashMap<CaseId, CaseReport>,
    deferred: Vec<Deferred>,
    parts: Parts,
    dead_targets: HashMap<TargetId, String>,
    explainer: Explainer,
    suites: SuiteBases,
    remarks: Remarks,
}

impl<'r, 'o> Conclusions<'r, 'o> {
    /// Skipped cases are concluded at once.
    pub fn new(context: Arc<Context>, reports: &'r mut Reports<'o>) -> Self {
        for entry in &context.workload.cases {
            if let Work::Skip(reason) = &entry.case.work {
                let mut report = entry.report(CaseResult::Skipped, Some(reason.clone()));
                entry.add_summary(&mut report);
                reports.add(entry.address.position, report, None);
            }
        }
        let explainer = Explainer::new(context.history.clone());
        let (actions, judged, deferred, parts, dead_targets, suites, remarks) = Default::default();
        Conclusions {
            context,
            reports,
            actions,
            judged,
            deferred,
            parts,
            dead_targets,
            explainer,
            suites,
            remarks,
        }
    }

    pub fn observe(&mut self, event: Event) {
        self.reports.observe(event);
    }

    pub fn show_progress(&mut self) {
        self.reports.show_progress();
    }

    /// Of a step that was settled as usable.
    pub fn outcome(&self, step: ActionId) -> &Outcome {
        self.actions[step].outcome.as_ref().expect("its dependents wait for it")
    }

    pub fn must_run(&mut self, action: ActionId, reason: Reason, recipe: Option<&Recipe>) {
        self.actions[action].reason = Some(reason.clone());
        if self.context.options.explain {
            // Without a recipe, nothing is known to have changed.
            let labels = self.context.workload.labels(action).filter(|_| recipe.is_some());
            self.actions[action].why =
                Some(self.explainer.explain(labels, recipe.unwrap_or(&Recipe::default()), reason));
        }
    }

    pub fn target_died(&mut self, target: TargetId, cause: String) {
        let is_news = self.dead_targets.insert(target, cause.clone()).is_none();
        let mut fellows = self
            .context
            .systems
            .values()
            .flatten()
            .filter(|targets| targets.contains(&target))
            .cloned()
            .flatten();
        if is_news && fellows.any(|other| !self.dead_targets.contains_key(&other)) {
            let label = self.context.places[target].tracker.label();
            self.remarks.warn(format!("the work of {label} moved to other stacks: {cause}"));
        }
    }

    pub fn settle(&mut self, action: ActionId, settlement: Settlement) -> Usable {
        match settlement {
            Settlement::WouldRun => return Usable::No,
            Settlement::Error { culprit, message } => {
                self.actions[action].problem = Some((culprit, message))
            }
            Settlement::Judged(judgement) => {
                let Judgement {
                    outcome,
                    recipe,
                    reports,
                    workings,
                    command,
                    failure,
                    observed,
                    origin,
                } = *judgement;
                match (&origin, self.actions[action].reason.clone()) {
                    // Only now is the build certain.
                    (Origin::Fresh { .. }, Some(reason)) => {
                        self.must_run(action, reason, Some(&recipe))
                    }
                    (Origin::Fresh { .. }, None) | (Origin::Cache, _) => {
                        self.actions[action].why = None
                    }
                }
                let is_trivial = self.actions[action].reason == Some(Reason::Trivial);
                if self.context.caches && !self.context.options.dry_run && !is_trivial {
                    self.context
                        .workload
                        .labels(action)
                        .for_each(|label| self.explainer.note(&label, &recipe));
                }
                self.judged.extend(reports);
                let state = &mut self.actions[action];
                (state.outcome, state.origin, state.observed) =
                    (Some(outcome), Some(origin), observed);
                (state.command, state.workings) = (command.map(Arc::new), workings);
                state.problem = failure.map(|failure| (action, failure));
            }
        }
        if self.actions[action].problem.is_none() { Usable::Yes } else { Usable::No }
    }

    pub fn conclude(&mut self, case: CaseId, fate: Fate) {
        let report = match (fate, self.judged.remove(&case)) {
            (Fate::Settled(_), Some(report)) => self.too_slow(case).unwrap_or(report),
            (Fate::Settled(action), None) => match &self.actions[action].problem {
                Some((culprit, message)) => self.without_verdict(case, *culprit, message),
                None => self.would_run(case),
            },
            (Fate::NoTarget(action), _) => {
                self.without_verdict(case, action, &self.why_no_target(action))
            }
            (Fate::Cancelled, _) => self.cancelled(case),
        };
        let own = self.context.workload.action_of(&self.context.workload.cases[case].run().call);
        let outcome =
            self.actions[own].outcome.clone().filter(|_| self.context.awaits_references(case));
        let with_task = |outcome| {
            Some((outcome, Task::new(&self.context, own, |step| self.outcome(step)).ok()?))
        };
        match outcome.and_then(with_task) {
            Some((outcome, task)) => {
                let has_warning =
                    self.states(case).any(|(_, state)| state.warnings().next().is_some());
                let is_in_time = self.too_slow(case).is_none();
                self.deferred.push(Deferred {
                    case,
                    task,
                    outcome,
                    report,
                    has_warning,
                    is_in_time,
                    has_failed_follow_up: false,
                });
            }
            None => self.publish(case, report),
        }
    }

    /// Of a case's steps, with their ids, and then of its own action.
    fn states(&self, case: CaseId) -> impl Iterator<Item = (Option<&str>, &ActionState)> {
        let workload = &self.context.workload;
        workload.cases[case]
            .run()
            .calls()
            .map(|(step, call)| (step, &self.actions[workload.action_of(call)]))
    }

    /// An action runs under the longest timeout that any case gives it, which others may not allow.
    fn too_slow(&self, case: CaseId) -> Option<CaseReport> {
        let workload = &self.context.workload;
        workload.cases[case].run().calls().find_map(|(_, call)| {
            let (action, limit) = (workload.action_of(call), workload.timeout(call));
            let took = self.actions[action].outcome.as_ref()?.duration;
            let message = || {
                format!(
                    "timed out after {} s: it takes {:.2} s",
                    limit.as_secs_f64(),
                    took.as_secs_f64()
                )
            };
            (took > limit).then(|| self.without_verdict(case, action, &message()))
        })
    }

    fn without_verdict(&self, case: CaseId, culprit: ActionId, message: &str) -> CaseReport {
        let workload = &self.context.workload;
        let entry = &workload.cases[case];
        match entry.run().steps.iter().find(|step| workload.action_of(&step.call) == culprit) {
            Some(step) if step.id == Step::CASE => {
                entry.report(CaseResult::Failed, Some(message.into()))
            }
            Some(step) => entry.report(
                CaseResult::Blocked,
                Some(format!("blocked by the step `{}`: {message}", step.id)),
            ),
            None => entry.report(CaseResult::Error, Some(message.into())),
        }
    }

    fn why_no_target(&self, action: ActionId) -> String {
        let context = &self.context;
        if let Some(Err(absence)) = context.systems.get(&context.workload.action(action).system) {
            return absence.to_string();
        }
        let cause = |target| {
            context
                .misfit(action, target)
                .map(|misfit| misfit.to_string())
                .or_else(|| self.dead_targets.get(&target).cloned())
        };
        let mut causes: Vec<_> = context.targets(action).filter_map(cause).collect();
        causes.dedup();
        causes.join("\n")
    }

    fn would_run(&self, case: CaseId) -> CaseReport {
        let mut report = self.context.workload.cases[case].report(CaseResult::Skipped, None);
        report.details_mut().would_run = true;
        report
    }

    fn cancelled(&self, case: CaseId) -> CaseReport {
        let message = match self.context.stop.reason() {
            Some(StopReason::Interrupt) => "cancelled: the run was interrupted",
            Some(StopReason::FailFast) => "cancelled by --fail-fast",
            None => "it was never run, which is a bug in qcrbox-suite",
        };
        let mut report =
            self.context.workload.cases[case].report(CaseResult::Error, Some(message.into()));
        report.details_mut().cancelled = true;
        report.details_mut().preconditions.clear();
        report
    }

    fn publish(&mut self, case: CaseId, mut report: CaseReport) {
        let context = self.context.clone();
        let (entry, options) = (&context.workload.cases[case], &context.options);
        let (mut is_repeatable, mut observed) = (true, Vec::<Digest>::new());
        let whole = &context.workload.cases[entry.whole(case)];
        // A follow-up has the case's own actions among its steps, which the case reports itself.
        let is_own = |call: &plan::Call| {
            std::ptr::eq(entry, whole)
                || whole.run().calls().all(|(_, other)| other.action != call.action)
        };
        let states = self.states(case).zip(entry.run().calls());
        for (step, state) in states.filter(|(_, (_, call))| is_own(call)).map(|(state, _)| state) {
            let labelled = |text: &String| {
                step.map_or_else(|| text.clone(), |id| format!("step `{id}`: {text}"))
            };
            state
                .warnings()
                .for_each(|warning| report.details_mut().warnings.push(labelled(warning)));
            state.why.iter().for_each(|why| report.details_mut().why.push(labelled(why)));
            observed.extend(&state.observed);
            is_repeatable &= matches!(
                state.origin,
                Some(Origin::Cache | Origin::Fresh { is_repeatable: true, .. })
            );
        }
        self.suites.observed.entry(entry.address.suite).or_default().extend(observed);
        self.suites.unrepeatable.extend((!is_repeatable).then_some(entry.address.suite));
        if report.result.is_red() && !report.details().cancelled {
            self.distrust_steps(case);
        }
        let Some((case, mut report)) = self.parts.add(&context.workload.cases, case, report) else {
            return;
        };
        let entry = &context.workload.cases[case];
        entry.case.known_failure.iter().for_each(|reason| report.expect_failure(reason));
        let has_kept_outputs = match options.kept_outputs {
            KeptOutputs::None => false,
            KeptOutputs::OfRedCases => report.result.is_red(),
            KeptOutputs::All => true,
        };
        if options.deny_warnings
            && report.result == CaseResult::Passed
            && !report.details().warnings.is_empty()
        {
            report.result = CaseResult::Error;
            report.message =
                Some("a CIF conversion failed, which --deny-warnings does not allow".into());
        }
        if report.result.is_red() && options.fail_fast && !options.dry_run {
            context.stop.fail_fast();
        }
        let own = &self.actions[context.workload.action_of(&entry.run().call)];
        if options.is_detailed {
            let action = |call| context.workload.action(context.workload.action_of(call));
            report.command = own
                .command
                .clone()
                .or_else(|| Some(command_report::of_action(action(&entry.run().call)).into()));
            for step in &entry.run().steps {
                report
                    .details_mut()
                    .steps
                    .push((step.id.clone(), command_report::name(action(&step.call))));
            }
            entry.add_summary(&mut report);
        }
        let left_by = |action: ActionId| {
            (self.actions[action].outcome.as_ref(), &self.actions[action].workings[..])
        };
        let kept = has_kept_outputs.then(|| kept::of_case(&context, entry, left_by));
        self.reports.add(entry.address.position, report, kept);
        self.forget(context.workload.action_of(&entry.run().call));
    }

    /// Frees what is known of an action that only the case just published wanted.
    fn forget(&mut self, action: ActionId) {
        if self.context.workload.users(action).nth(1).is_none() {
            self.actions.forget(action);
        }
    }

    /// A step's older result, in a remote cache, would lead to the case's older pass.
    fn distrust_steps(&mut self, case: CaseId) {
        let workload = &self.context.workload;
        for action in
            workload.cases[case].run().steps.iter().map(|step| workload.action_of(&step.call))
        {
            if let ActionState {
                origin: Some(Origin::Fresh { key, .. }),
                outcome: Some(outcome),
                ..
            } = &mut self.actions[action]
                && let Some(key) = key.take()
            {
                self.context.results.withdraw_if_contradicted(
                    &key,
                    &workload.action(action).system,
                    outcome,
                    true,
                );
            }
        }
    }

    pub fn finish(mut self) -> (SuiteBases, Remarks, Vec<ReferenceChange>) {
        let mut deferred = std::mem::take(&mut self.deferred);
        deferred
            .iter_mut()
            .for_each(|done| done.has_failed_follow_up = self.parts.has_failed(done.case));
        let (reports, changes) = references::update(&self.context, deferred, &mut self.remarks);
        for (case, report) in reports {
            self.publish(case, report);
        }
        self.explainer.save(self.context.plan.suites());
        (self.suites, self.remarks, changes)
    }
}
