//! Stored results: when one may answer for a command, and when it is withdrawn.

use super::cache::{Cache, Format, Place, Section};
use super::explain::Reason;
use super::format_1;
use super::history::History;
use super::identity::Identity;
use super::observed::Observer;
use crate::outcome::{Blobs, Outcome, Seen};
use plan::{Action, Digest, Recipe, Run, Source, System};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Duration;

/// All that is known under one key, which stands for one action under one build.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
struct Entry {
    /// The last used first, each under other observations.
    records: Vec<Record>,
    /// It ran on another target of its system while this build was in use too.
    ran_elsewhere: bool,
    /// It has been seen not to pass, so no result from another place or format answers for it.
    has_failed: bool,
}

/// What one action gave under one build.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub outcome: Outcome,
    pub passed: Vec<Pass>,
    /// The sets of observations that must still hold.
    pub observed: Vec<Digest>,
}

/// A list of checks that an outcome passed, under one exact build of the checker.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    pub key: Digest,
    /// By each of them.
    pub seen: Vec<Seen>,
}

/// Enough to go back and forth between a few branches or machines.
const RECORDS: usize = 4;

pub struct Results {
    pub observer: Arc<Observer>,
    cache: Arc<Cache>,
    is_dry_run: bool,
}

/// What a result has to be good for.
pub struct Wanted<'a> {
    pub action: &'a Action,
    /// The bytes that each file argument stands for.
    pub content: &'a dyn Fn(&Source) -> Option<Digest>,
    pub timeout: Duration,
    pub accepts_failure: bool,
    /// A case of it did not pass last time, which format 1 could know without acting on it.
    pub failed_last_time: bool,
}

/// What is known of an action under one build.
pub enum Found {
    Result { key: Digest, record: Box<Record> },
    RanElsewhere,
    Nothing(Reason),
}

/// Names a list of checks under this exact build of the checker.
pub fn verdict_key(run: &Run) -> Digest {
    verdict_key_under(super::checker(), run)
}

/// As JSON, which names every field, so that a new one cannot be left out of the key.
fn verdict_key_under(checker: Digest, run: &Run) -> Digest {
    let assertions: Vec<_> = run.checks.iter().map(|check| &check.assertion).collect();
    Digest::of_parts([&checker.0[..], &serde_json::to_vec(&assertions).expect("it is plain data")])
}

/// Whether some bytes, given a right checksum, are an entry. The fuzzer's way in.
pub fn is_entry(payload: &[u8]) -> bool {
    let record =
        plan::format::codec::decode::<Entry>(payload).and_then(|mut entry| entry.records.pop());
    record.is_some_and(|record| record.outcome.output(None).is_ok())
}

impl Wanted<'_> {
    fn obstacle(&self, outcome: &Outcome) -> Option<Reason> {
        if !outcome.may_be_stored() || !outcome.succeeded() && !self.accepts_failure {
            Some(Reason::FailedLastTime)
        } else {
            (outcome.duration > self.timeout).then_some(Reason::TooSlow)
        }
    }
}

impl Results {
    pub fn new(cache: Arc<Cache>, observer: Arc<Observer>, is_dry_run: bool) -> Self {
        Results { observer, cache, is_dry_run }
    }

    /// `recipe` has the identity's build in it.
    pub fn find(&self, wanted: &Wanted, recipe: &Recipe, identity: &Identity) -> Found {
        let key = recipe.digest();
        let entry = self.entry(Place::Local, &key).unwrap_or_default();
        let reason = match (self.current(&entry), entry.records.first()) {
            (Some(record), _) => match wanted.obstacle(&record.outcome) {
                Some(reason) => reason,
                None => {
                    // A later change is explained against the first.
                    if entry.records.first() != Some(record) {
                        self.write(&key, &self.with_record(entry.clone(), record.clone()));
                    }
                    return Found::Result { key, record: record.clone().into() };
                }
            },
            (None, Some(newest)) => {
                self.observer.change(&newest.observed).map_or(Reason::Absent, Reason::Changed)
            }
            (None, None) if entry.has_failed => Reason::FailedLastTime,
            (None, None) => Reason::Absent,
        };
        if entry.has_failed {
            return Found::Nothing(reason);
        }
        let shared = self.entry(Place::Remote, &key).map(|shared| self.current(&shared).cloned());
        let from_elsewhere = shared.unwrap_or_else(|| self.take_over_format_1(wanted, identity));
        match from_elsewhere.filter(|record| {
            record.outcome.succeeded() && wanted.obstacle(&record.outcome).is_none()
        }) {
            Some(record) => {
                self.write(
                    &key,
                    &self.with_record(Entry { ran_elsewhere: false, ..entry }, record.clone()),
                );
                Found::Result { key, record: record.into() }
            }
            None if entry.ran_elsewhere && reason == Reason::Absent => Found::RanElsewhere,
            None => Found::Nothing(reason),
        }
    }

    fn holds(&self, record: &Record) -> bool {
        self.observer.change(&record.observed).is_none()
    }

    fn current<'e>(&self, entry: &'e Entry) -> Option<&'e Record> {
        entry.records.iter().find(|record| self.holds(record))
    }

    /// It takes the place of any that would have answered.
    fn with_record(&self, mut entry: Entry, record: Record) -> Entry {
        entry.records.retain(|older| older.observed != record.observed && !self.holds(older));
        entry.records.insert(0, record);
        entry.records.truncate(RECORDS);
        entry
    }

    fn take_over_format_1(&self, wanted: &Wanted, identity: &Identity) -> Option<Record> {
        let found = (!wanted.failed_last_time)
            .then(|| format_1::find(&self.cache, wanted.action, wanted.content, identity));
        let produced = found.flatten()?;
        self.store_blobs(&produced.outcome, &produced.blobs);
        Some(Record { outcome: produced.outcome, passed: Vec::new(), observed: Vec::new() })
    }

    /// To be called before the result is stored, so that it is not seen without them.
    pub fn store_blobs(&self, outcome: &Outcome, blobs: &Blobs) {
        outcome
            .contents()
            .filter_map(|content| blobs.get(&content.digest))
            .for_each(|blob| self.cache.store_blob(blob));
    }

    pub fn store(&self, key: &Digest, record: Record, elsewhere: &[Digest]) {
        self.observer.save(&record.observed);
        self.publish(key, &record);
        let before = self.entry(Place::Local, key).unwrap_or_default();
        self.write(key, &self.with_record(before, record));
        for other in elsewhere.iter().filter(|other| *other != key) {
            let entry = self.entry(Place::Local, other);
            if entry.is_none() {
                self.write(other, &Entry { ran_elsewhere: true, ..Entry::default() });
            }
        }
    }

    /// For a stored result that has been used. `cases` is how many did use it.
    pub fn add_verdicts(
        &self,
        key: &Digest,
        mut record: Record,
        newly_passed: Vec<Pass>,
        cases: usize,
    ) {
        if !newly_passed.is_empty() {
            // Room for this run's verdicts and some of other branches', but not for every edit ever made.
            record.passed.drain(..record.passed.len().saturating_sub(cases + 32));
            record.passed.extend(newly_passed);
            // Another run may have withdrawn it meanwhile.
            let mut entry = self.entry(Place::Local, key).unwrap_or_default();
            let is_it = |now: &&mut Record| {
                (&now.outcome, &now.observed) == (&record.outcome, &record.observed)
            };
            let Some(stored) = entry.records.iter_mut().find(is_it) else { return };
            stored.passed.clone_from(&record.passed);
            self.write(key, &entry);
        }
        // It may have been made before this machine could write to the remote cache.
        let lacks_it =
            |shared: Entry| !shared.records.is_empty() && self.current(&shared).is_none();
        if self.cache.publishes() && self.entry(Place::Remote, key).is_none_or(lacks_it) {
            self.observer.save(&record.observed);
            self.publish(key, &record);
        }
    }

    /// To be called with every fresh outcome, under any flag and whether or not it will be stored.
    pub fn withdraw_if_contradicted(
        &self,
        key: &Digest,
        system: &System,
        fresh: &Outcome,
        has_failed: bool,
    ) {
        let is_contradicted =
            |record: &mut Record| !record.outcome.agrees_with(fresh) && self.holds(record);
        let before = self.entry(Place::Local, key).unwrap_or_default();
        let mut entry = before.clone();
        let was_withdrawn = entry.records.extract_if(.., is_contradicted).count() > 0;
        entry.has_failed |= has_failed;
        if entry != before {
            self.write(key, &entry);
        }
        // A result on another target may have stood in for this build.
        if was_withdrawn || has_failed && before.ran_elsewhere {
            tracing::debug!(?key, "a fresh run contradicts the stored result");
            History(self.cache.clone()).begin_epoch(system);
        }
        let remote = (has_failed && self.cache.publishes())
            .then(|| self.entry(Place::Remote, key))
            .flatten();
        if let Some(mut shared) = remote
            && shared.records.extract_if(.., is_contradicted).count() > 0
        {
            self.cache.publish(Section::Results, key, &shared);
        }
    }

    /// A failure may be this machine's own doing, so it is not shared.
    fn publish(&self, key: &Digest, record: &Record) {
        if self.cache.publishes() && record.outcome.succeeded() && !self.is_dry_run {
            record.outcome.contents().for_each(|content| self.cache.publish_blob(&content.digest));
            // Only observations let one key have several results, such as one for each kind of machine.
            let others =
                (!record.observed.is_empty()).then(|| self.entry(Place::Remote, key)).flatten();
            self.cache.publish(
                Section::Results,
                key,
                &self.with_record(others.unwrap_or_default(), record.clone()),
            );
        }
    }

    fn entry(&self, place: Place, key: &Digest) -> Option<Entry> {
        self.cache.read_at(place, Format::CURRENT, Section::Results, key)
    }

    fn write(&self, key: &Digest, entry: &Entry) {
        if !self.is_dry_run {
            self.cache.write(Section::Results, key, entry);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::{Build, BuildSource};
    use crate::outcome::{Ending, Produced};
    use crate::reuse::cache::{CacheSettings, Remote};
    use plan::{Assertion, Call, Check, Status};
    use std::path::Path;

    fn results(local: &Path, remote: &Path, writable: bool) -> Results {
        let remote = Some(Remote { location: remote.display().to_string(), writable });
        let settings =
            CacheSettings { folder: local.into(), enabled: true, max_bytes: 1 << 30, remote };
        let cache = Arc::new(Cache::open(&settings).unwrap());
        let project = crate::reuse::Project { root: local.into(), outputs: Vec::new() };
        Results::new(
            cache.clone(),
            Observer::new(History(cache), project, Vec::new()).into(),
            false,
        )
    }

    fn success(output: &str) -> Record {
        let mut produced = Produced::new(Ending::Succeeded);
        produced.add_output("out", "out.cif", true, output.as_bytes().to_vec().into());
        let pass = Pass { key: Digest([1; 32]), seen: vec![String::from("1.5").into()] };
        Record { outcome: produced.outcome, passed: vec![pass], observed: Vec::new() }
    }

    fn is_stored(results: &Results) -> bool {
        let action = Action::new(System::Sbml, "x".into(), Vec::new());
        let wanted = Wanted {
            action: &action,
            content: &|_| None,
            timeout: Duration::MAX,
            accepts_failure: false,
            failed_last_time: false,
        };
        let identity = Identity {
            interface: Digest([0; 32]),
            source: BuildSource::Known(Build::default()),
            guess: None,
            reading: None,
        };
        matches!(results.find(&wanted, &Recipe::default(), &identity), Found::Result { .. })
    }

    #[test]
    fn a_contradicted_result_is_gone_here_and_with_write_access_everywhere() {
        let [first, second, third, remote] = [(); 4].map(|()| tempfile::tempdir().unwrap());
        let on =
            |local: &tempfile::TempDir, writable| results(local.path(), remote.path(), writable);
        let (key, crash) = (Recipe::default().digest(), Outcome::new(Ending::OutOfDisk));
        on(&first, true).store(&key, success("a"), &[]);
        on(&first, true).withdraw_if_contradicted(
            &key,
            &System::Sbml,
            &success("a").outcome,
            false,
        );
        assert!(is_stored(&on(&first, false)));

        on(&second, false).withdraw_if_contradicted(&key, &System::Sbml, &crash, true);
        assert!(!is_stored(&on(&second, false)));
        on(&first, true).withdraw_if_contradicted(&key, &System::Sbml, &crash, true);
        assert!(!is_stored(&on(&first, false)) && !is_stored(&on(&third, false)));
    }

    /// If this fails, format 2 has changed, which a release forbids.
    #[test]
    fn an_entry_and_a_verdict_key_are_pinned() {
        let entry = Entry { records: vec![success("a")], ran_elsewhere: true, has_failed: false };
        assert_eq!(Digest::of(&plan::format::codec::encode(&entry)).short(), "0bf418e8e57d");
        let check = Check {
            span: Default::default(),
            focus: Default::default(),
            assertion: Assertion::Status(Status::Failed),
        };
        let call = Call { action: Digest([0; 32]), timeout: Duration::ZERO, cache: true };
        let run =
            Run { steps: Vec::new(), call, checks: vec![check.into()], follow_ups: Vec::new() };
        let expected = Digest::of_parts([&[7; 32][..], br#"[{"Status":"Failed"}]"#]);
        assert_eq!(verdict_key_under(Digest([7; 32]), &run), expected);
    }
}
