//! Observed inputs: what a command was seen to depend on, and whether that still holds.
//!
//! A result names a few sets of observations by their digests. Thousands of results share a set,
//! and each is checked once in a run.

mod disk;
mod environment;
mod set;
mod stamps;

pub use disk::Project;

use super::History;
use super::cache::{Format, Place, Section};
use crate::outcome::TestedBuild;
use crate::process::{self, Doubt, Trace, Unobserved};
use disk::Disk;
use environment::Environment;
use foldhash::HashMap;
use plan::Digest;
use plan::sync::lock;
use rayon::prelude::*;
use set::{Observation, Set, State};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

/// How many of the project's files a report names as tested.
const REPORTED_FILES: usize = 2000;

/// `None` for a trace that holds nothing.
type SetOfTrace = Result<Option<Digest>, Doubt>;

pub struct Observer {
    history: History,
    disk: Disk,
    secret_variables: Vec<String>,
    environment: OnceLock<Environment>,
    /// The sets that this run has read or made.
    sets: Memo<Digest, Option<Arc<Set>>>,
    /// For each set that has been checked, why it does not hold.
    changes: Memo<Digest, Option<Arc<str>>>,
    /// By the address of a trace, which is kept so that the address stays its own.
    of_traces: Memo<usize, (Arc<Trace>, SetOfTrace)>,
    saved: Mutex<BTreeSet<Digest>>,
    /// Those behind this run's results.
    used: Mutex<BTreeSet<Digest>>,
}

/// What the traces of one command come to.
pub struct Observed {
    pub sets: Vec<Digest>,
    /// With a doubt, the sets are not the whole story.
    pub doubt: Option<Doubt>,
}

/// What this run's results depend on.
#[derive(Default)]
pub struct ObservedPaths {
    /// With links, and the paths that were looked for in vain.
    pub files: BTreeSet<PathBuf>,
    pub listed_folders: BTreeSet<PathBuf>,
}

impl Observer {
    pub fn new(history: History, project: Project, secret_variables: Vec<String>) -> Self {
        let (environment, sets, changes, of_traces, saved, used) = Default::default();
        Observer {
            disk: Disk::new(project, history.clone()),
            history,
            secret_variables,
            environment,
            sets,
            changes,
            of_traces,
            saved,
            used,
        }
    }

    /// To be called as soon as the command has ended.
    pub fn conclude(&self, traces: &[Arc<Trace>]) -> Observed {
        let (mut sets, mut doubts) = (Vec::new(), Vec::new());
        for trace in traces {
            let make = || (trace.clone(), self.set_of(trace));
            let is_shared = Arc::strong_count(trace) > 1;
            match if is_shared {
                self.of_traces.get(Arc::as_ptr(trace).addr(), make)
            } else {
                make()
            }
            .1
            {
                Ok(set) => sets.extend(set),
                Err(doubt) => doubts.push(doubt),
            }
            doubts.extend(trace.doubt.clone());
        }
        let doubt = doubts.into_iter().max_by_key(|doubt| match doubt {
            Doubt::Connection(_) => 0,
            Doubt::Changed(_) | Doubt::Orphan | Doubt::Unfollowed(_) => 1,
            Doubt::Unobserved(_) => 2,
        });
        match doubt {
            // The fingerprint is then the whole identity, for as long as nothing better can be had.
            Some(Doubt::Unobserved(Unobserved::System(_))) => {
                sets = vec![self.add(Set(vec![Observation::NoneIsPossible]))]
            }
            Some(Doubt::Unobserved(Unobserved::Program(_))) => sets.clear(),
            _ if traces.is_empty() => {}
            _ => {
                sets.push(self.add(Set(vec![Observation::Environment(self.environment().digest)])))
            }
        }
        sets.sort();
        sets.dedup();
        self.note_used(&sets);
        Observed { sets, doubt: doubt.map(|doubt| self.disk.shown(doubt)) }
    }

    fn set_of(&self, trace: &Trace) -> SetOfTrace {
        let observations = trace
            .seen
            .par_iter()
            .filter_map(|(path, seen)| self.disk.observation(path, seen).transpose());
        let mut observations: Vec<_> = on_own_threads(
            trace.seen.len(),
            || observations.collect::<Result<_, _>>(),
            || {
                trace
                    .seen
                    .iter()
                    .filter_map(|(path, seen)| self.disk.observation(path, seen).transpose())
                    .collect()
            },
        )?;
        observations.sort_by(|one, other| one.order().cmp(&other.order()));
        Ok((!observations.is_empty()).then(|| self.add(Set(observations))))
    }

    fn add(&self, set: Set) -> Digest {
        let digest = set.digest();
        self.sets.replace(digest, Some(Arc::new(set)));
        digest
    }

    /// To be called before a result that names them is stored.
    pub fn save(&self, sets: &[Digest]) {
        for digest in sets {
            if lock(&self.saved).insert(*digest)
                && let Some(set) = self.set(digest)
            {
                self.history.0.write(Section::Observations, digest, &*set);
                self.history.0.publish(Section::Observations, digest, &*set);
                if matches!(set.0[..], [Observation::Environment(_)]) {
                    self.environment().remember(&self.history);
                }
            }
        }
    }

    /// What has changed since these were observed, if anything has.
    pub fn change(&self, sets: &[Digest]) -> Option<Arc<str>> {
        sets.iter().find_map(|digest| {
            self.changes.get(*digest, || match self.set(digest) {
                Some(set) => self.first_change(&set).map(Arc::from),
                None => Some("the list of what it read is not in the cache".into()),
            })
        })
    }

    /// For the sets of a result that has been reused.
    pub fn note_used(&self, sets: &[Digest]) {
        if !sets.is_empty() {
            lock(&self.used).extend(sets);
        }
    }

    fn first_change(&self, set: &Set) -> Option<String> {
        let change = |observation: &Observation| match observation {
            Observation::Path(path, state) => self.disk.change(path, state),
            Observation::Environment(digest) => {
                self.environment().change_since(digest, &self.history)
            }
            Observation::NoneIsPossible => {
                process::can_observe().then(|| "it can now be observed".into())
            }
        };
        on_own_threads(
            set.0.len(),
            || set.0.par_iter().find_map_first(change),
            || set.0.iter().find_map(change),
        )
    }

    fn set(&self, digest: &Digest) -> Option<Arc<Set>> {
        let cache = &self.history.0;
        let at =
            |place| cache.read_at::<Set>(place, Format::CURRENT, Section::Observations, digest);
        let shared =
            || at(Place::Remote).inspect(|set| cache.write(Section::Observations, digest, set));
        self.sets.get(*digest, || at(Place::Local).or_else(shared).map(Arc::new))
    }

    fn environment(&self) -> &Environment {
        self.environment.get_or_init(|| {
            Environment::new(std::env::vars_os(), &self.secret_variables, self.disk.root())
        })
    }

    fn used_paths(&self, mut visit: impl FnMut(&str, &State)) {
        let used = lock(&self.used).clone();
        for set in used.iter().filter_map(|digest| self.set(digest)) {
            for observation in &set.0 {
                if let Observation::Path(path, state) = observation {
                    visit(path, state);
                }
            }
        }
    }

    pub fn paths(&self) -> ObservedPaths {
        let mut paths = ObservedPaths::default();
        self.used_paths(|path, state| {
            let path = self.disk.root().join(path);
            match state {
                State::Folder => {}
                State::Listing(_) => _ = paths.listed_folders.insert(path),
                State::Absent | State::Link(_) | State::File { .. } => _ = paths.files.insert(path),
            }
        });
        paths
    }

    /// Shards that read different contents of one of the project's files tested different builds.
    pub fn tested(&self) -> BTreeSet<TestedBuild> {
        let mut tested = BTreeSet::new();
        self.used_paths(|path, state| {
            // Installed packages differ between machines, and are thousands.
            let is_source = Path::new(path).is_relative() && !path.contains("/site-packages/");
            if let (State::File { content, .. }, true) =
                (state, is_source && tested.len() < REPORTED_FILES)
            {
                tested.insert(TestedBuild {
                    system: path.into(),
                    build: content.short(),
                    place: None,
                });
            }
        });
        tested
    }

    pub fn close(&self) {
        self.disk.close();
    }
}

/// Long work is spread over a pool of its own, since threads of the common one may be waiting for it.
fn on_own_threads<T: Send>(
    items: usize,
    in_parallel: impl FnOnce() -> T + Send,
    alone: impl FnOnce() -> T,
) -> T {
    static POOL: LazyLock<Option<rayon::ThreadPool>> =
        LazyLock::new(|| rayon::ThreadPoolBuilder::new().build().ok());
    if items > 500
        && let Some(pool) = &*POOL
    {
        // From a new thread, since one of a pool would take up other work while it waits.
        return std::thread::scope(|scope| {
            scope.spawn(|| pool.install(in_parallel)).join().expect("it does not panic")
        });
    }
    alone()
}

/// Computes each value once, without holding up threads that want another.
struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(Mutex::default())
    }
}

impl<K: std::hash::Hash + Eq, V: Clone> Memo<K, V> {
    fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let cell = lock(&self.0).entry(key).or_default().clone();
        cell.get_or_init(compute).clone()
    }

    fn replace(&self, key: K, value: V) {
        lock(&self.0).insert(key, Arc::new(value.into()));
    }
}
