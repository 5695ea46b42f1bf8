//! `diff`: of two plans, two CIFs, or the JSON reports of two runs.

mod cifs;
mod criteria;
mod csv;
mod outputs;
mod plans;
mod runs;
mod tabulate;

use crate::cli::ConfigArg;
use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use criteria::CriteriaArgs;
use executor::report::Exit;
use std::path::{Path, PathBuf};

const RUNS: &str = "Comparing runs";

#[derive(Args)]
pub struct DiffArgs {
    /// The plan, CIF or JSON report from before the change
    old: PathBuf,
    /// The one from after it
    new: PathBuf,
    /// How to print it
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    criteria: CriteriaArgs,
    /// List this data name for every case, as it is in both runs
    #[arg(long, value_name = "NAME", help_heading = RUNS)]
    tabulate: Option<String>,
    /// Look for outputs in this folder of --save-outputs too
    #[arg(long, value_name = "DIR", help_heading = RUNS)]
    saved_outputs: Vec<PathBuf>,
    /// Look for outputs in this cache [default: build/cache beside the configuration]
    #[arg(long, value_name = "DIR", help_heading = RUNS)]
    cache_dir: Option<PathBuf>,
    #[command(flatten)]
    config: ConfigArg,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Plan,
    Report,
    Cif,
}

pub fn diff(args: &DiffArgs) -> Result<Exit> {
    for path in [&args.old, &args.new] {
        ensure!(path.exists(), "cannot find {}; check the path", path.display());
    }
    let (old, new) = (Kind::of(&args.old), Kind::of(&args.new));
    ensure!(old == Kind::Report || args.tabulate.is_none(), "--tabulate is for two JSON reports");
    match (old, new) {
        (Kind::Plan, _) | (_, Kind::Plan) => plans::diff(args),
        (Kind::Cif, Kind::Cif) => cifs::diff(args),
        (Kind::Report, Kind::Report) => runs::diff(args),
        (Kind::Cif, Kind::Report) | (Kind::Report, Kind::Cif) => {
            bail!("only one of the two is a JSON report; give two plans, two reports or two CIFs")
        }
    }
}

impl Kind {
    fn of(path: &Path) -> Kind {
        if plan::file::Plan::is_at(path) {
            Kind::Plan
        } else if encoding_rs::UTF_8
            .decode(&plan::disk::head(path, 100))
            .0
            .trim_start()
            .starts_with('{')
        {
            Kind::Report
        } else {
            Kind::Cif
        }
    }
}

/// As `diff` itself ends.
fn exit(has_differences: bool) -> Exit {
    if has_differences { Exit::CheckFailed } else { Exit::Passed }
}
