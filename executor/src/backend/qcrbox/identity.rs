//! Which containers stand for an application's build.
//!
//! Nothing in the API identifies the code. A container's private inbox is new whenever it starts,
//! so it stands for the code inside, unless a fingerprint command can ask Docker instead.

use super::api::Instance;
use crate::backend::{Build, BuildSource, Format1Build, MadeBy};
use plan::Digest;

pub struct Identity {
    /// The digest that cache format 1 gave the application's commands.
    pub format_1_interface: Digest,
    pub has_fingerprint_command: bool,
    /// This user's containers from before the run, which may hold an old image.
    pub older: Vec<Instance>,
    /// A wrong token is silently anonymous, so a user's results are kept under its credentials.
    pub credentials: Digest,
}

impl Identity {
    /// `shared` is the application's one shared container, where the server lists it.
    pub fn source(
        &self,
        shared: Option<&Instance>,
        on_demand: bool,
        has_user: bool,
    ) -> BuildSource {
        match shared {
            _ if on_demand && !self.older.is_empty() => BuildSource::Known(self.of_older()),
            _ if self.has_fingerprint_command => BuildSource::Known(self.of_shared("")),
            // Waiting for a first result to show this would keep the other slots empty.
            _ if on_demand && has_user => BuildSource::transient(),
            // With credentials that the server does not take, the shared one would answer.
            Some(_) if on_demand => BuildSource::Hidden,
            Some(only) => BuildSource::Known(self.of_shared(&only.private_inbox)),
            None => BuildSource::Hidden,
        }
    }

    /// `is_passing` is for a container that will be gone after this run, or that only some of a
    /// user's requests reach.
    pub fn made_by(&self, inbox: Option<&str>, is_passing: bool) -> MadeBy {
        let is_older = |inbox: &str| self.older.iter().any(|older| older.private_inbox == inbox);
        match inbox.filter(|inbox| !inbox.is_empty()) {
            Some(inbox) if is_older(inbox) => MadeBy::Target,
            // A request that a shared container took says nothing of this user's own.
            Some(_) if !self.older.is_empty() && !is_passing => MadeBy::Transient,
            _ if self.has_fingerprint_command => MadeBy::Target,
            Some(inbox) if !is_passing => MadeBy::Build(self.of_shared(inbox)),
            Some(_) | None => MadeBy::Transient,
        }
    }

    fn of_shared(&self, inbox: &str) -> Build {
        Build {
            instance: (!inbox.is_empty()).then(|| Digest::of(inbox.as_bytes())),
            format_1: Some(Format1Build {
                interface: self.format_1_interface,
                instance: inbox.into(),
            }),
        }
    }

    fn of_older(&self) -> Build {
        let mut parts: Vec<_> =
            self.older.iter().map(|older| older.private_inbox.as_bytes()).collect();
        parts.sort();
        parts.push(&self.credentials.0);
        Build { instance: Some(Digest::of_parts(parts)), format_1: None }
    }
}
