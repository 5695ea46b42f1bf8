//! An action whose inputs are all known, and what can come of it.

use super::context::Context;
use crate::outcome::{CaseReport, CommandReport, Content, NoOutput, Outcome};
use crate::schedule::{ActionId, CaseId, TargetId};
use plan::{Digest, Recipe, Source, Value};
use std::sync::Arc;
use std::time::Duration;

/// One block of a disk, which is the least that a stored result takes.
const TRIVIAL_BYTES: u64 = 4096;
/// In actions.
const LARGE_RUN: usize = 1000;

pub struct Task {
    pub action: ActionId,
    pub timeout: Duration,
    /// The inputs that steps made.
    inputs: Vec<(Source, Content)>,
}

/// An outcome, and what it means for the cases whose own command it is.
pub struct Judgement {
    pub outcome: Arc<Outcome>,
    pub recipe: Recipe,
    pub reports: Vec<(CaseId, CaseReport)>,
    /// What its backend made on the way, by relative paths.
    pub workings: Vec<(std::path::PathBuf, Digest)>,
    /// Only for a detailed report.
    pub command: Option<CommandReport>,
    /// What a case that has it as a step is told, unless it succeeded.
    pub failure: Option<String>,
    /// The sets of observations behind it.
    pub observed: Vec<Digest>,
    pub origin: Origin,
}

pub enum Origin {
    Cache,
    Fresh {
        /// Of the build that its target is known to have.
        key: Option<Digest>,
        /// The next run can count on it.
        is_repeatable: bool,
    },
}

impl Task {
    /// The error names the step that lacks an output.
    pub fn new<'a>(
        context: &Context,
        action: ActionId,
        outcome_of: impl Fn(ActionId) -> &'a Outcome,
    ) -> Result<Task, (ActionId, NoOutput)> {
        let workload = &context.workload;
        let mut inputs = Vec::new();
        for (_, source) in workload.action(action).files() {
            let Source::Output { action: step, name } = source else { continue };
            let step = workload.graph.index(step);
            let output = outcome_of(step).output(name.as_deref()).map_err(|lack| (step, lack))?;
            inputs.push((source.clone(), output.content));
        }
        Ok(Task { action, timeout: workload.demand(action).timeout, inputs })
    }

    pub fn content(&self, context: &Context, source: &Source) -> Content {
        match source {
            Source::Blob(digest) => {
                Content { digest: *digest, size: context.size(digest).unwrap_or(0) }
            }
            Source::Output { .. } => self.made_by_step(source).expect("its steps are done"),
        }
    }

    /// The content of one of its file arguments.
    pub fn argument(&self, context: &Context, name: &str) -> Option<Digest> {
        match context.workload.action(self.action).argument(name)? {
            Value::File { source, .. } => Some(self.content(context, source).digest),
            Value::Str(_)
            | Value::Int(_)
            | Value::Float(_)
            | Value::Bool(_)
            | Value::Untyped(_) => None,
        }
    }

    pub fn made_by_step(&self, source: &Source) -> Option<Content> {
        self.inputs.iter().find(|(input, _)| input == source).map(|(_, content)| *content)
    }

    /// With a build, its digest is a cache key.
    pub fn recipe(&self, context: &Context, target: TargetId, build: Option<Digest>) -> Recipe {
        let action = context.workload.action(self.action);
        let mut recipe = Recipe::of(action, |source| Some(self.made_by_step(source)?.digest));
        context.places[target].target.backend.extend_recipe(action, &mut recipe);
        match build {
            Some(build) => recipe.with_build(build),
            None => recipe,
        }
    }

    pub fn may_be_cached(&self, context: &Context, target: TargetId) -> bool {
        context.caches
            && context.foreground(self.action).is_none()
            && !context.workload.demand(self.action).opts_out_of_cache
            && !context.places[target].target.never_cache
    }

    /// About how many bytes it takes to check an outcome.
    pub fn weight(&self, context: &Context, outcome: &Outcome) -> u64 {
        outcome.contents().map(|content| content.size).sum::<u64>()
            + self.largest_reference(context)
    }

    /// Whether checking it again costs less than a file in the cache, in a run so large that it shows.
    pub fn is_trivial(&self, context: &Context, target: TargetId) -> bool {
        let inputs = context.workload.action(self.action).files();
        let sizes = inputs.map(|(_, source)| self.content(context, source).size);
        context.is_instant(target)
            && context.workload.actions() > LARGE_RUN
            && sizes.sum::<u64>() + self.largest_reference(context) < TRIVIAL_BYTES
    }

    fn largest_reference(&self, context: &Context) -> u64 {
        let cases = context.workload.demand(self.action).cases.iter();
        let checks = cases.flat_map(|&case| &context.workload.cases[case].run().checks);
        let blobs = checks.flat_map(|check| check.assertion.blobs());
        blobs.filter_map(|blob| context.size(&blob)).max().unwrap_or(0)
    }
}
