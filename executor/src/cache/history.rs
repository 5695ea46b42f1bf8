//! What the cache remembers of a suite, by its path.

use super::{Cache, Shelf};
use plan::{Digest, Recipe};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    /// Covers the suite, the checker and the builds under which every case last passed.
    pub passed_as: Option<Digest>,
    /// The cases that did not pass when they were last tried.
    pub failed: BTreeSet<String>,
}

/// The recipe that each case and step last had, by case name and step id.
#[derive(Default, Serialize, Deserialize)]
pub struct Recipes(pub BTreeMap<(String, Option<String>), Recipe>);

/// The inbox that a 2025 server last reported for an application.
#[derive(Default, Serialize, Deserialize)]
pub struct LastInbox(pub Option<String>);

pub trait Memory: Default + Serialize + DeserializeOwned {
    const KIND: &str;
}

impl Memory for Standing {
    const KIND: &str = "standing";
}

impl Memory for Recipes {
    const KIND: &str = "recipes";
}

impl Memory for LastInbox {
    const KIND: &str = "inbox";
}

fn key<T: Memory>(subject: &str) -> Digest {
    Digest::of_parts([T::KIND.as_bytes(), subject.as_bytes()])
}

impl Cache {
    pub fn recall<T: Memory>(&self, subject: &str) -> T {
        self.read(Shelf::History, &key::<T>(subject)).unwrap_or_default()
    }

    pub fn remember<T: Memory>(&self, subject: &str, memory: &T) {
        self.write(Shelf::History, &key::<T>(subject), memory);
    }
}
