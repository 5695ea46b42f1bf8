//! Which cases of a plan this run is about.

use crate::Error;
use crate::cache::history::Standing;
use crate::report::RunFacts;
use crate::settings::Selection;
use plan::Digest;
use plan::file::{Plan, codec};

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

pub struct Selected {
    /// By suite.
    pub cases: Vec<Vec<Address>>,
    in_plan: usize,
    /// Before sharding, so the same on every machine.
    in_all_shards: usize,
    digest: Digest,
}

impl Selected {
    pub fn new(plan: &Plan, selection: &Selection, standings: &[Standing]) -> Result<Self, Error> {
        let owners =
            selection.shard.map(|shard| super::shard::owners(plan, shard.count)).transpose()?;
        let filters: Vec<_> =
            selection.filters.iter().map(|filter| filter.to_lowercase()).collect();
        let mentions = |text: &str| {
            !filters.is_empty() && filters.iter().any(|filter| text.to_lowercase().contains(filter))
        };
        let (mut cases, mut wanted, mut index, mut position) = (Vec::new(), Vec::new(), 0, 0);
        for (suite, outline) in plan.suites().iter().enumerate() {
            let whole_suite = filters.is_empty() || mentions(&outline.path);
            let mut own = Vec::new();
            for (case, name) in outline.case_names.iter().enumerate() {
                let is_wanted = match &selection.only {
                    Some(only) => only.binary_search(&index).is_ok(),
                    None => {
                        (whole_suite || mentions(name))
                            && (!selection.rerun_failed || standings[suite].failed.contains(name))
                    }
                };
                if is_wanted {
                    wanted.push(index);
                    if owners
                        .as_ref()
                        .zip(selection.shard)
                        .is_none_or(|(owners, shard)| owners[index] == shard.index)
                    {
                        own.push(Address { suite, case, index, position });
                        position += 1;
                    }
                }
                index += 1;
            }
            cases.push(own);
        }
        if wanted.is_empty() && selection.only.is_none() {
            return Err(Error::Setup(nothing_selected(plan, selection)));
        }
        Ok(Selected {
            cases,
            in_plan: index,
            in_all_shards: wanted.len(),
            digest: Digest::of(&codec::encode(&wanted)),
        })
    }

    pub fn len(&self) -> usize {
        self.cases.iter().map(Vec::len).sum()
    }

    pub fn is_whole_plan(&self) -> bool {
        self.len() == self.in_plan
    }

    pub fn facts(&self) -> RunFacts {
        RunFacts {
            selected: self.in_all_shards,
            selection: self.digest.to_string(),
            ..RunFacts::default()
        }
    }
}

fn nothing_selected(plan: &Plan, selection: &Selection) -> String {
    match selection.filters.first() {
        _ if selection.rerun_failed => {
            "--rerun-failed selects no case: none of these failed when it last ran with this cache"
                .into()
        }
        Some(filter) => {
            let near = plan::text::nearest(
                filter,
                plan.suites().iter().flat_map(|suite| &suite.case_names),
            );
            let help = near
                .map_or("it is looked for in case names and suite paths".into(), |near| {
                    format!("did you mean `{near}`?")
                });
            format!("--filter `{filter}` selects no case; {help}")
        }
        None => "the plan has no cases".into(),
    }
}
