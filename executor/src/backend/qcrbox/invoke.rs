//! Starts a command exactly once, over a POST that is not idempotent.

use super::api::{Accepted, Calculations, Invocation, ListedCalculation};
use super::http::Failure;
use super::stack::{PATIENCE, Stack, backoff, lock};
use crate::outcome::Trouble;
use crate::stop::Stop;
use foldhash::{HashMap, HashSet};
use reqwest::{Method, header::CONTENT_TYPE};
use serde_json::Value;
use std::time::{Duration, Instant};

/// The server may take 90 s to start a container on demand.
const INVOKE_TIMEOUT: Duration = Duration::from_secs(120);
const LIST_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a request whose reply was lost may still be on its way through the server: at least
/// this, and longer on a server that has been slow or has not been timed yet.
const SETTLING: Duration = Duration::from_millis(750);
const UNTIMED_SETTLING: Duration = Duration::from_secs(3);
/// The list only grows, so one baseline serves a burst of quick commands, but never for longer.
const BASELINE_AGE: Duration = Duration::from_secs(1);
const STARTING: &str = "start a command";
const RESENDS: u32 = 8;

/// What tells a calculation that we may have started from all the others.
#[derive(Default)]
pub struct Ledger {
    /// Ours, and those that existed before an invocation without files.
    accounted: HashSet<String>,
    /// Until when each application's baseline holds.
    baselines: HashMap<(String, String), Instant>,
    /// Requests that got no usable reply and have not been seen to start.
    in_doubt: Vec<Invocation>,
    /// The longest that an invocation has taken to be accepted.
    slowest: Option<Duration>,
}

impl Stack {
    /// Returns the calculation's id.
    pub fn invoke(&self, invocation: &Invocation, stop: &Stop) -> Result<String, Trouble> {
        let body = serde_json::to_vec(invocation).expect("it is plain JSON");
        let was_in_doubt = lock(&self.ledger).in_doubt.contains(invocation);
        if was_in_doubt {
            // It was then refused as busy, perhaps by its own first attempt.
            if let Some(id) = self.adopt(invocation)? {
                return Ok(id);
            }
        } else if file_ids(invocation).next().is_none() {
            self.take_baseline(invocation)?;
        }
        let mut failures = 0;
        loop {
            self.is_down()?;
            stop.check()?;
            let sent = Instant::now();
            let request = self.client.request(Method::POST, &["commands"], INVOKE_TIMEOUT);
            let failure = match self
                .client
                .payload(request.header(CONTENT_TYPE, "application/json").body(body.clone()))
            {
                Ok(Accepted { calculation_id }) => {
                    self.succeeded(STARTING);
                    let mut ledger = lock(&self.ledger);
                    ledger.slowest = ledger.slowest.max(Some(sent.elapsed()));
                    ledger.accounted.insert(calculation_id.clone());
                    return Ok(calculation_id);
                }
                Err(failure) => failure,
            };
            if let Some(refusal) = self.refusal(&failure, invocation) {
                return Err(refusal);
            }
            if !matches!(failure, Failure::Unreached(_)) {
                lock(&self.ledger).in_doubt.push(invocation.clone());
                if let Some(id) = self.await_start(invocation, sent.elapsed(), stop)? {
                    return Ok(id);
                }
            }
            failures += 1;
            // A request that we gave up on may yet be served, so its absence proves nothing.
            if failures > RESENDS
                || self.keeps_failing(STARTING)
                || matches!(failure, Failure::TimedOut)
            {
                return Err(self.give_up(STARTING, &failure));
            }
            stop.sleep(backoff(failures))?;
        }
    }

    /// The replies that say for certain that nothing was started.
    fn refusal(&self, failure: &Failure, invocation: &Invocation) -> Option<Trouble> {
        const NO_CONTAINER: [&str; 4] =
            ["No running container", "Cannot spawn", "No response from server", "container inbox"];
        let Failure::Refused { message, .. } = failure else { return None };
        let (label, slug) = (&self.client.label, &invocation.application_slug);
        if message.contains("is not available to execute the command request") {
            Some(Trouble::Busy)
        } else if NO_CONTAINER.iter().any(|text| message.contains(text)) {
            Some(Trouble::Unavailable(format!(
                "no container of {slug} answers on {label}; start it ({message})"
            )))
        } else {
            (!failure.is_transient())
                .then(|| Trouble::Error(format!("{label} refused the call: {message}")))
        }
    }

    /// `took` is how long the request was under way before its reply was lost.
    fn await_start(
        &self,
        invocation: &Invocation,
        took: Duration,
        stop: &Stop,
    ) -> Result<Option<String>, Trouble> {
        let usual = lock(&self.ledger)
            .slowest
            .map_or(UNTIMED_SETTLING, |slowest| SETTLING.max(slowest * 4));
        let end = Instant::now() + usual.max(took * 2).min(INVOKE_TIMEOUT);
        loop {
            let is_last = Instant::now() >= end;
            match self.adopt(invocation)? {
                None if !is_last => stop.sleep(SETTLING)?,
                found => return Ok(found),
            }
        }
    }

    /// At the end of a run, stops and clears whatever a request in doubt started after all.
    pub fn settle_doubts(&self) {
        let in_doubt = std::mem::take(&mut lock(&self.ledger).in_doubt);
        if in_doubt.is_empty() {
            return;
        }
        let label = &self.client.label;
        let Ok(listed) = self.list() else {
            return self.note(format!(
                "the reply to an invocation was lost, so {label} may hold an orphan calculation"
            ));
        };
        for stray in listed
            .iter()
            .filter(|other| !lock(&self.ledger).accounted.contains(&other.calculation_id))
        {
            let Some(ours) = in_doubt.iter().find(|ours| is_same_call(ours, &stray.invocation))
            else {
                continue;
            };
            let id = &stray.calculation_id;
            if file_ids(ours).next().is_some() {
                self.stop(id);
                self.note(format!("an invocation whose reply was lost started {id} on {label} after all; it was cleared away"));
            } else {
                self.note(format!("the reply to an invocation was lost, so {id} on {label} may be an orphan of ours"));
            }
        }
    }

    /// The single new calculation that matches, or `None` if there is provably none.
    fn adopt(&self, ours: &Invocation) -> Result<Option<String>, Trouble> {
        let listed = self.list()?;
        let mut ledger = lock(&self.ledger);
        // Our file ids are known to nobody else, so a calculation with one is ours.
        let shares_file =
            |other: &Invocation| file_ids(other).any(|id| file_ids(ours).any(|own| own == id));
        let could_be_ours = |other: &&ListedCalculation| {
            let theirs = &other.invocation;
            !ledger.accounted.contains(&other.calculation_id)
                && (is_same_call(ours, theirs)
                    || ours.target() == theirs.target() && shares_file(theirs))
        };
        match listed.iter().filter(could_be_ours).collect::<Vec<_>>()[..] {
            [] => Ok(None),
            [only] if is_same_call(ours, &only.invocation) => {
                ledger.accounted.insert(only.calculation_id.clone());
                Ok(Some(only.calculation_id.clone()))
            }
            _ => Err(Trouble::Error(format!(
                "the reply to the invocation was lost, and {} lists no single calculation that must be ours",
                self.client.label
            ))),
        }
    }

    fn take_baseline(&self, next: &Invocation) -> Result<(), Trouble> {
        let application = |invocation: &Invocation| {
            (invocation.application_slug.clone(), invocation.application_version.clone())
        };
        let ours = application(next);
        if lock(&self.ledger).baselines.get(&ours).is_some_and(|until| Instant::now() < *until) {
            return Ok(());
        }
        let asked = Instant::now();
        let listed = self.list()?;
        let mut ledger = lock(&self.ledger);
        // Only this application's: another's request may be in flight, and need its calculation back.
        let own =
            listed.into_iter().filter(|calculation| application(&calculation.invocation) == ours);
        ledger.accounted.extend(own.map(|calculation| calculation.calculation_id));
        ledger.baselines.insert(ours, Instant::now() + BASELINE_AGE.min(asked.elapsed() * 5));
        Ok(())
    }

    fn list(&self) -> Result<Vec<ListedCalculation>, Trouble> {
        let listed: Calculations<_> = self.persist("list calculations", PATIENCE, || {
            self.client.get(&["calculations"], LIST_TIMEOUT)
        })?;
        Ok(listed.calculations)
    }
}

fn file_ids(invocation: &Invocation) -> impl Iterator<Item = &Value> {
    invocation.command_arguments.values().filter_map(|value| value.get("data_file_id"))
}

impl Invocation {
    fn target(&self) -> [&str; 3] {
        [&self.application_slug, &self.application_version, &self.command_name]
    }
}

fn is_same_call(ours: &Invocation, theirs: &Invocation) -> bool {
    let same = |own: &Value, other: &Value| {
        own == other
            || own.is_f64() != other.is_f64()
                && own.as_f64().is_some()
                && own.as_f64() == other.as_f64()
    };
    ours.target() == theirs.target()
        && ours.command_arguments.iter().all(|(name, own)| {
            theirs.command_arguments.get(name).is_some_and(|other| same(own, other))
        })
}
