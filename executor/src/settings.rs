//! What the test machine decides. A plan names no program and no server.

use crate::cache::Remote;
use crate::schedule::Shard;
use plan::spec::Spec;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone)]
pub struct Settings {
    pub server: Server,
    pub applications: BTreeMap<String, Application>,
    pub sbml: Sbml,
    /// How many commands may run on this machine at once.
    pub jobs: usize,
    /// Replaces every case's own.
    pub timeout: Option<Duration>,
    pub cache: CacheSettings,
    pub selection: Selection,
    pub fail_fast: bool,
    pub dry_run: bool,
    pub explain: bool,
    pub wanted: Wanted,
    pub renewals: Vec<Renewal>,
}

#[derive(Clone, Default)]
pub struct Server {
    pub urls: Vec<String>,
    /// Their values are secrets.
    pub headers: Vec<(String, String)>,
    /// The variables that those values came from, which commands under test do not inherit.
    pub secret_variables: Vec<String>,
    pub ca_file: Option<PathBuf>,
}

#[derive(Clone, Default)]
pub struct Application {
    pub backend: BackendChoice,
    pub fingerprint: Option<Fingerprint>,
    pub never_cache: bool,
}

#[derive(Clone, Default)]
pub enum BackendChoice {
    #[default]
    Qcrbox,
    Local(LocalApplication),
}

#[derive(Clone)]
pub struct LocalApplication {
    pub spec: Spec,
    /// Absolute.
    pub spec_path: PathBuf,
    pub python: CommandLine,
}

/// A program and its arguments, with the folder that they are relative to. Never empty.
#[derive(Debug, Clone)]
pub struct CommandLine {
    pub words: Vec<String>,
    pub folder: PathBuf,
}

#[derive(Clone, Default)]
pub struct Fingerprint {
    pub value: Option<String>,
    pub files: Vec<String>,
    pub command: Option<CommandLine>,
    /// What `files` are relative to.
    pub folder: PathBuf,
}

#[derive(Clone)]
pub struct Sbml {
    pub simulator: Option<Simulator>,
    pub fingerprint: Option<Fingerprint>,
    pub unsupported_tags: Vec<String>,
    pub timeout: Option<Duration>,
    pub repeats: u64,
    pub seed: u64,
}

#[derive(Clone)]
pub enum Simulator {
    Wrapper(CommandLine),
    Worker(CommandLine),
    Outputs(PathBuf),
}

#[derive(Clone)]
pub struct CacheSettings {
    pub folder: PathBuf,
    /// Without this, no result is read or written.
    pub enabled: bool,
    pub max_bytes: u64,
    pub remote: Option<Remote>,
}

#[derive(Clone, Default)]
pub struct Selection {
    /// A case is selected if any of these occurs in its name or its suite's path.
    pub filters: Vec<String>,
    pub rerun_failed: bool,
    /// The plan indices of exactly the cases to run, sorted. It overrules all else here.
    pub only: Option<Vec<usize>>,
    pub shard: Option<Shard>,
}

/// What the reports will ask for. An unchanged case is quickest when they ask for nothing.
#[derive(Clone, Copy, Default)]
pub struct Wanted {
    pub passed_checks: bool,
    pub failed_outputs: bool,
    pub all_outputs: bool,
}

/// A reference file to write, and every check that compares against it.
#[derive(Clone)]
pub struct Renewal {
    pub path: PathBuf,
    /// Some case takes it as an input, so it is left alone.
    pub is_input: bool,
    pub checks: Vec<CheckAddress>,
}

#[derive(Clone, Copy)]
pub struct CheckAddress {
    pub suite: usize,
    pub case: usize,
    pub check: usize,
}
