//! Which build a target runs, as far as that is known at one moment. No identity, no reuse.

use super::fingerprint::Reading;
use crate::backend::{Build, BuildSource, MadeBy};
use plan::Digest;
use std::sync::Arc;

#[derive(Clone)]
pub struct Identity {
    pub(super) interface: Digest,
    pub(super) source: BuildSource,
    /// What a hidden target turned out to run last time.
    pub(super) guess: Option<Build>,
    pub(super) reading: Option<Arc<Reading>>,
}

impl Identity {
    pub fn is_hidden(&self) -> bool {
        self.source == BuildSource::Hidden
    }

    /// The build that results may be reused from.
    pub fn confirmed(&self) -> Option<Digest> {
        self.likely().filter(|_| !self.is_hidden())
    }

    pub fn likely(&self) -> Option<Digest> {
        self.likely_build().map(|build| self.digest(build))
    }

    pub fn of_result(&self, made_by: &MadeBy) -> Option<Digest> {
        match (made_by, &self.source) {
            (_, BuildSource::Unknown { .. }) | (MadeBy::Transient, _) => None,
            (MadeBy::Target, _) => self.confirmed(),
            (MadeBy::Build(build), _) => Some(self.digest(build)),
        }
    }

    /// Changes whenever a fingerprinted file is saved.
    pub fn revision(&self) -> Option<Digest> {
        self.reading.as_ref().map(|reading| reading.revision)
    }

    pub(super) fn likely_build(&self) -> Option<&Build> {
        match &self.source {
            BuildSource::Known(build) => Some(build),
            BuildSource::Hidden => self.guess.as_ref(),
            BuildSource::Unknown { .. } => None,
        }
    }

    /// The same on any machine that has the same build.
    pub(super) fn portable(&self) -> Digest {
        self.digest(&Build::default())
    }

    fn digest(&self, build: &Build) -> Digest {
        fn or_empty(digest: Option<&Digest>) -> &[u8] {
            digest.map_or(&[], |digest| &digest.0)
        }
        let fingerprint = self.reading.as_ref().map(|reading| &reading.content);
        Digest::of_parts([
            &self.interface.0[..],
            or_empty(fingerprint),
            or_empty(build.instance.as_ref()),
        ])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn identity(source: BuildSource) -> Identity {
        let guess = Some(Build { instance: Some(Digest([2; 32])), format_1: None });
        Identity { interface: Digest([1; 32]), source, guess, reading: None }
    }

    #[test]
    fn a_guess_is_never_confirmed_and_a_passing_build_gives_no_key() {
        let hidden = identity(BuildSource::Hidden);
        assert_eq!(hidden.likely().unwrap().short(), "42c20765975b");
        assert_eq!([hidden.confirmed(), hidden.of_result(&MadeBy::Target)], [None; 2]);
        let known = identity(BuildSource::Known(hidden.guess.clone().unwrap()));
        assert_eq!(
            (known.confirmed(), known.of_result(&MadeBy::Transient)),
            (hidden.likely(), None)
        );
    }
}
