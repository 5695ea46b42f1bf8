//! The options of the execute side.

use clap::Args;
use executor::report::Shard;
use executor::report::terminal::{Verbosity, View};
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

const RUNNING: &str = "Running";
const CACHE: &str = "Cache";
const SBML: &str = "SBML simulator";
const REPORTS: &str = "Reports";

#[derive(Args)]
pub struct ExecutionArgs {
    /// A QCrBox stack; repeat for several [default: $QCRBOX_API_URL, else http://127.0.0.1:11000]
    #[arg(long, value_name = "URL", help_heading = RUNNING)]
    pub qcrbox_url: Vec<String>,
    /// Only cases with this text in their name or their suite's path; FILE::NAME is exactly one
    #[arg(long, value_name = "TEXT", help_heading = RUNNING)]
    pub filter: Vec<String>,
    /// Leave out the cases that this would select as a filter
    #[arg(long, value_name = "TEXT", help_heading = RUNNING)]
    pub exclude: Vec<String>,
    /// Only cases that did not pass last time, run afresh
    #[arg(long, help_heading = RUNNING)]
    pub rerun_failed: bool,
    /// Only share I of N, or `slurm` for a job array's
    #[arg(long, value_name = "I/N", value_parser = shard, help_heading = RUNNING)]
    pub shard: Option<Shard>,
    /// How many commands run on this machine at once [default: its cores]
    #[arg(short, long, value_name = "N", help_heading = RUNNING)]
    pub jobs: Option<NonZeroUsize>,
    /// Replace the timeout of every case
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = RUNNING)]
    pub timeout: Option<Duration>,
    /// Stop at the first case that does not pass
    #[arg(long, conflicts_with = "baseline", help_heading = RUNNING)]
    pub fail_fast: bool,
    /// Run N times afresh, and name the cases whose verdict varies
    #[arg(long, value_name = "N", conflicts_with = "dry_run", help_heading = RUNNING)]
    pub repeat: Option<NonZeroUsize>,
    /// Run one local or container case with the terminal attached, and keep its folder
    #[arg(long, conflicts_with_all = ["dry_run", "repeat", "shard", "timeout"], help_heading = RUNNING)]
    pub foreground: bool,
    /// List what would run, and run nothing
    #[arg(long, help_heading = RUNNING)]
    pub dry_run: bool,

    /// Where results are kept [default: build/cache beside the configuration]
    #[arg(long, value_name = "DIR", help_heading = CACHE)]
    pub cache_dir: Option<PathBuf>,
    /// Neither reuse nor keep results
    #[arg(long, help_heading = CACHE)]
    pub no_cache: bool,
    /// Also reuse results from s3://BUCKET/PREFIX or a shared folder
    #[arg(long, value_name = "URL", help_heading = CACHE)]
    pub remote_cache: Option<String>,
    /// Also write to the remote cache; for trusted branches only
    #[arg(long, help_heading = CACHE)]
    pub remote_cache_write: bool,
    /// Say why each command ran
    #[arg(long, help_heading = CACHE)]
    pub explain: bool,

    /// Start this for each case: 'PROGRAM %d %n %o %l %v'
    #[arg(long, value_name = "COMMAND", group = "simulator", help_heading = SBML)]
    pub wrapper: Option<String>,
    /// Start this once, and send it case after case
    #[arg(long, value_name = "COMMAND", group = "simulator", help_heading = SBML)]
    pub worker: Option<String>,
    /// Score the CSV files that are in this folder already
    #[arg(long, value_name = "DIR", group = "simulator", help_heading = SBML)]
    pub outputs: Option<PathBuf>,
    /// Skip the cases with any of these tags
    #[arg(long, value_name = "TAG", value_delimiter = ',', help_heading = SBML)]
    pub unsupported_tag: Vec<String>,
    /// The number of runs behind each stochastic result [default: 10000]
    #[arg(long, value_name = "N", help_heading = SBML)]
    pub stochastic_repeats: Option<NonZeroU64>,
    /// The seed of stochastic cases [default: 1]
    #[arg(long, value_name = "N", help_heading = SBML)]
    pub stochastic_seed: Option<u64>,
    /// Write the outputs as an archive for upload
    #[arg(long, value_name = "FILE", help_heading = SBML)]
    pub zip: Option<PathBuf>,

    #[command(flatten)]
    pub reports: ReportArgs,
    /// Save the outputs and streams of every case, passing or not
    #[arg(long, value_name = "DIR", help_heading = REPORTS)]
    pub save_outputs: Option<PathBuf>,
    /// Save the inputs, steps, outputs and command lines of cases that do not pass
    #[arg(long, help_heading = REPORTS)]
    pub debug: bool,
    /// Where --debug and --foreground save their files
    #[arg(long, value_name = "DIR", default_value = "logs", help_heading = REPORTS)]
    pub log_dir: PathBuf,
}

#[derive(Args)]
pub struct ReportArgs {
    /// Write the results as JSON
    #[arg(long, value_name = "FILE", help_heading = REPORTS)]
    pub report_json: Option<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = REPORTS)]
    pub junit: Option<PathBuf>,
    /// Write the results as one web page
    #[arg(long, value_name = "FILE", help_heading = REPORTS)]
    pub html: Option<PathBuf>,
    /// Fail only for cases that are worse than in this earlier JSON report, or new and not passing
    #[arg(long, value_name = "REPORT.json", help_heading = REPORTS)]
    pub baseline: Option<PathBuf>,
    /// Also list the cases that passed from the cache, and how known failures failed
    #[arg(short, long, help_heading = REPORTS)]
    verbose: bool,
    /// List only the cases that keep the run from passing
    #[arg(short, long, conflicts_with = "verbose", help_heading = REPORTS)]
    quiet: bool,
}

impl ReportArgs {
    pub fn verbosity(&self) -> Verbosity {
        match (self.verbose, self.quiet) {
            (true, _) => Verbosity::Verbose,
            (false, true) => Verbosity::Quiet,
            (false, false) => Verbosity::Normal,
        }
    }
}

impl ExecutionArgs {
    pub fn view(&self) -> View {
        View {
            verbosity: self.reports.verbosity(),
            rerun: super::rerun::start(),
            shows_progress: !self.foreground,
        }
    }

    /// Those that a run may write into.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        [&self.log_dir].into_iter().chain(&self.save_outputs).map(PathBuf::as_path)
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let with_unit = || Some(humantime::parse_duration(text).ok()?.as_secs_f64());
    text.parse()
        .ok()
        .or_else(with_unit)
        .and_then(plan::Call::timeout)
        .ok_or("write a time above 0, such as 90 or 5m")
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    if text == "slurm" {
        return slurm_shard();
    }
    match text.split_once('/').map(|(index, count)| (index.parse(), count.parse())) {
        Some((Ok(index), Ok(count))) if (1..=count).contains(&index) => Ok(Shard { index, count }),
        _ => Err("write I/N with I from 1 to N, such as 2/4, or `slurm`"),
    }
}

/// The task's rank in its array, which may start anywhere and go up in steps.
fn slurm_shard() -> Result<Shard, &'static str> {
    let number =
        |name| std::env::var(format!("SLURM_ARRAY_TASK_{name}")).ok()?.parse::<usize>().ok();
    let (id, min, max) = (number("ID"), number("MIN"), number("MAX"));
    let ((id, min), max) = id
        .zip(min)
        .zip(max)
        .ok_or("this is not a task of a Slurm job array; submit it with `sbatch --array=1-N`")?;
    let step = number("STEP").unwrap_or(1).max(1);
    let count = max.saturating_sub(min) / step + 1;
    if !(min..=max).contains(&id)
        || (id - min) % step != 0
        || number("COUNT").is_some_and(|tasks| tasks != count)
    {
        return Err("the job array has gaps; use an even range such as `--array=1-8`");
    }
    Ok(Shard { index: (id - min) / step + 1, count })
}
