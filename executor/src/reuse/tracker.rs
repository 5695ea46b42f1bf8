//! Follows one target's build through a run.
//!
//! A result is stored only once the fingerprint has been read again after the command ended, so
//! that a change in mid-run poisons nothing. One reading confirms all results that came before it.

use super::fingerprint::{self, FingerprintError};
use super::history::History;
use super::identity::Identity;
use super::results::{Record, Results};
use crate::backend::{Build, BuildSource, FingerprintSource, MadeBy, Target};
use crate::outcome::{Remarks, TestedBuild};
use crate::process::Doubt;
use plan::sync::lock;
use plan::{Digest, System};
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Readings take at most one part in this many of a run's time.
const RESTRAINT: u32 = 20;
/// A reading this quick is worth waiting for, so that the next job gets a fresh worker.
const QUICK: Duration = Duration::from_millis(20);

const MOST_NOTES: usize = 5;

pub struct Tracker {
    system: String,
    server: Option<String>,
    fingerprint: Option<FingerprintSource>,
    /// Where the configuration would take one.
    section: String,
    state: Mutex<State>,
    /// Held during a reading.
    reader: Mutex<()>,
}

struct State {
    identity: Identity,
    /// When the latest finished reading began, and how long it took.
    began: Instant,
    took: Duration,
    is_reading_claimed: bool,
    last_command_ended: Option<Instant>,
    unconfirmed: Vec<Unconfirmed>,
    has_changed: bool,
    tested: BTreeSet<TestedBuild>,
    remarks: Remarks,
}

/// A result that waits for the next reading.
pub struct Unconfirmed {
    pub key: Digest,
    pub record: Record,
    /// Its keys on the other targets of its system.
    pub elsewhere: Vec<Digest>,
    /// Of the fingerprint, from before the command ran.
    pub revision: Option<Digest>,
    pub ended: Instant,
}

impl Tracker {
    /// Reads the fingerprint. Unless it `is_needed`, one that cannot be read only leaves the build unknown.
    pub fn new(
        system: &System,
        target: &Target,
        history: &History,
        is_needed: bool,
    ) -> Result<Self, FingerprintError> {
        let began = Instant::now();
        let (source, reading) = match target.fingerprint.as_ref().map(fingerprint::read).transpose()
        {
            Ok(reading) => (target.build.clone(), reading.map(Arc::new)),
            Err(error) if is_needed => return Err(error),
            Err(_) => (BuildSource::Unknown { advice: None }, None),
        };
        let state = State {
            identity: Identity {
                interface: target.interface,
                source,
                guess: None,
                reading: reading.clone(),
            },
            began,
            took: began.elapsed(),
            is_reading_claimed: false,
            last_command_ended: None,
            unconfirmed: Vec::new(),
            has_changed: false,
            tested: BTreeSet::new(),
            remarks: Remarks::default(),
        };
        let tracker = Tracker {
            system: system.to_string(),
            server: target.server.clone(),
            section: target.observes.clone().unwrap_or_default(),
            fingerprint: target.fingerprint.clone().filter(|_| reading.is_some()),
            state: Mutex::new(state),
            reader: Mutex::default(),
        };
        let mut state = lock(&tracker.state);
        if state.identity.is_hidden() {
            let instance = history.last_instance(&tracker.label());
            state.identity.guess =
                instance.map(|instance| Build { instance: Some(instance), format_1: None });
        }
        tracker.note_tested(&mut state);
        drop(state);
        Ok(tracker)
    }

    pub fn label(&self) -> String {
        match &self.server {
            Some(server) => format!("{} on {server}", self.system),
            None => self.system.clone(),
        }
    }

    pub fn identity(&self) -> Identity {
        lock(&self.state).identity.clone()
    }

    /// Of what the fingerprint's command printed.
    pub fn printed(&self) -> Option<Digest> {
        lock(&self.state).identity.reading.as_ref()?.printed
    }

    pub fn has_changed(&self) -> bool {
        lock(&self.state).has_changed
    }

    /// The identity that a command which starts now runs under.
    pub fn before_command(&self, results: &Results) -> Identity {
        if self.fingerprint.is_some() && self.server.is_none() && lock(&self.state).took < QUICK {
            let _turn = lock(&self.reader);
            if lock(&self.state).is_reading_due() {
                self.read(results);
            }
        }
        self.identity()
    }

    /// Returns whether the target has shown a build that was not known to be its own.
    pub fn after_command(&self, made_by: &MadeBy, history: Option<&History>) -> bool {
        let mut state = lock(&self.state);
        state.last_command_ended = Some(Instant::now());
        let shown = match (made_by, &state.identity.source) {
            (MadeBy::Build(build), BuildSource::Hidden) => BuildSource::Known(build.clone()),
            (MadeBy::Build(build), BuildSource::Known(known)) if build != known => {
                state.has_changed = true;
                BuildSource::Known(build.clone())
            }
            (MadeBy::Transient, BuildSource::Hidden) => BuildSource::transient(),
            (MadeBy::Target | MadeBy::Build(_) | MadeBy::Transient, _) => return false,
        };
        let was_hidden =
            std::mem::replace(&mut state.identity.source, shown) == BuildSource::Hidden;
        if let Some(history) = history.filter(|_| was_hidden) {
            history.set_last_instance(
                &self.label(),
                state.identity.likely_build().and_then(|build| build.instance),
            );
        }
        tracing::debug!(target = self.label(), build = ?state.identity.confirmed(), "it has shown its build");
        self.note_tested(&mut state);
        true
    }

    /// For a dry run, in which nothing can show it.
    pub fn assume_unchanged(&self) {
        let identity = &mut lock(&self.state).identity;
        if identity.is_hidden() {
            identity.source = identity
                .guess
                .clone()
                .map_or(BuildSource::Unknown { advice: None }, BuildSource::Known);
        }
    }

    /// Whether a result may be stored in spite of a doubt. The summary says why if it may not.
    pub fn tolerates(&self, doubt: &Doubt) -> bool {
        let (system, section, is_vouched_for) =
            (&self.system, &self.section, self.fingerprint.is_some());
        let not_reused = format!("results of {system} are not reused where its command {doubt}");
        let (is_tolerated, note) = match doubt {
            Doubt::Connection(_) if is_vouched_for => return true,
            Doubt::Unobserved(_) if is_vouched_for => {
                (true, format!("{system} {doubt}, so only its fingerprint decides what is reused"))
            }
            Doubt::Connection(_) | Doubt::Unobserved(_) => (
                false,
                format!(
                    "{not_reused}; a `fingerprint` under `{section}` in qcrbox-suite.yaml would vouch for it"
                ),
            ),
            Doubt::Changed(_) | Doubt::Orphan | Doubt::Unfollowed(_) => (false, not_reused),
        };
        let remarks = &mut lock(&self.state).remarks;
        if remarks.notes.len() < MOST_NOTES {
            remarks.note(note);
        }
        is_tolerated
    }

    pub fn store(&self, result: Unconfirmed, results: &Results) {
        if self.fingerprint.is_some() {
            lock(&self.state).unconfirmed.push(result);
        } else {
            results.store(&result.key, result.record, &result.elsewhere);
        }
    }

    pub fn has_unconfirmed(&self) -> bool {
        !lock(&self.state).unconfirmed.is_empty()
    }

    /// Whether the caller should now call [`Tracker::confirm`], on a thread that can wait.
    pub fn claim_reading(&self) -> bool {
        let mut state = lock(&self.state);
        let is_due =
            !state.is_reading_claimed && !state.unconfirmed.is_empty() && state.has_rested();
        state.is_reading_claimed |= is_due;
        is_due
    }

    /// Stores or drops every result that waits.
    pub fn confirm(&self, results: &Results) {
        let _turn = lock(&self.reader);
        self.store_confirmed(results);
        if !lock(&self.state).unconfirmed.is_empty() {
            self.read(results);
        }
        lock(&self.state).is_reading_claimed = false;
    }

    fn read(&self, results: &Results) {
        let Some(source) = &self.fingerprint else { return };
        let began = Instant::now();
        let reading = fingerprint::read(source);
        let mut state = lock(&self.state);
        (state.began, state.took) = (began, began.elapsed());
        let system = &self.system;
        match reading {
            Ok(reading) if Some(reading.revision) == state.identity.revision() => {}
            Ok(reading) => {
                (state.identity.reading, state.has_changed) = (Some(Arc::new(reading)), true);
                self.note_tested(&mut state);
                state.remarks.warn(format!(
                    "the fingerprint of {system} changed during the run, so the results from around that moment were not kept"
                ));
            }
            Err(error) => {
                (state.identity.reading, state.has_changed) = (None, true);
                state.identity.source = BuildSource::Unknown { advice: None };
                state.remarks.warn(format!(
                    "the fingerprint of {system} could not be read again, so its results were not kept: {error}"
                ));
            }
        }
        drop(state);
        self.store_confirmed(results);
    }

    fn store_confirmed(&self, results: &Results) {
        let mut state = lock(&self.state);
        let (began, revision) = (state.began, state.identity.revision());
        let decided: Vec<_> =
            state.unconfirmed.extract_if(.., |result| result.ended <= began).collect();
        drop(state);
        for result in decided.into_iter().filter(|result| result.revision == revision) {
            results.store(&result.key, result.record, &result.elsewhere);
        }
    }

    fn note_tested(&self, state: &mut State) {
        let tested = |build: Digest, place| TestedBuild {
            system: self.system.clone(),
            build: build.short(),
            place,
        };
        let identity = &state.identity;
        state.tested.insert(tested(identity.portable(), None));
        if let Some(instance) = identity.confirmed().filter(|build| *build != identity.portable()) {
            let place = format!(
                "{} from {}",
                self.server.as_deref().unwrap_or_default(),
                crate::process::machine_id()
            );
            state.tested.insert(tested(instance, Some(place)));
        }
    }

    /// Why nothing identifies its build, and what would.
    pub fn advice(&self) -> Option<String> {
        match &lock(&self.state).identity.source {
            BuildSource::Unknown { advice: Some(advice) } => Some(format!(
                "results of {} are not reused, since nothing identifies its build: {advice}",
                self.system
            )),
            BuildSource::Unknown { advice: None } | BuildSource::Known(_) | BuildSource::Hidden => {
                None
            }
        }
    }

    pub fn finish(&self) -> (BTreeSet<TestedBuild>, Remarks) {
        let mut state = lock(&self.state);
        (std::mem::take(&mut state.tested), std::mem::take(&mut state.remarks))
    }
}

impl State {
    fn has_rested(&self) -> bool {
        self.began.elapsed() >= self.took * RESTRAINT
    }

    fn is_reading_due(&self) -> bool {
        self.has_rested() && self.last_command_ended.is_some_and(|ended| ended > self.began)
    }
}
