//! One system at one place where it can run, and what is known of its build.

use super::Backend;
use crate::process::CommandLine;
use plan::Digest;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Target {
    pub backend: Arc<dyn Backend>,
    /// Where it runs, unless that is this machine.
    pub server: Option<String>,
    pub slots: Slots,
    /// What we hold in memory of the system: its commands, or its command line.
    pub interface: Digest,
    pub build: BuildSource,
    pub fingerprint: Option<FingerprintSource>,
    pub never_cache: bool,
    /// Given if it can observe its commands, with where the configuration takes its fingerprint.
    pub observes: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slots {
    /// It shares this machine's `--jobs`, of which it may be allowed only some.
    Local(Option<usize>),
    /// It has at most this many of its own, and starts one command at a time.
    Own(usize),
}

/// What identifies the running code, together with the interface and the fingerprint.
#[derive(Clone, PartialEq)]
pub enum BuildSource {
    Known(Build),
    /// Only running a command shows it.
    Hidden,
    /// With what would identify it, if anything can.
    Unknown {
        advice: Option<String>,
    },
}

/// Opaque to all but the backend that made it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Build {
    /// One start of the system at one place. `None` if the interface and the fingerprint say it all.
    pub instance: Option<Digest>,
    /// Given where what 0.1.0 stored for this build can be trusted.
    pub format_1: Option<Format1Build>,
}

/// The parts of a build's identity in cache format 1, apart from the fingerprint.
#[derive(Debug, Clone, PartialEq)]
pub struct Format1Build {
    pub interface: Digest,
    pub instance: String,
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
pub struct FingerprintSource {
    pub configured: Fingerprint,
    /// Files that count without being listed: the spec, and those on the command line.
    pub implied_files: Vec<PathBuf>,
    /// For the fingerprint's command.
    pub variables: Vec<(&'static str, String)>,
}

impl Target {
    /// Part of this program, which does no more than hand on files.
    pub(super) fn built_in(backend: Arc<dyn Backend>, name: &str) -> Self {
        Target {
            backend,
            server: None,
            slots: Slots::Local(None),
            interface: Digest::of(name.as_bytes()),
            build: BuildSource::Known(Build::default()),
            fingerprint: None,
            never_cache: false,
            observes: None,
        }
    }

    /// A program on this machine. `section` is where the configuration takes its fingerprint.
    pub(super) fn local(
        backend: Arc<dyn Backend>,
        interface: Digest,
        fingerprint: Option<&Fingerprint>,
        implied_files: impl FnOnce() -> Vec<PathBuf>,
        section: &str,
    ) -> Self {
        let fingerprint = fingerprint.map(|configured| FingerprintSource {
            configured: configured.clone(),
            implied_files: with_interpreters(implied_files()),
            variables: Vec::new(),
        });
        Target {
            backend,
            server: None,
            slots: Slots::Local(None),
            interface,
            build: BuildSource::Known(Build::default()),
            fingerprint,
            never_cache: false,
            observes: Some(section.into()),
        }
    }
}

/// Adds the programs that any scripts among them are run by.
fn with_interpreters(mut files: Vec<PathBuf>) -> Vec<PathBuf> {
    let words: Vec<_> =
        files.iter().filter_map(|file| crate::process::shebang(file)).flatten().collect();
    files.extend(words.iter().filter_map(|word| which::which_global(word).ok()));
    files
}

/// The words of a command line that name files, also after `=`.
pub fn named_files<'a>(words: impl IntoIterator<Item = &'a str>, folder: &Path) -> Vec<PathBuf> {
    let with_value = |word: &'a str| [Some(word), word.split_once('=').map(|(_, value)| value)];
    let candidates = words.into_iter().flat_map(with_value).flatten();
    candidates.map(|word| folder.join(word)).filter(|path| path.is_file()).collect()
}

impl BuildSource {
    /// Of a target whose containers are gone after the run.
    pub fn transient() -> Self {
        let advice = "its containers last for one run, so give it a `fingerprint` with a `command`";
        BuildSource::Unknown { advice: Some(advice.into()) }
    }
}
