//! The cases that need a closer look, and the graph of their actions.

use super::selection::{Address, Selected};
use crate::report::{CaseReport, CaseResult, Details};
use crate::settings::Settings;
use plan::file::{Plan, PlanError};
use plan::{ActionGraph, Body, Case, Run, System, Work};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::sync::Arc;

/// A place in [`Workload::cases`].
pub type CaseId = usize;

#[derive(Default)]
pub struct Workload {
    pub graph: ActionGraph,
    pub cases: Vec<Entry>,
}

pub struct Entry {
    pub address: Address,
    pub suite: Arc<str>,
    pub name: String,
    pub case: Case,
}

impl Workload {
    /// Reads the selected cases of the wanted suites, with this machine's settings applied.
    pub fn load(
        plan: &Plan,
        selected: &Selected,
        settings: &Settings,
        wanted: impl Fn(usize) -> bool,
    ) -> Result<Self, PlanError> {
        let suites: Vec<_> = plan
            .suites()
            .iter()
            .zip(&selected.cases)
            .enumerate()
            .filter(|(index, (_, cases))| wanted(*index) && !cases.is_empty())
            .map(|(_, suite)| suite)
            .collect();
        let mut workload = Workload::default();
        if suites.is_empty() {
            return Ok(workload);
        }
        plan.verify()?;
        let bodies: Vec<Body> =
            suites.par_iter().map(|(suite, _)| plan.body(suite)).collect::<Result<_, _>>()?;
        for ((suite, addresses), mut body) in suites.into_iter().zip(bodies) {
            workload.graph.absorb(&mut body)?;
            let path: Arc<str> = suite.path.as_str().into();
            let mut addresses = addresses.iter().peekable();
            for (number, mut case) in body.cases.into_iter().enumerate() {
                if let Some(&address) = addresses.next_if(|address| address.case == number) {
                    adjust(&mut case, &workload.graph, settings);
                    workload.cases.push(Entry {
                        address,
                        suite: path.clone(),
                        name: suite.case_names[number].clone(),
                        case,
                    });
                }
            }
        }
        Ok(workload)
    }

    /// A selection may well lack an unsupported tag, so only one that is nearly there is a slip.
    pub fn misspelt_tags(&self, unsupported: &[String]) -> Vec<String> {
        let known = plan::tag_words(self.cases.iter().flat_map(|entry| &entry.case.tags));
        let near = |tag: &String| {
            plan::text::nearest(tag, &known).filter(|_| !known.contains(tag.as_str()))
        };
        unsupported
            .iter()
            .filter_map(|tag| {
                Some(format!(
                    "no case has the unsupported tag `{tag}`; did you mean `{}`?",
                    near(tag)?
                ))
            })
            .collect()
    }

    pub fn systems(&self) -> Vec<System> {
        let calls = self.cases.iter().filter_map(|entry| entry.case.run()).flat_map(Run::calls);
        let systems: BTreeSet<_> = calls
            .map(|(_, call)| &self.graph.action(self.graph.index(&call.action)).system)
            .collect();
        systems.into_iter().cloned().collect()
    }
}

pub fn all_systems(plan: &Plan) -> Vec<System> {
    plan.suites()
        .iter()
        .flat_map(|suite| &suite.systems)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .cloned()
        .collect()
}

fn adjust(case: &mut Case, graph: &ActionGraph, settings: &Settings) {
    let Work::Run(run) = &mut case.work else { return };
    let is_sbml = graph.action(graph.index(&run.call.action)).system == System::Sbml;
    if let Some(timeout) = settings.timeout.or(settings.sbml.timeout.filter(|_| is_sbml)) {
        run.steps
            .iter_mut()
            .map(|(_, call)| call)
            .chain([&mut run.call])
            .for_each(|call| call.timeout = timeout);
    }
    if let Some(tag) =
        settings.sbml.unsupported_tags.iter().find(|tag| plan::tag_matches(tag, &case.tags))
    {
        case.work = Work::Skip(format!("unsupported tag {tag}"));
    }
}

impl Entry {
    /// Panics for a skipped case, which is concluded before anything asks.
    pub fn run(&self) -> &Run {
        self.case.run().expect("a skipped case has no action")
    }

    /// A report without checks.
    pub fn report(&self, result: CaseResult, message: Option<String>) -> CaseReport {
        let Case { description, preconditions, tags, .. } = &self.case;
        let could_not_run = matches!(result, CaseResult::Error | CaseResult::Blocked);
        let details = Details {
            description: description.clone().filter(|_| result.is_trouble()),
            tags: tags.clone(),
            preconditions: if could_not_run { preconditions.clone() } else { Vec::new() },
            ..Details::default()
        };
        let details = (details != Details::default()).then(|| details.into());
        CaseReport {
            result,
            message,
            details,
            ..CaseReport::passed(&self.suite, &self.name, self.address)
        }
    }
}

impl CaseReport {
    pub(super) fn passed(suite: &Arc<str>, name: &str, address: Address) -> Self {
        let (suite, name, index) = (suite.clone(), name.into(), address.index);
        CaseReport {
            suite,
            name,
            result: CaseResult::Passed,
            cached: false,
            seconds: 0.0,
            message: None,
            checks: Vec::new(),
            index,
            details: None,
        }
    }
}
