//! Which cases a change of plan adds, removes, reruns or re-checks.

use super::{DiffArgs, Format};
use crate::commands::inspect::open_whole;
use crate::console;
use anyhow::Result;
use executor::report::Exit;
use plan::text::printable;
use plan::{Assertion, Case, Contents, Run};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Serialize)]
struct Change<'a> {
    change: &'static str,
    suite: &'a str,
    name: &'a str,
    reasons: Vec<String>,
}

pub fn diff(args: &DiffArgs) -> Result<Exit> {
    let ((old_plan, old), (new_plan, new)) = (open_whole(&args.old)?, open_whole(&args.new)?);
    let mut before: BTreeMap<_, _> =
        old.named(&old_plan).map(|(suite, name, case)| ((suite, name), case)).collect();
    let known: BTreeSet<_> = old.graph.indices().map(|index| old.graph.digest(index)).collect();
    let (mut changes, mut unchanged) = (Vec::new(), 0);
    for (suite, name, case) in new.named(&new_plan) {
        let found = match before.remove(&(suite, name)) {
            Some(earlier) => compare((&old, earlier), (&new, case)),
            None => {
                let is_known = case.run().is_some_and(|run| known.contains(&run.call.action));
                Some((
                    "added",
                    is_known
                        .then(|| "its command is one that the old plan has".into())
                        .into_iter()
                        .collect(),
                ))
            }
        };
        match found {
            Some((change, reasons)) => changes.push(Change { change, suite, name, reasons }),
            None => unchanged += 1,
        }
    }
    changes.extend(before.into_keys().map(|(suite, name)| Change {
        change: "removed",
        suite,
        name,
        reasons: Vec::new(),
    }));

    console::data(&match args.format {
        Format::Csv => anyhow::bail!("two plans are compared as text or json"),
        Format::Json => {
            format!("{:#}\n", serde_json::json!({"changes": changes, "unchanged": unchanged}))
        }
        Format::Text => {
            let mut text = String::new();
            for Change { change, suite, name, reasons } in &changes {
                text += &format!("{change:9} {}: {}\n", printable(suite), printable(name));
                text.extend(
                    reasons.iter().map(|reason| format!("            {}\n", printable(reason))),
                );
            }
            let tally = ["added", "removed", "rerun", "recheck"]
                .map(|kind| changes.iter().filter(|change| change.change == kind).count());
            text + &format!(
                "{} added, {} removed, {} to rerun, {} to recheck, {unchanged} unchanged\n",
                tally[0], tally[1], tally[2], tally[3]
            )
        }
    })?;
    Ok(Exit::Passed)
}

type Side<'a> = (&'a Contents, &'a Case);

fn compare((old, old_case): Side, (new, new_case): Side) -> Option<(&'static str, Vec<String>)> {
    let (earlier, run) = match (old_case.run(), new_case.run()) {
        (Some(earlier), Some(run)) => (earlier, run),
        (None, None) => return None,
        (Some(_), None) => return Some(("removed", vec!["it is skipped now".into()])),
        (None, Some(_)) => return Some(("added", vec!["it was skipped".into()])),
    };
    let recipe = |contents: &Contents, call: &plan::Call| {
        contents.graph.action(contents.graph.index(&call.action)).recipe()
    };
    let mut reasons = Vec::new();
    for (step, call) in run.calls() {
        let Some((_, before)) = earlier.calls().find(|(other, _)| *other == step) else { continue };
        let mut changes = recipe(new, call).changes_since(&recipe(old, before));
        changes.extend((before.cache && !call.cache).then(|| "`cache: false` added".into()));
        reasons.extend(
            changes
                .into_iter()
                .map(|change| step.map_or(change.clone(), |id| format!("step `{id}`: {change}"))),
        );
    }
    let is_new = |part: &&plan::FollowUp| {
        earlier.parts().all(|before| before.call.action != part.run.call.action)
    };
    if reasons.is_empty() {
        let changed = run.follow_ups.iter().filter(is_new);
        reasons.extend(changed.map(|part| {
            format!(
                "{} is new or changed",
                part.label.as_deref().unwrap_or("a step that a check reads")
            )
        }));
    }
    let change = if reasons.is_empty() { "recheck" } else { "rerun" };
    let only_in = |run: &Run, other: &Run| -> Vec<Assertion> {
        run.all_checks()
            .map(|check| check.assertion.clone())
            .filter(|assertion| other.all_checks().all(|check| check.assertion != *assertion))
            .collect()
    };
    let describe = |assertions: Vec<Assertion>| {
        assertions.iter().map(executor::check::describe).collect::<BTreeSet<_>>()
    };
    let (added, removed) = (describe(only_in(run, earlier)), describe(only_in(earlier, run)));
    for check in added.union(&removed) {
        let verb = match (added.contains(check), removed.contains(check)) {
            (true, true) => "changed",
            (true, false) => "added",
            _ => "removed",
        };
        reasons.push(format!("check {verb}: {check}"));
    }
    let (before, now) = (earlier.call.timeout.as_secs_f64(), run.call.timeout.as_secs_f64());
    reasons.extend((before != now).then(|| format!("timeout changed from {before} s to {now} s")));
    (!reasons.is_empty()).then_some((change, reasons))
}
