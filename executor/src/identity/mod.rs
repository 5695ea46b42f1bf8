//! Which build of the system under test is running. No identity, no reuse.

mod probe;

pub use probe::{Probe, Reading};

use plan::Digest;
use plan::file::codec;
use std::sync::{Arc, LazyLock};

/// This exact build of the tool, which a version number does not identify.
pub fn checker() -> Digest {
    static CHECKER: LazyLock<Digest> = LazyLock::new(|| {
        let hashed = std::env::current_exe()
            .and_then(|exe| Ok(blake3::Hasher::new().update_mmap(exe)?.finalize()));
        // A build that cannot be told from others must match none of them.
        hashed.map_or_else(
            |_| {
                Digest::of(
                    format!("{:?} {}", std::time::SystemTime::now(), std::process::id()).as_bytes(),
                )
            },
            Digest::from,
        )
    });
    *CHECKER
}

#[derive(Clone)]
pub struct Identity {
    /// What this process holds in memory about the system: its interface, its command line.
    pub constant: Digest,
    /// The configured fingerprint, and what it read last.
    pub fingerprint: Option<(Arc<Probe>, Reading)>,
    /// How long the first reading took.
    pub reading_time: std::time::Duration,
    pub basis: Basis,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Basis {
    /// The constant and the fingerprint say it all.
    Sufficient,
    /// The container's private inbox, which is new for every start.
    Inbox(String),
    /// Only running something reveals the inbox. It may still be the one seen last.
    Unconfirmed(Option<String>),
    /// With what would enable reuse, unless it is switched off.
    Absent(Option<String>),
}

impl Identity {
    pub fn new(constant: &impl serde::Serialize, basis: Basis) -> Self {
        Identity {
            constant: Digest::of(&codec::encode(constant)),
            fingerprint: None,
            reading_time: Default::default(),
            basis,
        }
    }

    pub fn reading(&self) -> Option<Reading> {
        self.fingerprint.as_ref().map(|(_, reading)| *reading)
    }

    /// The build that results may be reused from.
    pub fn confirmed(&self) -> Option<Digest> {
        self.likely().filter(|_| !matches!(self.basis, Basis::Unconfirmed(_)))
    }

    pub fn likely(&self) -> Option<Digest> {
        match &self.basis {
            Basis::Inbox(inbox) | Basis::Unconfirmed(Some(inbox)) => self.of_result(Some(inbox)),
            _ => self.of_result(None),
        }
    }

    /// The build that produced a result, given the inbox that its own calculation reported.
    pub fn of_result(&self, inbox: Option<&str>) -> Option<Digest> {
        let inbox = match self.basis {
            Basis::Sufficient => "",
            Basis::Inbox(_) | Basis::Unconfirmed(_) => inbox.filter(|inbox| !inbox.is_empty())?,
            Basis::Absent(_) => return None,
        };
        let content = self.reading().map_or([0; 32], |reading| reading.content.0);
        Some(Digest::of_parts([&self.constant.0[..], &content, inbox.as_bytes()]))
    }
}
