//! The cases that need a closer look, and the graph of their actions.

use crate::outcome::{CaseReport, CaseResult, Details};
use crate::reuse::Label;
use crate::schedule::{ActionId, CaseId};
use plan::file::{Plan, PlanError};
use plan::{Action, ActionGraph, Body, Call, Case, FollowUp, Run, Suite, System, Work};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

/// Every report of a case that is not green repeats its notes, so they are cut to this length.
const NOTE_CHARS: usize = 2000;
/// The same for any other case.
const SUMMARY_CHARS: usize = 300;

/// A case of the plan, and its place in this run's report.
#[derive(Clone, Copy)]
pub struct Address {
    pub suite: usize,
    /// Within its suite.
    pub case: usize,
    /// Within the plan.
    pub index: usize,
    pub position: usize,
}

/// What the test machine changes about a plan's cases.
#[derive(Clone, Default)]
pub struct Adjustments {
    /// Replaces every call's own.
    pub timeout: Option<Duration>,
    /// Replaces those of one system's calls, unless `timeout` is given.
    pub timeouts: BTreeMap<System, Duration>,
    /// A case with any of these is skipped.
    pub unsupported_tags: Vec<String>,
}

#[derive(Default)]
pub struct Workload {
    pub graph: ActionGraph,
    pub cases: Vec<Entry>,
    demands: Vec<Demand>,
    adjustments: Adjustments,
}

/// A case, or one of its follow-ups, which the scheduler takes for a case of its own.
pub struct Entry {
    pub address: Address,
    pub suite: Arc<str>,
    pub name: String,
    pub case: Case,
    pub role: Role,
    is_unsupported: bool,
}

pub enum Role {
    Case,
    FollowUp { of: CaseId, label: Option<String> },
}

/// What the selected cases together ask of one action.
#[derive(Clone, Default)]
pub struct Demand {
    /// Those whose own command it is.
    pub cases: Vec<CaseId>,
    /// The first case that has it as a step, and which of its steps it is.
    pub first_as_step: Option<(CaseId, usize)>,
    /// The longest that anyone gives it.
    pub timeout: Duration,
    pub opts_out_of_cache: bool,
}

impl Workload {
    /// `selected` holds the cases of each suite of the plan that are to be read.
    pub fn load(
        plan: &Plan,
        selected: &[&[Address]],
        adjustments: &Adjustments,
    ) -> Result<Self, PlanError> {
        let suites: Vec<_> =
            plan.suites().iter().zip(selected).filter(|(_, cases)| !cases.is_empty()).collect();
        let mut workload = Workload { adjustments: adjustments.clone(), ..Workload::default() };
        if suites.is_empty() {
            return Ok(workload);
        }
        plan.verify()?;
        workload.cases.reserve_exact(selected.iter().map(|cases| cases.len()).sum());
        // A few at a time, so that each batch can take the memory of the one before.
        for batch in suites.chunks(4 * rayon::current_num_threads()) {
            let bodies: Vec<Body> =
                batch.par_iter().map(|(suite, _)| plan.body(suite)).collect::<Result<_, _>>()?;
            for ((suite, addresses), body) in batch.iter().zip(bodies) {
                workload.add_suite(suite, addresses, body)?;
            }
        }
        Ok(workload)
    }

    fn add_suite(
        &mut self,
        suite: &Suite,
        addresses: &[Address],
        mut body: Body,
    ) -> Result<(), PlanError> {
        self.graph.absorb(&mut body)?;
        self.demands.resize(self.actions(), Demand::default());
        let path: Arc<str> = suite.path.as_str().into();
        let mut addresses = addresses.iter().peekable();
        for (number, case) in body.cases.into_iter().enumerate() {
            if let Some(&address) = addresses.next_if(|address| address.case == number) {
                self.add(Entry {
                    address,
                    suite: path.clone(),
                    name: suite.case_names[number].clone(),
                    case,
                    role: Role::Case,
                    is_unsupported: false,
                });
            }
        }
        Ok(())
    }

    fn add(&mut self, mut entry: Entry) {
        let unsupported = self
            .adjustments
            .unsupported_tags
            .iter()
            .find(|tag| plan::tag_matches(tag, &entry.case.tags));
        if let (Some(tag), Work::Run(_)) = (unsupported, &entry.case.work) {
            entry.case.work = Work::Skip(format!("unsupported tag {tag}"));
            entry.is_unsupported = true;
        }
        if let Some(run) = entry.case.run() {
            let case = self.cases.len();
            for (index, (step, call)) in run.calls().enumerate() {
                let (action, timeout) = (self.action_of(call), self.timeout(call));
                let demand = &mut self.demands[action];
                demand.timeout = demand.timeout.max(timeout);
                // A case that opts out must not rest on a stale step either.
                demand.opts_out_of_cache |= !(call.cache && run.call.cache);
                match step {
                    Some(_) => drop(demand.first_as_step.get_or_insert((case, index))),
                    None => demand.cases.push(case),
                }
            }
        }
        let (of, parts) =
            (self.cases.len(), entry.case.run().into_iter().flat_map(|run| &run.follow_ups));
        let follow_up = |FollowUp { label, run }: &FollowUp| Entry {
            address: entry.address,
            suite: entry.suite.clone(),
            name: entry.name.clone(),
            case: Case {
                notes: entry.case.notes.clone(),
                tags: Vec::new(),
                known_failure: entry.case.known_failure.clone(),
                work: Work::Run(run.clone()),
            },
            role: Role::FollowUp { of, label: label.clone() },
            is_unsupported: false,
        };
        let follow_ups: Vec<_> = parts.map(follow_up).collect();
        self.cases.push(entry);
        follow_ups.into_iter().for_each(|follow_up| self.add(follow_up));
    }

    pub fn actions(&self) -> usize {
        self.graph.indices().len()
    }

    pub fn action(&self, action: ActionId) -> &Action {
        self.graph.action(action)
    }

    pub fn action_of(&self, call: &Call) -> ActionId {
        self.graph.index(&call.action)
    }

    pub fn demand(&self, action: ActionId) -> &Demand {
        &self.demands[action]
    }

    pub fn timeout(&self, call: &Call) -> Duration {
        let Adjustments { timeout, timeouts, .. } = &self.adjustments;
        let of_system = || timeouts.get(&self.action(self.action_of(call)).system).copied();
        timeout.or_else(|| (!timeouts.is_empty()).then(of_system)?).unwrap_or(call.timeout)
    }

    /// Who wants an action: its own cases, and then the first that has it as a step.
    pub fn users(&self, action: ActionId) -> impl Iterator<Item = (&Entry, Option<&str>)> {
        let Demand { cases, first_as_step, .. } = self.demand(action);
        let own = cases.iter().map(|&case| (&self.cases[case], None));
        own.chain(first_as_step.map(|(case, step)| {
            (&self.cases[case], Some(self.cases[case].run().steps[step].id.as_str()))
        }))
    }

    pub fn labels(&self, action: ActionId) -> impl Iterator<Item = Label<'_>> {
        let users = self.users(action).filter(|(_, step)| *step != Some(plan::Step::CASE));
        users.map(|(entry, step)| Label {
            suite: entry.address.suite,
            suite_path: &entry.suite,
            case: &entry.name,
            step: step.or(match &entry.role {
                Role::Case => None,
                Role::FollowUp { label, .. } => {
                    Some(label.as_deref().unwrap_or(plan::spec::GATHER))
                }
            }),
        })
    }

    pub fn systems(&self) -> Vec<System> {
        let wanted = self.graph.indices().filter(|&action| self.users(action).next().is_some());
        let systems: BTreeSet<_> = wanted.map(|action| &self.action(action).system).collect();
        systems.into_iter().cloned().collect()
    }

    /// A selection may well lack an unsupported tag, so only one that is nearly there is a slip.
    pub fn misspelt_tags(&self) -> Vec<String> {
        let known = plan::tag_words(self.cases.iter().flat_map(|entry| &entry.case.tags));
        let unknown =
            self.adjustments.unsupported_tags.iter().filter(|tag| !known.contains(tag.as_str()));
        let warning = |tag: &String| {
            let near = plan::text::nearest(tag, &known)?;
            Some(format!("no case has the unsupported tag `{tag}`; did you mean `{near}`?"))
        };
        unknown.filter_map(warning).collect()
    }
}

impl Entry {
    /// The case that it is a part of, given its own number.
    pub fn whole(&self, own: CaseId) -> CaseId {
        match self.role {
            Role::Case => own,
            Role::FollowUp { of, .. } => of,
        }
    }

    /// Panics for a skipped case, which is concluded before anything asks.
    pub fn run(&self) -> &Run {
        self.case.run().expect("a skipped case has no action")
    }

    /// Gives the start of its description to a report that has none.
    pub fn add_summary(&self, report: &mut CaseReport) {
        if let Some(text) = self.case.notes.as_ref().and_then(|notes| notes.description.as_ref()) {
            report
                .details_mut()
                .description
                .get_or_insert_with(|| plan::text::cut(text, SUMMARY_CHARS).into());
        }
    }

    /// A report without checks.
    pub fn report(&self, result: CaseResult, message: Option<String>) -> CaseReport {
        let mut details = Details {
            tags: self.case.tags.clone(),
            is_unsupported: self.is_unsupported,
            ..Details::default()
        };
        if let Some(notes) = self.case.notes.as_ref().filter(|_| result.is_red()) {
            let cut = |text: &String| plan::text::cut(text, NOTE_CHARS).into_owned();
            details.description = notes.description.as_ref().map(cut);
            if result != CaseResult::Failed {
                details.preconditions = notes.preconditions.iter().take(20).map(cut).collect();
            }
        }
        let report =
            CaseReport::new(self.suite.clone(), self.name.clone(), self.address.index, result);
        CaseReport {
            message,
            details: (details != Details::default()).then(|| details.into()),
            ..report
        }
    }
}
