//! Joins the reports of shards, and refuses any set that is not exactly one whole run of one build.

use super::model::FORMAT;
use super::{Report, RunFacts, Shard, format_1};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("there is no report to merge")]
    NoReport,
    #[error("{0} {1}")]
    Report(String, Misfit),
    #[error("missing the report of shard {}", .0.join(", "))]
    MissingShards(Vec<String>),
    #[error("the reports do not hold each of the {0} selected cases once")]
    Incomplete(usize),
}

/// Why one report cannot join the others, which it names.
#[derive(Debug, thiserror::Error)]
pub enum Misfit {
    #[error("has format {0}, from a newer release; upgrade qcrbox-suite")]
    Newer(u32),
    #[error("is not a whole report from --report-json (line {})", .0.line())]
    Unreadable(#[from] serde_json::Error),
    #[error("is from another release than {0}; run every shard with the same qcrbox-suite")]
    Release(String),
    #[error("is from another plan than {0}; compile once and give every shard that plan")]
    Plan(String),
    #[error("is one of {own} shards, but {other} is one of {count}")]
    ShardCount { own: usize, other: String, count: usize },
    #[error("was filtered differently from {0}; give every shard the same --filter")]
    Selection(String),
    #[error("is from a run that was interrupted; run that shard again")]
    Interrupted,
    #[error("repeats shard {}/{}, which {other} has already", shard.index, shard.count)]
    Repeat { shard: Shard, other: String },
    #[error(
        "tested another build of {system} than {other}; run every shard against the same build"
    )]
    Build { system: String, other: String },
}

/// Each report comes as its file's name and content.
pub fn merge(files: &[(String, String)]) -> Result<Report, MergeError> {
    let mut reports = Vec::new();
    for (name, json) in files {
        reports.push((
            name.as_str(),
            read(json).map_err(|misfit| MergeError::Report(name.clone(), misfit))?,
        ));
    }
    let (first_name, first) = reports.first().ok_or(MergeError::NoReport)?;
    let mut joined = Joined { first_name, first, shards: BTreeMap::new(), builds: BTreeMap::new() };
    for (name, report) in &reports {
        joined
            .admit(name, report)
            .map_err(|misfit| MergeError::Report(name.to_string(), misfit))?;
    }
    let count = shard(first).count;
    let missing: Vec<_> = (1..=count)
        .filter(|index| !joined.shards.contains_key(index))
        .take(20)
        .map(|index| format!("{index}/{count}"))
        .collect();
    if !missing.is_empty() {
        return Err(MergeError::MissingShards(missing));
    }

    let mut run = RunFacts { shard: None, baseline: None, ..first.run.clone() };
    let (mut cases, mut timeline, mut executed) = (Vec::new(), Vec::new(), 0usize);
    for (_, mut report) in reports {
        let index = shard(&report).index;
        for slot_use in report.timeline.iter_mut().filter(|_| count > 1) {
            slot_use.slot = format!("shard {index}: {}", slot_use.slot);
        }
        executed = executed.saturating_add(report.summary.executed);
        run.seconds = run.seconds.max(report.run.seconds);
        run.collected |= report.run.collected;
        run.remarks.extend(report.run.remarks);
        run.tested.extend(report.run.tested);
        report
            .cases
            .iter_mut()
            .filter_map(|case| case.details.as_mut())
            .for_each(|details| details.change = None);
        cases.extend(report.cases);
        timeline.extend(report.timeline);
    }
    run.remarks.warnings.sort();
    run.remarks.notes.sort();
    cases.sort_by_key(|case| case.index);
    if cases.len() != run.selected || cases.windows(2).any(|pair| pair[0].index == pair[1].index) {
        return Err(MergeError::Incomplete(run.selected));
    }
    Ok(Report::new(run, cases, executed, timeline))
}

fn shard(report: &Report) -> Shard {
    report.run.shard.unwrap_or(Shard { index: 1, count: 1 })
}

/// A system, and the place if its builds mean something only there.
type Tested<'a> = (&'a str, Option<&'a str>);

struct Joined<'a> {
    first_name: &'a str,
    first: &'a Report,
    shards: BTreeMap<usize, &'a str>,
    /// With the report that first had them.
    builds: BTreeMap<Tested<'a>, (BTreeSet<&'a str>, &'a str)>,
}

impl<'a> Joined<'a> {
    fn admit(&mut self, name: &'a str, report: &'a Report) -> Result<(), Misfit> {
        let (own, first, other) = (shard(report), self.first, self.first_name.to_owned());
        if report.format != first.format {
            return Err(Misfit::Release(other));
        } else if report.run.plan != first.run.plan {
            return Err(Misfit::Plan(other));
        } else if own.count != shard(first).count {
            return Err(Misfit::ShardCount { own: own.count, other, count: shard(first).count });
        } else if report.run.selection != first.run.selection {
            return Err(Misfit::Selection(other));
        } else if report.run.interrupted {
            return Err(Misfit::Interrupted);
        } else if let Some(other) = self.shards.insert(own.index, name) {
            return Err(Misfit::Repeat { shard: own, other: other.into() });
        }
        let mut builds: BTreeMap<Tested, BTreeSet<&str>> = BTreeMap::new();
        for tested in &report.run.tested {
            builds
                .entry((&tested.system, tested.place.as_deref()))
                .or_default()
                .insert(&tested.build);
        }
        for (tested, own) in builds {
            let (known, other) = self.builds.entry(tested).or_insert_with(|| (own.clone(), name));
            if *known != own {
                return Err(Misfit::Build { system: tested.0.into(), other: other.to_string() });
            }
        }
        Ok(())
    }
}

/// Of any format.
pub fn read(json: &str) -> Result<Report, Misfit> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format: u32,
    }
    match serde_json::from_str::<Versioned>(json)?.format {
        ..=1 => Ok(serde_json::from_str::<format_1::Report>(json)?.into()),
        FORMAT => Ok(serde_json::from_str(json)?),
        newer => Err(Misfit::Newer(newer)),
    }
}
