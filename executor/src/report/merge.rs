//! Joins the reports of shards, and refuses any set that is not exactly one whole run.

use super::{FORMAT, Report, RunFacts};
use crate::schedule::Shard;
use std::collections::BTreeMap;

/// Each report comes as its file's name and content.
pub fn merge(files: &[(String, String)]) -> Result<Report, String> {
    let reports = files
        .iter()
        .map(|(name, json)| Ok((name, read(json).map_err(|problem| format!("{name} {problem}"))?)));
    let reports = reports.collect::<Result<Vec<_>, String>>()?;
    let (first_name, first) = reports.first().ok_or("there is no report to merge")?;
    let shard = |report: &Report| report.run.shard.unwrap_or(Shard { index: 1, count: 1 });
    let (facts, count) = (first.run.clone(), shard(first).count);

    let mut by_index = BTreeMap::new();
    for (name, report) in &reports {
        let Shard { index, count: own_count } = shard(report);
        let problem = if report.run.plan != facts.plan {
            format!(
                "is from another plan than {first_name}; compile once and give every shard that plan"
            )
        } else if own_count != count {
            format!("is one of {own_count} shards, but {first_name} is one of {count}")
        } else if report.run.selection != facts.selection {
            format!(
                "was filtered differently from {first_name}; give every shard the same --filter"
            )
        } else if report.run.interrupted {
            "is from a run that was interrupted; run that shard again".into()
        } else if let Some(other) = by_index.insert(index, name) {
            format!("repeats shard {index}/{count}, which {other} has already")
        } else {
            continue;
        };
        return Err(format!("{name} {problem}"));
    }
    let missing: Vec<_> = (1..=count)
        .filter(|index| !by_index.contains_key(index))
        .take(20)
        .map(|index| format!("{index}/{count}"))
        .collect();
    if !missing.is_empty() {
        return Err(format!("missing the report of shard {}", missing.join(", ")));
    }

    let mut run = RunFacts { shard: None, warnings: Vec::new(), notes: Vec::new(), ..facts };
    let (mut cases, mut timeline, mut executed) = (Vec::new(), Vec::new(), 0usize);
    for (_, mut report) in reports {
        let index = shard(&report).index;
        for stint in report.timeline.iter_mut().filter(|_| count > 1) {
            stint.slot = format!("shard {index}: {}", stint.slot);
        }
        executed = executed.saturating_add(report.summary.executed);
        run.seconds = run.seconds.max(report.run.seconds);
        run.collected |= report.run.collected;
        run.warnings.extend(report.run.warnings);
        run.notes.extend(report.run.notes);
        cases.extend(report.cases);
        timeline.extend(report.timeline);
    }
    for remarks in [&mut run.warnings, &mut run.notes] {
        remarks.sort();
        remarks.dedup();
    }
    cases.sort_by_key(|case| case.index);
    if cases.len() != run.selected || cases.windows(2).any(|pair| pair[0].index == pair[1].index) {
        return Err(format!(
            "the reports do not hold each of the {} selected cases once",
            run.selected
        ));
    }
    Ok(Report::new(run, cases, executed, timeline))
}

fn read(json: &str) -> Result<Report, String> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format: u32,
    }
    match serde_json::from_str(json) {
        Ok(Versioned { format }) if format > FORMAT => {
            Err(format!("has format {format}, from a newer release; upgrade qcrbox-suite"))
        }
        _ => serde_json::from_str(json).map_err(|error| {
            format!("is not a whole report from --report-json (line {})", error.line())
        }),
    }
}
