//! `merge`.

use crate::cli::MergeArgs;
use crate::outputs::{Outputs, among};
use anyhow::{Context, Result};
use executor::report::terminal::Terminal;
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
    outputs.check()?;
    outputs.remove_older(&is_input)?;
    outputs.refuse_inputs(is_input)?;
    let report = report::merge(&files?)?;
    let mut terminal = Terminal::new(Box::new(anstream::stdout()), args.reports.verbose);
    report.cases.iter().for_each(|case| terminal.case(case));
    super::reports::finish(&report, &args.reports, terminal)
}
