//! The command line.

mod execution;
mod notation;
pub mod rerun;
mod sources;

pub use execution::{ExecutionArgs, ReportArgs};
pub use notation::NotationArgs;
pub use sources::{Format, SourceArgs, TagArgs};

use crate::commands::{cache, diff, init, inspect, query, reference};
use clap::{Args, Parser, Subcommand};
use std::path::PathBuf;

pub const DEFAULT_PLAN: &str = "build/plan.bin";

/// Tests QCrBox applications and SBML simulators: validated first, run in parallel, and cached
#[derive(Parser)]
#[command(
    name = "qcrbox-suite",
    version,
    max_term_width = 100,
    after_help = "\
Example:
  qcrbox-suite run qcrbox_tests

Exit codes: 0 all passed, 1 a check failed, 2 bad usage or input, 3 some case could not be run,
130 interrupted."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Log requests and decisions to standard error, without secrets
    #[arg(long, global = true, display_order = 900)]
    pub trace: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compile suites and execute them
    #[command(
        after_help = "Examples:\n  qcrbox-suite run qcrbox_tests --filter epoxide --watch\n  qcrbox-suite run cases/semantic --wrapper './wrapper.sh %d %n %o %l %v'"
    )]
    Run(Box<RunArgs>),
    /// Find the mistakes in suites without running anything
    #[command(
        after_help = "Example:\n  qcrbox-suite validate qcrbox_tests --spec services/applications --coverage"
    )]
    Validate(SourceArgs),
    /// Validate suites and pack them with their files into one plan
    #[command(after_help = "Example:\n  qcrbox-suite compile qcrbox_tests -o plan.bin")]
    Compile(CompileArgs),
    /// Execute a plan, skipping what is unchanged
    #[command(
        after_help = "Example:\n  qcrbox-suite execute plan.bin --shard 1/4 --report-json shard-1.json"
    )]
    Execute(Box<ExecuteArgs>),
    /// Join the JSON reports of all shards of a run
    #[command(
        after_help = "Example:\n  qcrbox-suite merge shard-*.json --junit junit.xml --html report.html"
    )]
    Merge(MergeArgs),
    /// Write a starter suite for an application
    #[command(
        after_help = "Example:\n  qcrbox-suite init --spec config_olex2.yaml --valid-cif epoxide.cif"
    )]
    Init(init::InitArgs),
    /// Print values from a CIF, as checks see them
    #[command(
        after_help = "Example:\n  qcrbox-suite query result.cif _atom_site.fract_x --where _atom_site.label=O1"
    )]
    Query(query::QueryArgs),
    /// List the cases, actions and files of a plan
    #[command(
        after_help = "Example:\n  qcrbox-suite inspect plan.bin --format dot | dot -Tsvg > plan.svg"
    )]
    Inspect(inspect::InspectArgs),
    /// Say what changed between two CIFs, the JSON reports of two runs, or two plans
    #[command(
        after_help = "Examples:\n  qcrbox-suite diff old.cif new.cif --structure --allowed-su 3\n  qcrbox-suite diff old.json new.json --tabulate _refine_ls.r_factor_gt\n  qcrbox-suite diff main.bin branch.bin"
    )]
    Diff(Box<diff::DiffArgs>),
    /// Measure or shrink the cache
    #[command(after_help = "Example:\n  qcrbox-suite cache prune --max-size 500MB --max-age 30d")]
    Cache(cache::CacheArgs),
    /// Say why a validation rule exists, or list the rules
    #[command(after_help = "Example:\n  qcrbox-suite explain duplicate-case")]
    Explain(reference::ExplainArgs),
    /// Print the JSON Schema of a suite, for completion in an editor
    #[command(after_help = "Example:\n  qcrbox-suite schema > suite.schema.json")]
    Schema(reference::SchemaArgs),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(qcrbox-suite completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct CompileArgs {
    /// Where to write the plan
    #[arg(short, long, value_name = "PLAN", default_value = DEFAULT_PLAN)]
    pub output: PathBuf,
    #[command(flatten)]
    pub sources: SourceArgs,
}

#[derive(Args)]
pub struct ExecuteArgs {
    /// The plan that `compile` wrote
    #[arg(default_value = DEFAULT_PLAN)]
    pub plan: PathBuf,
    /// Treat a failed CIF conversion as an error
    #[arg(long)]
    pub deny_warnings: bool,
    #[command(flatten)]
    pub config: ConfigArg,
    #[command(flatten)]
    pub tags: TagArgs,
    #[command(flatten)]
    pub execution: ExecutionArgs,
}

#[derive(Args)]
pub struct RunArgs {
    /// Run again whenever a suite, an input or a file that a command read is saved
    #[arg(long, conflicts_with_all = ["update_references", "shard"])]
    pub watch: bool,
    /// Write the references that fail from the outputs; with --dry-run, run and only show the changes
    #[arg(long, value_name = "WHICH", num_args = 0..=1, require_equals = true, default_missing_value = "all", conflicts_with_all = ["repeat", "shard", "fail_fast"])]
    pub update_references: Option<Updating>,
    /// A PATH, as qcrbox-test spells it
    #[arg(long, value_name = "PATH")]
    pub test_location: Vec<PathBuf>,
    #[command(flatten)]
    pub compile: CompileArgs,
    #[command(flatten)]
    pub execution: ExecutionArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Updating {
    All,
    /// Only those that do not exist
    Missing,
    /// Show each change, and ask
    Ask,
}

#[derive(Args)]
pub struct MergeArgs {
    /// The --report-json file of every shard
    #[arg(required = true, value_name = "REPORT.json")]
    pub shards: Vec<PathBuf>,
    #[command(flatten)]
    pub reports: ReportArgs,
}

#[derive(Args)]
pub struct ConfigArg {
    /// The configuration [default: the nearest qcrbox-suite.yaml]
    #[arg(long = "config", value_name = "FILE", id = "config")]
    pub path: Option<PathBuf>,
}

/// Where a `compile` was to write its plan, for a command line that does not parse.
pub fn intended_plan() -> Option<PathBuf> {
    let words: Vec<_> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let given = words.iter().enumerate().find_map(|(index, word)| {
        match word.strip_prefix("--output=").or(word.strip_prefix("-o")) {
            _ if word == "-o" || word == "--output" => words.get(index + 1).map(String::as_str),
            joined => joined.map(|path| path.trim_start_matches('=')),
        }
    });
    // A plan that is named without `-o` was meant as an input.
    let names_a_plan = words
        .iter()
        .any(|word| Some(word.as_str()) != given && plan::file::Plan::is_at(word.as_ref()));
    (words.first()? == "compile" && !names_a_plan).then(|| given.unwrap_or(DEFAULT_PLAN).into())
}

/// `NAME=VALUE`.
pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.trim().into(), value.into()))
        .ok_or("write NAME=VALUE")
}
