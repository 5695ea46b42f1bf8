//! What may be reused: build identities, keys, the cache, and why something ran.

pub mod cache;
mod explain;
mod fingerprint;
mod format_1;
mod history;
mod identity;
mod observed;
mod results;
mod tracker;

pub use fingerprint::FingerprintError;
pub use observed::{ObservedPaths, Project};
pub use results::is_entry;

pub(crate) use explain::{Explainer, Label, Reason};
pub(crate) use history::{History, SuiteRecord};
pub(crate) use identity::Identity;
pub(crate) use observed::{Observed, Observer};
pub(crate) use results::{Found, Pass, Record, Results, Wanted, verdict_key};
pub(crate) use tracker::{Tracker, Unconfirmed};

use plan::Digest;
use std::sync::LazyLock;

/// This exact build of the tool, which a version number does not identify.
pub(crate) fn checker() -> Digest {
    static CHECKER: LazyLock<Digest> = LazyLock::new(|| {
        let hashed = std::env::current_exe()
            .and_then(|exe| Ok(blake3::Hasher::new().update_mmap(exe)?.finalize()));
        // A build that cannot be told from others must match none of them.
        hashed.map_or_else(|_| unique(), Digest::from)
    });
    *CHECKER
}

/// A digest that no other call gives.
fn unique() -> Digest {
    use std::hash::{BuildHasher, RandomState};
    Digest::of(&RandomState::new().hash_one(std::time::SystemTime::now()).to_le_bytes())
}
