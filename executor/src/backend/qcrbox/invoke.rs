//! Starts a command exactly once, over a POST that is not idempotent.

use super::api::{Accepted, Calculations, Invocation, ListedCalculation};
use super::calculation::Running;
use super::connection::{Connection, PATIENCE, Purpose, backoff};
use super::files::Files;
use super::http::Failure;
use crate::backend::RunError;
use crate::process::Stop;
use foldhash::{HashMap, HashSet};
use plan::sync::lock;
use reqwest::{Method, header::CONTENT_TYPE};
use std::sync::{Arc, Mutex};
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
const RESENDS: u32 = 8;
/// About one list in a hundred is wrongly empty, so it takes this many in a row to believe one.
const EMPTY_LISTS: usize = 4;

pub struct Invoker {
    connection: Arc<Connection>,
    record: Mutex<Record>,
}

/// What tells a calculation that we may have started from all the others.
#[derive(Default)]
struct Record {
    ours: HashSet<String>,
    /// Those that existed before an invocation without files.
    older: HashSet<String>,
    /// Until when each application's baseline holds.
    baselines: HashMap<(String, String), Instant>,
    /// Requests that got no usable reply.
    in_doubt: Vec<Invocation>,
    /// The longest that an invocation has taken to be accepted.
    slowest: Option<Duration>,
    has_seen_calculations: bool,
}

/// What the server did with an invocation. Only the first starts anything.
pub enum Invoked {
    Started {
        id: String,
    },
    Busy,
    /// With the server's words.
    CannotSpawn(String),
    NoContainer(String),
}

#[derive(Debug, thiserror::Error)]
enum InvokeError {
    #[error("{server} refused the call: {message}")]
    Refused { server: String, message: String },
    #[error(
        "the reply to the invocation was lost, and {server} lists no single calculation that must be ours"
    )]
    Ambiguous { server: String },
}

impl Record {
    fn knows(&self, id: &str) -> bool {
        self.ours.contains(id) || self.older.contains(id)
    }
}

impl Invoker {
    pub fn new(connection: Arc<Connection>) -> Self {
        Invoker { connection, record: Mutex::default() }
    }

    pub fn invoke(&self, invocation: &Invocation, stop: &Stop) -> Result<Invoked, RunError> {
        let was_in_doubt = lock(&self.record).in_doubt.contains(invocation);
        if was_in_doubt {
            // It was then refused as busy, perhaps by its own first attempt.
            if let Some(id) = self.adopt(invocation)? {
                return Ok(Invoked::Started { id });
            }
        } else if invocation.file_ids().next().is_none() {
            self.take_baseline(invocation)?;
        }
        let mut failures = 0;
        loop {
            self.connection.require_up()?;
            stop.check()?;
            let sent = Instant::now();
            let failure = match self.send(invocation) {
                Ok(id) => return Ok(Invoked::Started { id }),
                Err(failure) => failure,
            };
            if let Some(refusal) = self.refusal(&failure) {
                return refusal;
            }
            if failure.may_have_taken_effect() {
                lock(&self.record).in_doubt.push(invocation.clone());
                if let Some(id) = self.await_start(invocation, sent.elapsed(), stop)? {
                    return Ok(Invoked::Started { id });
                }
            }
            failures += 1;
            // A request that we gave up on may yet be served, so its absence proves nothing.
            let may_yet_start = matches!(failure, Failure::TimedOut);
            if may_yet_start || failures > RESENDS || self.connection.keeps_failing(Purpose::Invoke)
            {
                return Err(self.connection.give_up(Purpose::Invoke, failure));
            }
            stop.sleep(backoff(failures))?;
        }
    }

    fn send(&self, invocation: &Invocation) -> Result<String, Failure> {
        let (client, sent) = (&self.connection.client, Instant::now());
        let body = serde_json::to_vec(invocation).expect("it is plain JSON");
        let request = client.request(Method::POST, &["commands"], INVOKE_TIMEOUT);
        let Accepted { calculation_id } =
            client.payload(request.header(CONTENT_TYPE, "application/json").body(body))?;
        self.connection.succeeded(Purpose::Invoke);
        let mut record = lock(&self.record);
        record.slowest = record.slowest.max(Some(sent.elapsed()));
        record.ours.insert(calculation_id.clone());
        Ok(calculation_id)
    }

    /// The replies that say for certain that nothing was started. The server tells them apart only
    /// by their words.
    fn refusal(&self, failure: &Failure) -> Option<Result<Invoked, RunError>> {
        const NO_CONTAINER: [&str; 3] =
            ["No running container", "No response from server", "container inbox"];
        let Failure::Refused { message, .. } = failure else { return None };
        if message.contains("is not available to execute the command request") {
            Some(Ok(Invoked::Busy))
        } else if message.contains("Cannot spawn") {
            Some(Ok(Invoked::CannotSpawn(message.clone())))
        } else if NO_CONTAINER.iter().any(|text| message.contains(text)) {
            Some(Ok(Invoked::NoContainer(message.clone())))
        } else if failure.is_transient() {
            None
        } else {
            let (server, message) = (self.connection.client.label.clone(), message.clone());
            Some(Err(RunError::other(InvokeError::Refused { server, message })))
        }
    }

    /// `took` is how long the request was under way before its reply was lost.
    fn await_start(
        &self,
        invocation: &Invocation,
        took: Duration,
        stop: &Stop,
    ) -> Result<Option<String>, RunError> {
        let slowest = lock(&self.record).slowest;
        let usual = slowest.map_or(UNTIMED_SETTLING, |slowest| SETTLING.max(slowest * 4));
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
    pub fn settle_doubts(&self, files: &Files) {
        let in_doubt = std::mem::take(&mut lock(&self.record).in_doubt);
        if in_doubt.is_empty() {
            return;
        }
        let label = &self.connection.client.label;
        let Ok(mut listed) = self.list() else {
            let warning = format!(
                "the reply to an invocation was lost, so {label} may hold an orphan calculation"
            );
            return self.connection.warn(warning);
        };
        listed.retain(|other| !lock(&self.record).knows(&other.calculation_id));
        for ListedCalculation { calculation_id: id, invocation, .. } in listed {
            let Some(ours) = in_doubt.iter().find(|ours| ours.is_same_call(&invocation)) else {
                continue;
            };
            self.connection.warn(if ours.file_ids().next().is_some() {
                lock(&self.record).ours.insert(id.clone());
                Running { connection: &self.connection, id: &id }.stop(files);
                format!("an invocation whose reply was lost started {id} on {label} after all; it was cleared away")
            } else {
                format!("the reply to an invocation was lost, so {id} on {label} may be an orphan of ours")
            });
        }
    }

    /// The inboxes of the containers that run a calculation which is not ours.
    pub fn containers_in_use_by_others(&self) -> Result<Vec<String>, RunError> {
        let mut listed = self.list()?;
        listed.retain(|other| {
            other.is_under_way() && !lock(&self.record).ours.contains(&other.calculation_id)
        });
        Ok(listed.into_iter().filter_map(|other| other.client_private_inbox).collect())
    }

    /// The single new calculation that matches, or `None` if there is provably none.
    fn adopt(&self, ours: &Invocation) -> Result<Option<String>, RunError> {
        let mut listed = self.list()?;
        let mut record = lock(&self.record);
        listed.retain(|other| {
            !record.knows(&other.calculation_id) && ours.could_be(&other.invocation)
        });
        match &listed[..] {
            [] => Ok(None),
            [only] if ours.is_same_call(&only.invocation) => {
                record.ours.insert(only.calculation_id.clone());
                Ok(Some(only.calculation_id.clone()))
            }
            _ => Err(RunError::other(InvokeError::Ambiguous {
                server: self.connection.client.label.clone(),
            })),
        }
    }

    fn take_baseline(&self, next: &Invocation) -> Result<(), RunError> {
        let application = next.application();
        if lock(&self.record)
            .baselines
            .get(&application)
            .is_some_and(|until| Instant::now() < *until)
        {
            return Ok(());
        }
        let asked = Instant::now();
        let mut listed = self.list()?;
        // Only this application's: another's request may be in flight, and need its calculation back.
        listed.retain(|calculation| calculation.invocation.application() == application);
        let mut record = lock(&self.record);
        record.older.extend(listed.into_iter().map(|calculation| calculation.calculation_id));
        record
            .baselines
            .insert(application, Instant::now() + BASELINE_AGE.min(asked.elapsed() * 5));
        Ok(())
    }

    fn list(&self) -> Result<Vec<ListedCalculation>, RunError> {
        self.connection.persist(Purpose::ListCalculations, PATIENCE, || {
            for _ in 0..EMPTY_LISTS {
                let listed: Calculations<_> =
                    self.connection.client.get(&["calculations"], LIST_TIMEOUT)?;
                if !listed.calculations.is_empty() {
                    lock(&self.record).has_seen_calculations = true;
                    return Ok(listed.calculations);
                }
            }
            // Calculations cannot be deleted.
            let record = lock(&self.record);
            if record.has_seen_calculations || !record.ours.is_empty() {
                return Err(Failure::Lost("a list that is wrongly empty".into()));
            }
            Ok(Vec::new())
        })
    }
}
