//! Joins the runs of `--repeat`, and names the cases whose verdict varies.

use super::Report;
use crate::outcome::{CaseReport, SlotUse};
use std::collections::BTreeMap;

/// Each case gets its worst result. There is at least one run, and all selected the same cases.
pub fn combine_repeats(runs: &[Report]) -> Report {
    let mut combined = runs[0].run.clone();
    let mut timeline = Vec::new();
    combined.seconds = 0.0;
    for run in runs {
        timeline.extend(run.timeline.iter().map(|slot_use| SlotUse {
            start: slot_use.start + combined.seconds,
            ..slot_use.clone()
        }));
        combined.seconds += run.run.seconds;
        combined.interrupted |= run.run.interrupted;
        combined.remarks.extend(run.run.remarks.clone());
        combined.tested.extend(run.run.tested.iter().cloned());
    }
    let mut varying = Vec::new();
    let combine = |position: usize| {
        let all = || runs.iter().map(|run| &run.cases[position]);
        let mut worst: CaseReport =
            all().max_by_key(|case| case.result).expect("there is a run").clone();
        let mut tally = BTreeMap::new();
        all()
            .filter(|case| !case.details().cancelled)
            .for_each(|case| *tally.entry(case.result).or_insert(0) += 1);
        if tally.len() > 1 {
            let tally: Vec<_> =
                tally.iter().map(|(result, times)| format!("{times} {}", result.word())).collect();
            let verdict = format!("flaky: its verdict varies between runs ({})", tally.join(", "));
            worst.message =
                Some([verdict].into_iter().chain(worst.message).collect::<Vec<_>>().join("\n"));
            varying.push(worst.name.clone());
        }
        worst
    };
    let cases = (0..runs[0].cases.len()).map(combine).collect();
    if varying.is_empty() {
        combined.remarks.note(format!("every case had the same result in all {} runs", runs.len()));
    } else {
        combined
            .remarks
            .warn(format!("the verdict varies between runs for: {}", varying.join(", ")));
    }
    Report::new(combined, cases, runs.iter().map(|run| run.summary.executed).sum(), timeline)
}
