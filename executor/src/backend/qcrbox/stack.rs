//! One running QCrBox: what it offers, whether it is still there, and how long we keep trying.

use super::api::{Application, Applications, Instance, Instances};
use super::http::{Client, Failure};
use super::invoke::Ledger;
use super::transfer::Holdings;
use crate::outcome::Trouble;

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

pub const PATIENCE: Duration = Duration::from_secs(5);
pub const SHORT_TIMEOUT: Duration = Duration::from_secs(10);
const GREETING_PATIENCE: Duration = Duration::from_secs(2);
/// After this many requests of one kind in a row have failed for good, the next get less patience.
const STRIKES: usize = 3;

pub struct Stack {
    pub client: Client,
    pub applications: Vec<Application>,
    /// `None` in the 2025 generation.
    instances: Option<Vec<Instance>>,
    down: OnceLock<String>,
    strikes: Mutex<foldhash::HashMap<&'static str, usize>>,
    pub(super) ledger: Mutex<Ledger>,
    pub(super) holdings: Mutex<Holdings>,
}

impl Stack {
    pub fn greet(client: Client) -> Result<Self, String> {
        let applications = || client.get::<Applications>(&["applications"], SHORT_TIMEOUT);
        // Containers first: what is listed after them cannot be older than they are.
        let greeting = retry(GREETING_PATIENCE, 1, || instances(&client)).and_then(|instances| {
            Ok((instances, retry(GREETING_PATIENCE, 1, applications)?.applications))
        });
        let (instances, applications) = greeting.map_err(|failure| match failure {
            Failure::Unreached(_) => format!(
                "cannot reach QCrBox at {}: {failure}; start the stack, or pass --qcrbox-url",
                client.label
            ),
            _ => format!("cannot reach QCrBox at {}: {failure}", client.label),
        })?;
        let (down, strikes, ledger, holdings) = Default::default();
        Ok(Stack { client, applications, instances, down, strikes, ledger, holdings })
    }

    /// Those of an application's live containers at the start, if this generation lists them.
    pub fn inboxes(&self, slug: &str, version: &str) -> Option<Vec<String>> {
        let is_live = |instance: &&Instance| {
            instance.application_slug == slug
                && instance.application_version == version
                && instance.status != "gone"
        };
        Some(
            self.instances
                .as_ref()?
                .iter()
                .filter(is_live)
                .map(|instance| instance.private_inbox.clone())
                .collect(),
        )
    }

    /// A container's status now, if the server will say.
    pub fn container_status(&self, inbox: &str) -> Option<String> {
        let listed = self.instances.as_ref().and_then(|_| instances(&self.client).ok()?)?;
        Some(
            listed
                .into_iter()
                .find(|instance| instance.private_inbox == inbox)
                .map_or("gone".into(), |instance| instance.status),
        )
    }

    pub fn is_down(&self) -> Result<(), Trouble> {
        self.down.get().map_or(Ok(()), |cause| Err(Trouble::Unavailable(cause.clone())))
    }

    /// Repeats a request through transient faults. `doing` completes "cannot ...".
    pub fn persist<T>(
        &self,
        doing: &'static str,
        patience: Duration,
        attempt: impl FnMut() -> Result<T, Failure>,
    ) -> Result<T, Trouble> {
        self.is_down()?;
        let patience = if self.keeps_failing(doing) { patience / 20 } else { patience };
        retry(patience, 2, attempt)
            .inspect(|_| self.succeeded(doing))
            .map_err(|failure| self.give_up(doing, &failure))
    }

    pub fn keeps_failing(&self, doing: &str) -> bool {
        lock(&self.strikes).get(doing).is_some_and(|strikes| *strikes >= STRIKES)
    }

    pub fn succeeded(&self, doing: &str) {
        lock(&self.strikes).remove(doing);
    }

    /// Decides whether a failure costs one case or the whole stack.
    pub fn give_up(&self, doing: &'static str, failure: &Failure) -> Trouble {
        let message = format!("cannot {doing} on {}: {failure}", self.client.label);
        if !failure.is_transient() {
            return Trouble::Error(message);
        }
        *lock(&self.strikes).entry(doing).or_default() += 1;
        // Not `healthz`, which a proxy serves even when the login has lapsed.
        let ask = || self.client.get::<Applications>(&["applications"], Duration::from_secs(3));
        if retry(Duration::from_millis(300), 1, ask).is_ok() {
            return Trouble::Error(message);
        }
        Trouble::Unavailable(self.down.get_or_init(|| message).clone())
    }
}

fn instances(client: &Client) -> Result<Option<Vec<Instance>>, Failure> {
    match client.get::<Instances>(&["container-instances"], SHORT_TIMEOUT) {
        Err(failure) if failure.is_not_found() => Ok(None),
        listed => listed.map(|listed| Some(listed.container_instances)),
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
        match attempt() {
            Err(failure)
                if failure.is_transient()
                    && (made < attempts || start.elapsed() + backoff(made) < patience) =>
            {
                std::thread::sleep(backoff(made));
            }
            result => return result,
        }
    }
}

pub fn backoff(failures: u32) -> Duration {
    Duration::from_millis(5 << failures.min(7))
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
