//! `merge`.

use crate::cli::MergeArgs;
use crate::outputs::{Outputs, among};
use anyhow::{Context, Result};
use executor::report::terminal::{Terminal, View};
use executor::report::{self, Exit};
use std::path::PathBuf;

pub fn merge(args: &MergeArgs) -> Result<Exit> {
    let read = |path: &PathBuf| {
        let name = path.display().to_string();
        let bytes = plan::disk::read(path).with_context(|| format!("cannot read {name}"))?;
        Ok((name, encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
    };
    let files = args.shards.iter().map(read).collect::<Result<Vec<_>>>();
    let (outputs, is_input) = (Outputs::of_reports(&args.reports), among(&args.shards));
    let baseline = super::reports::baseline(&args.reports)?;
    outputs.check()?;
    outputs.remove_older(&is_input)?;
    outputs.refuse_inputs(is_input)?;
    let mut report = report::merge(&files?)?;
    if let Some(baseline) = baseline {
        let names: Vec<_> =
            report.cases.iter().map(|case| (case.suite.clone(), case.name.clone())).collect();
        baseline.apply(&mut report, names.iter().map(|(suite, name)| (&**suite, &**name)));
    }
    let view = View {
        verbosity: args.reports.verbosity(),
        rerun: Some("qcrbox-suite execute".into()),
        shows_progress: false,
    };
    let mut terminal = Terminal::new(crate::console::stdout(), view);
    report.cases.iter().for_each(|case| terminal.case(case));
    super::reports::finish(&report, &args.reports, terminal)
}
