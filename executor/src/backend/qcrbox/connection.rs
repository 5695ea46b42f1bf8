//! Whether a stack is still there, and how long we keep trying.

use super::api::Applications;
use super::http::{Client, Failure};
use crate::backend::RunError;
use crate::outcome::Remarks;
use foldhash::HashMap;
use plan::sync::lock;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

pub const PATIENCE: Duration = Duration::from_secs(5);
pub const SHORT_TIMEOUT: Duration = Duration::from_secs(10);
/// After this many requests of one kind in a row have failed for good, the next get less patience.
const STRIKES: usize = 3;

pub struct Connection {
    pub client: Client,
    /// Why the stack counts as down.
    outage: OnceLock<String>,
    strikes: Mutex<HashMap<Purpose, usize>>,
    remarks: Mutex<Remarks>,
}

/// What a request is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Purpose {
    #[error("upload a file")]
    Upload,
    #[error("start a command")]
    Invoke,
    #[error("follow a calculation")]
    Follow,
    #[error("list calculations")]
    ListCalculations,
    #[error("list containers")]
    ListContainers,
    #[error("list an output")]
    ListOutput,
    #[error("download an output")]
    Download,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot {purpose} on {server}: {failure}")]
pub struct RequestError {
    pub purpose: Purpose,
    pub server: String,
    pub failure: Failure,
}

impl Connection {
    pub fn new(client: Client) -> Self {
        Connection {
            client,
            outage: OnceLock::new(),
            strikes: Mutex::default(),
            remarks: Mutex::default(),
        }
    }

    pub fn is_up(&self) -> bool {
        self.outage.get().is_none()
    }

    pub fn require_up(&self) -> Result<(), RunError> {
        self.outage.get().map_or(Ok(()), |cause| Err(RunError::Unavailable(cause.clone())))
    }

    /// Repeats a request through transient faults.
    pub fn persist<T>(
        &self,
        purpose: Purpose,
        patience: Duration,
        attempt: impl FnMut() -> Result<T, Failure>,
    ) -> Result<T, RunError> {
        self.require_up()?;
        let patience = if self.keeps_failing(purpose) { patience / 20 } else { patience };
        let reply =
            retry(patience, 2, attempt).map_err(|failure| self.give_up(purpose, failure))?;
        self.succeeded(purpose);
        Ok(reply)
    }

    pub fn keeps_failing(&self, purpose: Purpose) -> bool {
        lock(&self.strikes).get(&purpose).is_some_and(|strikes| *strikes >= STRIKES)
    }

    pub fn succeeded(&self, purpose: Purpose) {
        lock(&self.strikes).remove(&purpose);
    }

    /// Decides whether a failure costs one case or the whole stack.
    pub fn give_up(&self, purpose: Purpose, failure: Failure) -> RunError {
        let error = RequestError { purpose, server: self.client.label.clone(), failure };
        if !error.failure.is_transient() {
            return RunError::other(error);
        }
        *lock(&self.strikes).entry(purpose).or_default() += 1;
        // Not `healthz`, which a proxy serves even when the login has lapsed.
        let ask = || self.client.get::<Applications>(&["applications"], Duration::from_secs(3));
        if retry(Duration::from_millis(300), 1, ask).is_ok() {
            return RunError::other(error);
        }
        RunError::Unavailable(self.outage.get_or_init(|| error.to_string()).clone())
    }

    pub fn warn(&self, warning: String) {
        lock(&self.remarks).warn(warning);
    }

    pub fn take_remarks(&self) -> Remarks {
        std::mem::take(&mut *lock(&self.remarks))
    }
}

/// Tries until `patience` has passed, and at least `attempts` times.
pub fn retry<T>(
    patience: Duration,
    attempts: u32,
    mut attempt: impl FnMut() -> Result<T, Failure>,
) -> Result<T, Failure> {
    let (start, mut made) = (Instant::now(), 0);
    loop {
        made += 1;
        let result = attempt();
        let may_go_on = made < attempts || start.elapsed() + backoff(made) < patience;
        if !(may_go_on && result.as_ref().is_err_and(Failure::is_transient)) {
            return result;
        }
        std::thread::sleep(backoff(made));
    }
}

pub fn backoff(failures: u32) -> Duration {
    Duration::from_millis(5 << failures.min(7))
}
