//! Why an action ran, from the difference between its recipe and the one it had last time.

use super::history::{History, Recipes};
use plan::{Recipe, Suite};
use std::collections::BTreeMap;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reason {
    /// Something that it was seen to read, in words.
    Changed(std::sync::Arc<str>),
    CacheOff,
    OptedOut,
    Trivial,
    Rerun,
    NoIdentity,
    FailedLastTime,
    TooSlow,
    /// Nothing is stored under its key.
    Absent,
    /// It is stored for other targets of its system.
    NewOnThisTarget,
    /// It runs only to show a hidden target's build.
    Probe,
}

/// A case, or one of its steps.
pub struct Label<'a> {
    /// Its place in the plan.
    pub suite: usize,
    pub suite_path: &'a str,
    pub case: &'a str,
    pub step: Option<&'a str>,
}

pub struct Explainer {
    history: History,
    /// By suite, each read when first needed, with whether it has changed since.
    suites: BTreeMap<usize, (Recipes, bool)>,
}

impl Label<'_> {
    fn key(&self) -> (String, Option<String>) {
        (self.case.into(), self.step.map(String::from))
    }
}

impl Explainer {
    pub fn new(history: History) -> Self {
        Explainer { history, suites: BTreeMap::new() }
    }

    fn suite(&mut self, label: &Label) -> &mut (Recipes, bool) {
        self.suites
            .entry(label.suite)
            .or_insert_with(|| (self.history.recipes(label.suite_path), false))
    }

    /// `labels` are those who want the action.
    pub fn explain<'a>(
        &mut self,
        mut labels: impl Iterator<Item = Label<'a>>,
        recipe: &Recipe,
        reason: Reason,
    ) -> String {
        let changes = labels.find_map(|label| {
            self.suite(&label).0.get(&label.key()).map(|earlier| recipe.changes_since(earlier))
        });
        let fixed = match (reason, changes) {
            (Reason::Changed(change), _) => return change.to_string(),
            (Reason::CacheOff, _) => "the cache is off",
            (Reason::Rerun, _) => "--rerun-failed bypasses the cache",
            (Reason::OptedOut, _) => "it is never cached",
            (Reason::Trivial, _) => "checking it takes less time than storing it would",
            (Reason::NoIdentity, _) => "nothing identifies its build",
            (Reason::FailedLastTime, _) => "the command failed last time",
            (Reason::TooSlow, _) => "its stored result took longer than its timeout",
            (Reason::NewOnThisTarget, _) => {
                "one of its stacks has a build that it has not been tested with"
            }
            (Reason::Absent | Reason::Probe, Some(changes)) if !changes.is_empty() => {
                return changes.join("; ");
            }
            (Reason::Probe, _) => "this server shows which build it has only by running a command",
            (Reason::Absent, Some(_)) => "its result is not in the cache",
            (Reason::Absent, None) => "new",
        };
        fixed.into()
    }

    pub fn note(&mut self, label: &Label, recipe: &Recipe) {
        let (recipes, has_changed) = self.suite(label);
        *has_changed |= recipes.insert(label.key(), recipe.clone()).as_ref() != Some(recipe);
    }

    pub fn save(self, suites: &[Suite]) {
        for (suite, (mut recipes, _)) in
            self.suites.into_iter().filter(|(_, (_, has_changed))| *has_changed)
        {
            let names: foldhash::HashSet<_> = suites[suite].case_names.iter().collect();
            recipes.retain(|(name, _), _| names.contains(name));
            self.history.set_recipes(&suites[suite].path, &recipes);
        }
    }
}
