//! What changed between two runs: verdicts, times and the values in their outputs.

use super::outputs::{GONE, Store};
use super::{DiffArgs, Format, csv};
use crate::commands::reports;
use crate::console;
use anyhow::Result;
use executor::check::Detail;
use executor::check::files::{self, Criteria};
use executor::outcome::{CaseReport, CaseResult, Differences, OutputReport};
use executor::report::{Exit, Report, terminal};
use plan::text::{count, printable};
use rayon::prelude::*;
use serde::Serialize;
use std::collections::HashMap;

/// A time has changed if it did so by this factor and by this many seconds. Less is noise.
const TIME_FACTOR: f64 = 1.25;
const TIME_SECONDS: f64 = 0.1;

/// A case as the old and the new run have it.
pub struct Pair<'a> {
    pub suite: &'a str,
    pub name: &'a str,
    pub cases: [Option<&'a CaseReport>; 2],
}

#[derive(Serialize)]
struct CaseChange<'a> {
    suite: &'a str,
    name: &'a str,
    results: [Option<CaseResult>; 2],
    /// Only if they have changed.
    seconds: Option<[f64; 2]>,
    outputs: Vec<OutputChange<'a>>,
}

#[derive(Serialize)]
struct OutputChange<'a> {
    output: &'a str,
    #[serde(flatten)]
    how: How,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum How {
    Differences(Differences),
    /// It has changed, and this is all that can be said.
    Remark(String),
}

pub fn diff(args: &DiffArgs) -> Result<Exit> {
    let (old, new) = rayon::join(|| reports::read(&args.old), || reports::read(&args.new));
    let (old, new) = (old?, new?);
    let (pairs, store) = (pairs(&old, &new), Store::open(args, [&old, &new])?);
    if let Some(name) = &args.tabulate {
        return super::tabulate::print(name, &pairs, &store, args);
    }
    for (_, path) in
        [(&old, &args.old), (&new, &args.new)].into_iter().filter(|(report, _)| report.format == 1)
    {
        console::remark(&printable(&format!(
            "note: {} is from release 0.1.0, which noted no outputs",
            path.display()
        )));
    }
    let rows = match args.format {
        Format::Text => terminal::SHOWN_ROWS,
        Format::Json | Format::Csv => Detail::FOR_REPORTS.rows,
    };
    let criteria = args.criteria.criteria()?;
    let mut changes: Vec<_> =
        pairs.par_iter().filter_map(|pair| change(pair, &store, &criteria, rows)).collect();
    changes.sort_by(|one, other| other.largest_move().total_cmp(&one.largest_move()));
    let unchanged = pairs.len() - changes.len();
    match args.format {
        Format::Text => console::styled(&text(&changes, unchanged)),
        Format::Json => console::data(&format!(
            "{}\n",
            serde_json::json!({"changes": changes, "unchanged": unchanged})
        )),
        Format::Csv => csv::print(
            &[&["suite", "case", "output"][..], &csv::DIFFERENCE_COLUMNS].concat(),
            changes.iter().flat_map(CaseChange::rows),
        ),
    }?;
    Ok(super::exit(
        changes.iter().any(|change| change.has_new_verdict() || !change.outputs.is_empty()),
    ))
}

fn pairs<'a>(old: &'a Report, new: &'a Report) -> Vec<Pair<'a>> {
    let (mut pairs, mut places) = (Vec::new(), HashMap::new());
    for (side, report) in [(1, new), (0, old)] {
        for case in &report.cases {
            let (suite, name) = (&*case.suite, &*case.name);
            let place = *places.entry((suite, name)).or_insert_with(|| {
                pairs.push(Pair { suite, name, cases: [None; 2] });
                pairs.len() - 1
            });
            pairs[place].cases[side] = Some(case);
        }
    }
    pairs
}

fn change<'a>(
    &Pair { suite, name, cases }: &Pair<'a>,
    store: &Store,
    criteria: &Criteria,
    rows: usize,
) -> Option<CaseChange<'a>> {
    let mut change = CaseChange {
        suite,
        name,
        results: cases.map(|case| Some(case?.result)),
        seconds: None,
        outputs: Vec::new(),
    };
    if let [Some(old), Some(new)] = cases {
        let [before, now] = [old, new]
            .map(|case| case.command.as_ref().map_or(case.seconds, |command| command.seconds));
        let (shorter, longer) = (before.min(now), before.max(now));
        change.seconds = (shorter > 0.0
            && longer > (TIME_FACTOR * shorter).max(shorter + TIME_SECONDS))
        .then_some([before, now]);
        if let Some((old, new)) = old.command.as_ref().zip(new.command.as_ref()) {
            let partner = |own: &OutputReport, others: &'a [OutputReport]| {
                others.iter().find(|other| {
                    own.is_main == other.is_main && (own.is_main || own.name == other.name)
                })
            };
            let lost = old.outputs.iter().filter(|own| partner(own, &new.outputs).is_none());
            change.outputs.extend(lost.map(|own| OutputChange {
                output: &own.name,
                how: How::Remark("only the old run has it".into()),
            }));
            change.outputs.extend(new.outputs.iter().filter_map(|own| {
                let how = match partner(own, &old.outputs) {
                    Some(earlier) => how_it_changed([earlier, own], store, criteria, rows)?,
                    None => How::Remark("only the new run has it".into()),
                };
                Some(OutputChange { output: &own.name, how })
            }));
        }
    }
    (change.has_new_verdict() || change.seconds.is_some() || !change.outputs.is_empty())
        .then_some(change)
}

fn how_it_changed(
    outputs: [&OutputReport; 2],
    store: &Store,
    criteria: &Criteria,
    rows: usize,
) -> Option<How> {
    if outputs[0].digest == outputs[1].digest {
        return None;
    }
    let compared = match outputs.map(|output| store.read(output)) {
        [Some(old), Some(new)] => files::of_any([&old, &new], criteria, rows),
        [None, _] => Err(format!("the old one is gone: {GONE}")),
        [_, None] => Err(format!("the new one is gone: {GONE}")),
    };
    match compared {
        Ok(changes) => {
            (changes.differences.total > 0).then_some(How::Differences(changes.differences))
        }
        Err(obstacle) => Some(How::Remark(format!("it differs, but {obstacle}"))),
    }
}

impl CaseChange<'_> {
    fn has_new_verdict(&self) -> bool {
        self.results[0] != self.results[1]
    }

    fn verdicts(&self) -> [&'static str; 2] {
        self.results.map(|result| result.map_or("(absent)", CaseResult::word))
    }

    /// In uncertainties.
    fn largest_move(&self) -> f64 {
        let rows = self.outputs.iter().flat_map(|output| match &output.how {
            How::Differences(differences) => &differences.rows[..],
            How::Remark(_) => &[],
        });
        rows.filter_map(|row| row.in_su).fold(0.0, f64::max)
    }

    fn rows(&self) -> Vec<Vec<String>> {
        let row = |output: &str, cells: [String; 6]| {
            [self.suite, self.name, output].map(String::from).into_iter().chain(cells).collect()
        };
        let plain =
            |kind: &str, [old, new]: [&str; 2]| [kind, "", "", old, new, ""].map(String::from);
        let mut rows = Vec::from_iter(
            self.has_new_verdict().then(|| row("", plain("verdict", self.verdicts()))),
        );
        rows.extend(self.seconds.map(|[old, new]| {
            row("", plain("seconds", [&format!("{old:.3}"), &format!("{new:.3}")]))
        }));
        for OutputChange { output, how } in &self.outputs {
            match how {
                How::Differences(all) => rows
                    .extend(all.rows.iter().map(|difference| row(output, csv::cells(difference)))),
                How::Remark(remark) => rows.push(row(output, plain("remark", ["", remark]))),
            }
        }
        rows
    }
}

fn text(changes: &[CaseChange], unchanged: usize) -> String {
    let [mut verdicts, mut times, mut outputs] = [const { Vec::new() }; 3];
    for change in changes {
        let case = format!("{}::{}", printable(change.suite), printable(change.name));
        let [old, new] = change.verdicts();
        verdicts.extend(change.has_new_verdict().then(|| format!("  {case}: {old} → {new}\n")));
        times.extend(
            change.seconds.map(|[old, new]| format!("  {case}: {old:.2} s → {new:.2} s\n")),
        );
        outputs.extend(change.outputs.iter().map(|OutputChange { output, how }| match how {
            How::Remark(remark) => {
                format!("  {case}, {}: {}\n", printable(output), printable(remark))
            }
            How::Differences(all) => {
                let table =
                    terminal::differences(all, ["old", "new"], terminal::SHOWN_ROWS).join("\n    ");
                format!(
                    "  {case}, {}: {}\n    {table}\n",
                    printable(output),
                    count(all.total, "difference")
                )
            }
        }));
    }
    let sections = [("Verdicts", &verdicts), ("Times", &times), ("Outputs", &outputs)];
    let sections = sections
        .iter()
        .filter(|(_, lines)| !lines.is_empty())
        .map(|(heading, lines)| format!("{heading}\n{}\n", lines.concat()));
    format!(
        "{}{}, {} and {} changed; {} did not.\n",
        sections.collect::<String>(),
        count(verdicts.len(), "verdict"),
        count(times.len(), "time"),
        count(outputs.len(), "output"),
        count(unchanged, "case")
    )
}
