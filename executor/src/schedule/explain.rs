//! Why an action ran, from the difference between its recipe and the one it had last time.

use super::coordinator::Coordinator;
use super::task::{Miss, Shared};
use super::workload::CaseId;
use crate::cache::history::Recipes;
use crate::identity::Basis;
use plan::{ActionIndex, Recipe};
use std::collections::BTreeMap;

pub const PROBE: &str = "this server shows which build it has only by running a command";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Unknown,
    CacheOff,
    OptedOut,
    Rerun,
    Probe,
    Miss(Miss),
}

#[derive(Default)]
pub struct Explainer {
    /// By suite, each read when first needed, with whether it has changed since.
    suites: BTreeMap<usize, (Recipes, bool)>,
}

type User = (CaseId, Option<usize>);

impl Explainer {
    fn entry(
        &mut self,
        shared: &Shared,
        (case, step): User,
    ) -> (&mut (Recipes, bool), (String, Option<String>)) {
        let entry = shared.entry(case);
        let suite = self
            .suites
            .entry(entry.address.suite)
            .or_insert_with(|| (shared.cache.recall(&entry.suite), false));
        (suite, (entry.name.clone(), step.map(|step| entry.run().steps[step].0.clone())))
    }

    pub fn note(&mut self, shared: &Shared, users: &[User], recipe: Recipe) {
        for &user in
            users.iter().filter(|_| shared.settings.cache.enabled && !shared.settings.dry_run)
        {
            let ((Recipes(recipes), changed), label) = self.entry(shared, user);
            if recipes.get(&label) != Some(&recipe) {
                recipes.insert(label, recipe.clone());
                *changed = true;
            }
        }
    }

    pub fn save(&mut self, shared: &Shared) {
        for (suite, (recipes, _)) in self.suites.iter_mut().filter(|(_, (_, changed))| *changed) {
            let suite = &shared.plan.suites()[*suite];
            let names: foldhash::HashSet<_> = suite.case_names.iter().collect();
            recipes.0.retain(|(name, _), _| names.contains(name));
            shared.cache.remember(&suite.path, recipes);
        }
    }
}

impl Coordinator<'_, '_> {
    /// `None` unless someone has asked.
    pub(super) fn explain(&mut self, action: ActionIndex, recipe: &Recipe) -> Option<String> {
        if !self.shared.settings.explain {
            return None;
        }
        let node = &self.nodes[action];
        let absence = node.sites.iter().find_map(|&site| {
            if let Basis::Absent(advice) = &self.sites[site].venue.identity.basis {
                Some(advice)
            } else {
                None
            }
        });
        let mut earlier = node.users.iter().filter_map(|&user| {
            let ((recipes, _), label) = self.explainer.entry(&self.shared, user);
            recipes.0.get(&label).map(|earlier| recipe.changes_since(earlier))
        });
        let fixed = match (node.cause, absence, earlier.next()) {
            (Cause::CacheOff, ..) => "the cache is off",
            (Cause::Rerun, ..) => "--rerun-failed bypasses the cache",
            (Cause::OptedOut, ..) | (_, Some(None), _) => "it is never cached",
            (_, Some(Some(_)), _) => "nothing identifies its build",
            (Cause::Miss(Miss::Failed), ..) => "the command failed last time",
            (Cause::Miss(Miss::TooSlow), ..) => "its stored result took longer than its timeout",
            (_, _, Some(changes)) if !changes.is_empty() => return Some(changes.join("; ")),
            (Cause::Probe, ..) => PROBE,
            (_, _, Some(_)) => "its result is no longer in the cache",
            (_, _, None) => "new",
        };
        Some(fixed.into())
    }
}
