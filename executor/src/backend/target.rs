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
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slots {
    /// It shares this machine's `--jobs`.
    Local,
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
            slots: Slots::Local,
            interface: Digest::of(name.as_bytes()),
            build: BuildSource::Known(Build::default()),
            fingerprint: None,
            never_cache: false,
        }
    }

    /// A program on this machine. `section` is where the configuration takes its fingerprint.
    pub(super) fn local(
        backend: Arc<dyn Backend>,
        interface: Digest,
        fingerprint: Option<&Fingerprint>,
        implied_files: Vec<PathBuf>,
        section: &str,
    ) -> Self {
        let build = match fingerprint {
            Some(_) => BuildSource::Known(Build::default()),
            None => BuildSource::Unknown {
                advice: Some(format!("add a `fingerprint` under `{section}` in qcrbox-suite.yaml")),
            },
        };
        let fingerprint = fingerprint.map(|configured| FingerprintSource {
            configured: configured.clone(),
            implied_files,
            variables: Vec::new(),
        });
        Target {
            backend,
            server: None,
            slots: Slots::Local,
            interface,
            build,
            fingerprint,
            never_cache: false,
        }
    }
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
