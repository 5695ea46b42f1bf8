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
/// How long a request whose reply was lost may still be on its way through the server.
const SETTLING: Duration = Duration::from_millis(750);
/// The list only grows, so it is not fetched before every quick command.
const BASELINE_AGE: Duration = Duration::from_secs(5);
const RESENDS: u32 = 8;

/// What tells a calculation that we may have started from all the others.
#[derive(Default)]
pub struct Ledger {
    /// Ours, and those that existed before an invocation without files.
    accounted: HashSet<String>,
    /// By application.
    baselines: HashMap<(String, String), Instant>,
    /// Requests that got no usable reply and have not been seen to start.
    in_doubt: HashSet<Vec<u8>>,
}

impl Stack {
    /// Returns the calculation's id.
    pub fn invoke(&self, invocation: &Invocation, stop: &Stop) -> Result<String, Trouble> {
        let body = serde_json::to_vec(invocation).expect("it is plain JSON");
        let was_in_doubt = lock(&self.ledger).in_doubt.contains(&body);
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
            let request = self.client.request(Method::POST, &["commands"], INVOKE_TIMEOUT);
            let failure = match self
                .client
                .payload(request.header(CONTENT_TYPE, "application/json").body(body.clone()))
            {
                Ok(Accepted { calculation_id }) => {
                    lock(&self.ledger).accounted.insert(calculation_id.clone());
                    return Ok(calculation_id);
                }
                Err(failure) => failure,
            };
            if let Some(refusal) = self.refusal(&failure, invocation) {
                return Err(refusal);
            }
            if !matches!(failure, Failure::Unreached(_)) {
                lock(&self.ledger).in_doubt.insert(body.clone());
                if let Some(id) = self.await_start(invocation)? {
                    return Ok(id);
                }
            }
            failures += 1;
            // A request that we gave up on may yet be served, so its absence proves nothing.
            if failures > RESENDS || matches!(failure, Failure::TimedOut) {
                return Err(self.give_up("start a command", &failure));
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

    fn await_start(&self, invocation: &Invocation) -> Result<Option<String>, Trouble> {
        match self.adopt(invocation)? {
            None => {
                std::thread::sleep(SETTLING);
                self.adopt(invocation)
            }
            found => Ok(found),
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
                && (&theirs.application_slug, &theirs.application_version, &theirs.command_name)
                    == (&ours.application_slug, &ours.application_version, &ours.command_name)
                && (same_arguments(ours, theirs) || shares_file(theirs))
        };
        match listed.iter().filter(could_be_ours).collect::<Vec<_>>()[..] {
            [] => Ok(None),
            [only] if same_arguments(ours, &only.invocation) => {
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
        if lock(&self.ledger)
            .baselines
            .get(&ours)
            .is_some_and(|taken| taken.elapsed() < BASELINE_AGE)
        {
            return Ok(());
        }
        let listed = self.list()?;
        let mut ledger = lock(&self.ledger);
        // Only this application's: another's request may be in flight, and need its calculation back.
        let own =
            listed.into_iter().filter(|calculation| application(&calculation.invocation) == ours);
        ledger.accounted.extend(own.map(|calculation| calculation.calculation_id));
        ledger.baselines.insert(ours, Instant::now());
        Ok(())
    }

    fn list(&self) -> Result<Vec<ListedCalculation>, Trouble> {
        let listed: Calculations<_> = self
            .persist("list calculations", PATIENCE, || self.get(&["calculations"], LIST_TIMEOUT))?;
        Ok(listed.calculations)
    }
}

fn file_ids(invocation: &Invocation) -> impl Iterator<Item = &Value> {
    invocation.command_arguments.values().filter_map(|value| value.get("data_file_id"))
}

fn same_arguments(ours: &Invocation, theirs: &Invocation) -> bool {
    let same = |own: &Value, other: &Value| {
        own == other
            || own.is_f64() != other.is_f64()
                && own.as_f64().is_some()
                && own.as_f64() == other.as_f64()
    };
    ours.command_arguments
        .iter()
        .all(|(name, own)| theirs.command_arguments.get(name).is_some_and(|other| same(own, other)))
}
