//! What the cache remembers of earlier runs, apart from their results. It is never shared.

use super::cache::{Cache, Section};
use crate::process::{Stamp, machine_id};
use plan::{Digest, Recipe, System};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

#[derive(Clone)]
pub struct History(pub Arc<Cache>);

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct SuiteRecord {
    /// Covers the suite, the checker and the builds under which every case last passed.
    pub passed_as: Option<Digest>,
    /// The sets of observations behind those passes.
    pub observed: Vec<Digest>,
    /// The cases that did not pass when they were last selected.
    pub failed: BTreeSet<String>,
}

/// The recipe that each case and step last had, by case name and step id.
pub type Recipes = BTreeMap<(String, Option<String>), Recipe>;

const SUITE: &str = "suite";
const RECIPES: &str = "recipes";
const STAMPS: &str = "stamps";
const ENVIRONMENT: &str = "environment";
const INSTANCE: &str = "instance";

impl History {
    pub fn suite(&self, path: &str) -> SuiteRecord {
        let earlier = || SuiteRecord {
            passed_as: None,
            observed: Vec::new(),
            failed: super::format_1::failed_cases(&self.0, path),
        };
        self.read(SUITE, path).unwrap_or_else(earlier)
    }

    pub fn set_suite(&self, path: &str, record: &SuiteRecord) {
        self.0.write(Section::History, &key(SUITE, path), record);
    }

    pub fn recipes(&self, suite: &str) -> Recipes {
        self.read(RECIPES, suite).unwrap_or_default()
    }

    pub fn set_recipes(&self, suite: &str, recipes: &Recipes) {
        self.0.write(Section::History, &key(RECIPES, suite), recipes);
    }

    /// What a hidden target turned out to run last time.
    pub fn last_instance(&self, target: &str) -> Option<Digest> {
        self.read(INSTANCE, target).flatten()
    }

    pub fn set_last_instance(&self, target: &str, instance: Option<Digest>) {
        if self.last_instance(target) != instance {
            self.0.write(Section::History, &key(INSTANCE, target), &instance);
        }
    }

    /// The digests of files, the newest first. Stamps mean nothing on another machine.
    pub fn stamps(&self) -> Vec<(Stamp, Digest)> {
        self.read(STAMPS, &machine_id()).unwrap_or_default()
    }

    pub fn set_stamps(&self, stamps: &Vec<(Stamp, Digest)>) {
        self.0.write(Section::History, &key(STAMPS, &machine_id()), stamps);
    }

    /// A hint of each variable in the environment with this digest.
    pub fn environment(&self, digest: &Digest) -> Option<BTreeMap<String, [u8; 2]>> {
        self.read(ENVIRONMENT, &digest.to_hex())
    }

    pub fn set_environment(&self, digest: &Digest, hints: &BTreeMap<String, [u8; 2]>) {
        self.0.write(Section::History, &key(ENVIRONMENT, &digest.to_hex()), hints);
    }

    /// Changes whenever a stored result of a system is withdrawn or pruned. Whatever was concluded
    /// from its results, in any suite, holds only within one epoch.
    pub fn epoch(&self, system: &System, may_begin: bool) -> Option<Digest> {
        let stored = self.0.read(Section::Epochs, &epoch_key(system));
        stored.or_else(|| may_begin.then(|| self.begin_epoch(system)))
    }

    pub fn begin_epoch(&self, system: &System) -> Digest {
        let epoch = super::unique();
        self.0.write(Section::Epochs, &epoch_key(system), &epoch);
        epoch
    }

    fn read<T: DeserializeOwned>(&self, kind: &str, subject: &str) -> Option<T> {
        self.0.read(Section::History, &key(kind, subject))
    }
}

fn key(kind: &str, subject: &str) -> Digest {
    Digest::of_parts([kind.as_bytes(), subject.as_bytes()])
}

fn epoch_key(system: &System) -> Digest {
    let (slug, version) = system.application().unwrap_or_default();
    key(slug, version)
}
