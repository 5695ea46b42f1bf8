//! `merge`.

use crate::cli::MergeArgs;
use anyhow::{Context, Result, anyhow};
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
    super::reports::prepare(&args.reports, &args.shards)?;
    let report = report::merge(&files?).map_err(|problem| anyhow!(problem))?;
    let mut terminal = Terminal::new(Box::new(anstream::stdout()), args.reports.verbose);
    report.cases.iter().for_each(|case| terminal.case(case));
    super::reports::finish(&report, &args.reports, terminal)
}
