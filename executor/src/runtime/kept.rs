//! Gathers the files of a case that are wanted after the run.

use super::command_report;
use super::context::Context;
use super::workload::Entry;
use crate::outcome::{Kept, Outcome};
use crate::schedule::ActionId;
use plan::disk::plain_name;
use plan::{Digest, Source};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// `left_by` gives an action's outcome, if it has one, and its backend's workings.
pub fn of_case<'a>(
    context: &Context,
    entry: &Entry,
    left_by: impl Fn(ActionId) -> (Option<&'a Arc<Outcome>>, &'a [(PathBuf, Digest)]),
) -> Kept {
    let workload = &context.workload;
    let own = workload.action_of(&entry.run().call);
    let mut kept = Kept { outcome: left_by(own).0.cloned(), workings: Vec::new() };
    if !context.options.keeps_workings {
        return kept;
    }
    for (step, call) in entry.run().calls() {
        let (action, (outcome, workings)) =
            (workload.action(workload.action_of(call)), left_by(workload.action_of(call)));
        let mut files = workings.to_vec();
        // A backend that says nothing of its workings ran the action as the plan has it.
        if files.is_empty() {
            let content = |source: &Source| match source {
                Source::Blob(digest) => Some(*digest),
                Source::Output { action, name } => Some(
                    left_by(workload.graph.index(action))
                        .0?
                        .output(name.as_deref())
                        .ok()?
                        .content
                        .digest,
                ),
            };
            files.extend(action.files().filter_map(|(name, source)| {
                Some((Path::new(Kept::INPUTS).join(plain_name(name)), content(source)?))
            }));
            let text = command_report::as_text(action);
            let digest = Digest::of(text.as_bytes());
            files.extend(
                context
                    .scratch
                    .put(digest, text.as_bytes())
                    .ok()
                    .map(|_| (Kept::COMMAND.into(), digest)),
            );
        }
        let outputs =
            outcome.filter(|_| step.is_some()).map(|outcome| outcome.files()).unwrap_or_default();
        files.extend(outputs.into_iter().map(|(name, digest)| (name.into(), digest)));
        let folder = step.map(|id| Path::new("steps").join(plain_name(id))).unwrap_or_default();
        kept.workings.extend(files.into_iter().map(|(path, digest)| (folder.join(path), digest)));
    }
    kept
}
