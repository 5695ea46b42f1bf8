//! Which cases of a plan this run is about.

use super::Error;
use crate::report::Shard;
use crate::reuse::SuiteRecord;
use crate::runtime::Address;
use plan::Digest;
use plan::file::Plan;

#[derive(Clone, Default)]
pub struct Selection {
    /// A case is selected if any of these occurs in its name or its suite's path.
    pub filters: Vec<String>,
    pub rerun_failed: bool,
    /// The plan indices of exactly the cases to run, sorted. It overrules the two above.
    pub only: Option<Vec<usize>>,
    pub shard: Option<Shard>,
}

#[derive(Debug, thiserror::Error)]
pub enum NothingSelected {
    #[error(
        "--rerun-failed selects no case: none of these failed when it last ran with this cache"
    )]
    NoneFailed,
    #[error("--filter `{filter}` selects no case; did you mean `{near}`?")]
    NearMiss { filter: String, near: String },
    #[error("--filter `{0}` selects no case; it is looked for in case names and suite paths")]
    NoMatch(String),
    #[error("the plan has no cases")]
    EmptyPlan,
}

pub struct Selected {
    /// By suite.
    cases: Vec<Vec<Address>>,
    in_plan: usize,
    /// The plan indices from before sharding, so the same on every machine.
    wanted: Vec<usize>,
}

impl Selected {
    pub fn new(plan: &Plan, selection: &Selection, records: &[SuiteRecord]) -> Result<Self, Error> {
        let owners =
            selection.shard.map(|shard| super::shard::owners(plan, shard.count)).transpose()?;
        let is_ours = |index: usize| {
            owners.as_ref().map(|owners| owners[index]) == selection.shard.map(|shard| shard.index)
        };
        let filters: Vec<_> =
            selection.filters.iter().map(|filter| filter.to_lowercase()).collect();
        let fits = |text: &str| filters.iter().any(|filter| text.to_lowercase().contains(filter));

        let mut selected = Selected { cases: Vec::new(), in_plan: 0, wanted: Vec::new() };
        let mut position = 0;
        for (suite, outline) in plan.suites().iter().enumerate() {
            let whole_suite = filters.is_empty() || fits(&outline.path);
            let mut own = Vec::new();
            for (case, name) in outline.case_names.iter().enumerate() {
                let index = selected.in_plan + case;
                let is_wanted = match &selection.only {
                    Some(only) => only.binary_search(&index).is_ok(),
                    None => {
                        (whole_suite || fits(name))
                            && (!selection.rerun_failed || records[suite].failed.contains(name))
                    }
                };
                selected.wanted.extend(is_wanted.then_some(index));
                if is_wanted && is_ours(index) {
                    own.push(Address { suite, case, index, position });
                    position += 1;
                }
            }
            selected.in_plan += outline.case_names.len();
            selected.cases.push(own);
        }
        if selected.wanted.is_empty() && selection.only.is_none() {
            return Err(nothing_selected(plan, selection).into());
        }
        Ok(selected)
    }

    pub fn len(&self) -> usize {
        self.cases.iter().map(Vec::len).sum()
    }

    pub fn is_whole_plan(&self) -> bool {
        self.len() == self.in_plan
    }

    pub fn of_suite(&self, suite: usize) -> &[Address] {
        &self.cases[suite]
    }

    /// The cases of each suite, but none of those that `skipped` marks.
    pub fn except(&self, skipped: &[bool]) -> Vec<&[Address]> {
        let of_suite =
            |suite| if skipped.get(suite) == Some(&true) { &[] } else { self.of_suite(suite) };
        (0..self.cases.len()).map(of_suite).collect()
    }

    pub fn in_all_shards(&self) -> usize {
        self.wanted.len()
    }

    pub fn digest(&self) -> Digest {
        Digest::of(
            &self.wanted.iter().flat_map(|&index| (index as u32).to_le_bytes()).collect::<Vec<_>>(),
        )
    }
}

fn nothing_selected(plan: &Plan, selection: &Selection) -> NothingSelected {
    let names = plan.suites().iter().flat_map(|suite| &suite.case_names);
    match selection.filters.first() {
        _ if selection.rerun_failed => NothingSelected::NoneFailed,
        Some(filter) => match plan::text::nearest(filter, names) {
            Some(near) => NothingSelected::NearMiss { filter: filter.clone(), near: near.clone() },
            None => NothingSelected::NoMatch(filter.clone()),
        },
        None => NothingSelected::EmptyPlan,
    }
}
