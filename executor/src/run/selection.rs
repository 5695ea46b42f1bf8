//! Which cases of a plan this run is about.

use super::Error;
use crate::report::Shard;
use crate::reuse::SuiteRecord;
use crate::runtime::Address;
use plan::disk::real_path;
use plan::file::Plan;
use plan::{Digest, TagFilter};

#[derive(Clone, Default)]
pub struct Selection {
    /// A case is selected if it fits any of these, and none of `exclusions`. See [`Filter`].
    pub filters: Vec<String>,
    pub exclusions: Vec<String>,
    pub tags: TagFilter,
    pub rerun_failed: bool,
    /// The plan indices of exactly the cases to run, sorted. It overrules all of the above.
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
    #[error("{0}")]
    Tag(String),
    #[error("--exclude, --tag and --exclude-tag together leave no case; widen one of them")]
    AllExcluded,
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
        let [filters, exclusions] = [&selection.filters, &selection.exclusions]
            .map(|texts| texts.iter().map(|text| Filter::new(text, plan)).collect::<Vec<_>>());
        let cases = (!selection.tags.is_empty())
            .then(|| plan::Contents::of(plan))
            .transpose()?
            .map(|contents| contents.cases);
        if let Some(complaint) =
            selection.tags.complaint(cases.iter().flatten().flat_map(|case| &case.tags))
        {
            return Err(NothingSelected::Tag(complaint).into());
        }
        // A case that is asked for by its whole name must not be missed among others.
        if let Some(text) = filters.iter().find_map(|filter| filter.absent_case(plan)) {
            return Err(near_miss(text, plan).into());
        }

        let mut selected = Selected { cases: Vec::new(), in_plan: 0, wanted: Vec::new() };
        let mut position = 0;
        for (suite, outline) in plan.suites().iter().enumerate() {
            let mut own = Vec::new();
            for (case, name) in outline.case_names.iter().enumerate() {
                let index = selected.in_plan + case;
                let is_wanted = match &selection.only {
                    Some(only) => only.binary_search(&index).is_ok(),
                    None => {
                        let fits = |filter: &Filter| filter.fits(suite, &outline.path, name);
                        (filters.is_empty() || filters.iter().any(fits))
                            && !exclusions.iter().any(fits)
                            && cases
                                .as_ref()
                                .is_none_or(|cases| selection.tags.admits(&cases[index].tags))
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

/// `FILE::NAME` is exactly one case, and `PATH::` all in a file or folder. Any other text may occur
/// in a name or a suite's path.
enum Filter<'a> {
    Case { written: &'a str, suite: usize, name: &'a str },
    Suites(Vec<bool>),
    Text(String),
}

impl<'a> Filter<'a> {
    fn new(written: &'a str, plan: &Plan) -> Self {
        let case = written.split_once("::").and_then(|(file, name)| {
            let given = real_path(file.as_ref()).ok()?;
            let mut paths = plan
                .suites()
                .iter()
                .map(|suite| real_path(suite.path.as_ref()).unwrap_or_default());
            Some(match name {
                "" => Filter::Suites(paths.map(|path| path.starts_with(&given)).collect()),
                _ => Filter::Case { written, suite: paths.position(|path| path == given)?, name },
            })
        });
        case.unwrap_or_else(|| Filter::Text(written.to_lowercase()))
    }

    fn fits(&self, number: usize, path: &str, own_name: &str) -> bool {
        match self {
            Filter::Case { suite, name, .. } => *suite == number && *name == own_name,
            Filter::Suites(are_inside) => are_inside[number],
            Filter::Text(text) => {
                [path, own_name].iter().any(|own| own.to_lowercase().contains(text))
            }
        }
    }

    fn absent_case(&self, plan: &Plan) -> Option<&'a str> {
        match *self {
            Filter::Case { written, suite, name } => {
                plan.suites()[suite].case_names.iter().all(|own| own != name).then_some(written)
            }
            Filter::Suites(_) | Filter::Text(_) => None,
        }
    }
}

fn nothing_selected(plan: &Plan, selection: &Selection) -> NothingSelected {
    match selection.filters.first() {
        _ if selection.rerun_failed => NothingSelected::NoneFailed,
        _ if !selection.exclusions.is_empty() || !selection.tags.is_empty() => {
            NothingSelected::AllExcluded
        }
        Some(filter) => near_miss(filter, plan),
        None => NothingSelected::EmptyPlan,
    }
}

fn near_miss(filter: &str, plan: &Plan) -> NothingSelected {
    let names = plan.suites().iter().flat_map(|suite| &suite.case_names);
    match plan::text::nearest(filter.split_once("::").map_or(filter, |(_, name)| name), names) {
        Some(near) => NothingSelected::NearMiss { filter: filter.into(), near: near.clone() },
        None => NothingSelected::NoMatch(filter.into()),
    }
}
