//! The options of the compile side.

use super::{ConfigArg, assignment};
use clap::{Args, ValueEnum};
use compiler::sbml::{Numbers, parse_level, parse_numbers};
use std::path::PathBuf;

const SUITES: &str = "Reading suites";
const TAGS: &str = "Selecting by tag";
const SBML: &str = "Selecting SBML cases";

#[derive(Args)]
pub struct SourceArgs {
    /// Suites, folders of suites, or folders of SBML cases; for `run` also FILE::NAME [default: qcrbox_tests, else
    /// services/applications, else suites]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub config: ConfigArg,

    /// Check against this application spec, or those in this folder
    #[arg(long, value_name = "PATH", help_heading = SUITES)]
    pub spec: Vec<PathBuf>,
    /// Override a value of a suite's `env`
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment, help_heading = SUITES)]
    pub var: Vec<(String, String)>,
    /// Test this version of an application, whichever the suites and their steps name
    #[arg(long, value_name = "SLUG=VERSION", value_parser = assignment, help_heading = SUITES)]
    pub application_version: Vec<(String, String)>,
    /// Let suites use files here, though hidden or outside the project
    #[arg(long, value_name = "PATH", help_heading = SUITES)]
    pub allow_path: Vec<PathBuf>,
    /// How to print findings
    #[arg(long, value_enum, default_value = "text", help_heading = SUITES)]
    pub format: Format,
    /// Treat warnings as errors
    #[arg(long, help_heading = SUITES)]
    pub deny_warnings: bool,
    /// List the commands of each spec that no case runs
    #[arg(long, help_heading = SUITES)]
    pub coverage: bool,

    /// Numbers and ranges, such as 1-100,205; ^7 leaves one out
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = parse_numbers, help_heading = SBML)]
    pub cases: Vec<Numbers>,
    /// Level and version, such as 3.2 [default: each case's highest]
    #[arg(long, value_name = "L.V", value_parser = parse_level, help_heading = SBML)]
    pub level: Option<(i64, i64)>,
    #[command(flatten)]
    pub tags: TagArgs,
}

#[derive(Args)]
pub struct TagArgs {
    /// Keep the cases with any of these tags
    #[arg(long, value_delimiter = ',', help_heading = TAGS)]
    tag: Vec<String>,
    /// Drop the cases with any of these tags
    #[arg(long, value_name = "TAG", value_delimiter = ',', help_heading = TAGS)]
    exclude_tag: Vec<String>,
}

impl TagArgs {
    pub fn filter(&self) -> plan::TagFilter {
        let trimmed = |tags: &[String]| tags.iter().map(|tag| tag.trim().to_owned()).collect();
        plan::TagFilter { wanted: trimmed(&self.tag), excluded: trimmed(&self.exclude_tag) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Github,
    Sarif,
}
