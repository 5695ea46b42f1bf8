//! Follows a calculation to its end, or stops it.

use super::api::{Calculation, Calculations, ContainerStatus, StopReply};
use super::connection::{Connection, PATIENCE, Purpose, backoff};
use super::files::Files;
use super::http::Failure;
use crate::backend::RunError;
use crate::outcome::Ending;
use crate::process::Deadline;
use reqwest::Method;
use std::time::{Duration, Instant};

const POLL_TIMEOUT: Duration = Duration::from_secs(5);
/// The reply to a stop must be waited for, or the next calculation can be stranded.
const STOP_TIMEOUT: Duration = Duration::from_secs(35);
/// For a stop whose reply is not worth waiting for.
const HASTY_TIMEOUT: Duration = Duration::from_secs(1);
/// How often containers report to the server, and so how far their listing can lag.
pub const HEARTBEAT: Duration = Duration::from_secs(5);
const LOOK_INTERVAL: Duration = Duration::from_secs(1);
const LAUNCH_LIMIT: Duration = Duration::from_secs(120);

const NEVER_ENDS: &str = "On QCrBox, a calculation never ends if a Python command calls `sys.exit` or `os._exit`, \
    or if a `cli_command` prints a large output (about 300 KB) or bytes that are not UTF-8";

pub struct Running<'a> {
    pub connection: &'a Connection,
    pub id: &'a str,
}

pub struct Followed {
    /// As it was last seen.
    pub calculation: Calculation,
    /// Why we gave up on it, if we did.
    pub abandoned: Option<Ending>,
}

impl Running<'_> {
    pub fn fetch(&self, patience: Duration) -> Result<Calculation, RunError> {
        self.connection.persist(Purpose::Follow, patience, || self.ask())
    }

    fn ask(&self) -> Result<Calculation, Failure> {
        let listed: Calculations<Calculation> =
            self.connection.client.get(&["calculations", self.id], POLL_TIMEOUT)?;
        let ours = listed
            .calculations
            .into_iter()
            .find(|calculation| calculation.calculation_id == self.id);
        ours.ok_or_else(|| Failure::Lost("a reply about another calculation".into()))
    }

    /// `status_of` asks after a container by its inbox.
    pub fn follow(
        &self,
        deadline: Deadline,
        status_of: impl Fn(&str) -> Option<ContainerStatus>,
    ) -> Result<Followed, RunError> {
        let mut watch = ContainerWatch::default();
        let mut next_look = LOOK_INTERVAL;
        loop {
            // A twelfth of the time so far loses 4% of a job on average, and a long job is asked
            // about once a second.
            let pause = (deadline.started.elapsed() / 12)
                .clamp(Duration::from_millis(2), Duration::from_secs(1));
            deadline.stop.sleep(pause.min(deadline.left()?.unwrap_or_default()))?;
            let elapsed = deadline.started.elapsed();
            // The longer it has run, the more is lost by giving up on the server.
            let calculation =
                self.fetch((elapsed / 10).clamp(PATIENCE, Duration::from_secs(60)))?;
            if calculation.has_ended() {
                return Ok(Followed { calculation, abandoned: None });
            }
            // What the last look found is acted on only now that the calculation has been read again.
            let is_launched = calculation.status_events.len() > 1;
            let timed_out =
                || Ending::TimedOut { limit: deadline.limit, advice: Some(NEVER_ENDS.into()) };
            let abandoned =
                watch.verdict(is_launched, elapsed).or((elapsed >= deadline.limit).then(timed_out));
            if abandoned.is_some() {
                return Ok(Followed { calculation, abandoned });
            }
            if elapsed >= next_look {
                next_look = elapsed + LOOK_INTERVAL.max(elapsed / 20).min(HEARTBEAT / 2);
                watch
                    .saw(calculation.client_private_inbox.as_deref().and_then(&status_of), elapsed);
            }
        }
    }

    /// Returns whether the container is free. A stop is answered with 200 even when it did nothing,
    /// so it is repeated until it shows.
    pub fn stop(&self, files: &Files) -> bool {
        if !self.connection.is_up() {
            return self.request_stop(HASTY_TIMEOUT).is_ok();
        }
        let start = Instant::now();
        for attempt in 1.. {
            let reply = self.request_stop(STOP_TIMEOUT);
            if self.clear_if_ended(files) {
                return true;
            }
            let is_idle = reply.iter().flatten().any(StopReply::found_nothing_to_stop);
            if reply.is_err_and(|failure| failure.is_not_found()) || is_idle && attempt > 3 {
                return true;
            }
            if start.elapsed() >= PATIENCE {
                break;
            }
            std::thread::sleep(backoff(attempt));
        }
        false
    }

    /// For a `cli_command`, whose stop takes QCrBox 30 s and then fails. It is still sent, for a
    /// server on which that has been mended.
    pub fn stop_in_haste(&self, files: &Files) -> bool {
        self.request_stop(HASTY_TIMEOUT)
            .is_ok_and(|replies| replies.iter().any(StopReply::found_nothing_to_stop))
            | self.clear_if_ended(files)
    }

    /// It may have finished just in time to leave an output.
    pub fn clear_if_ended(&self, files: &Files) -> bool {
        let ended = self
            .connection
            .is_up()
            .then(|| self.ask().ok())
            .flatten()
            .filter(Calculation::has_ended);
        ended.iter().flat_map(Calculation::datasets).for_each(|dataset| files.discard(dataset));
        ended.is_some()
    }

    fn request_stop(&self, timeout: Duration) -> Result<Vec<StopReply>, Failure> {
        let client = &self.connection.client;
        let request = client.request(Method::POST, &["calculations", self.id, "stop"], timeout);
        client.payload::<Calculations<StopReply>>(request).map(|replies| replies.calculations)
    }
}

/// Tells from the listing of its container that a calculation will never end.
#[derive(Default)]
struct ContainerWatch {
    was_busy: bool,
    /// The first and the last of the looks in a row that found it idle.
    idle: Option<(Duration, Duration)>,
    is_gone: bool,
}

impl ContainerWatch {
    fn saw(&mut self, status: Option<ContainerStatus>, at: Duration) {
        match status {
            Some(ContainerStatus::Idle) => self.idle.get_or_insert((at, at)).1 = at,
            Some(ContainerStatus::Busy) => (self.was_busy, self.idle) = (true, None),
            Some(ContainerStatus::Gone) => self.is_gone = true,
            Some(ContainerStatus::Other) | None => {}
        }
    }

    fn verdict(&self, is_launched: bool, elapsed: Duration) -> Option<Ending> {
        // A heartbeat from just before the command can list the container as idle until the next.
        let needed = if self.was_busy { LOOK_INTERVAL } else { HEARTBEAT + LOOK_INTERVAL };
        let stayed_idle = self.idle.is_some_and(|(first, last)| last - first >= needed);
        let account = if self.is_gone {
            "the container was stopped or rebuilt while the command ran".into()
        } else if !is_launched && (stayed_idle || elapsed > LAUNCH_LIMIT) {
            "the server accepted the command, but no container started it".into()
        } else if stayed_idle {
            format!("the calculation is still `running`, but its container is idle. {NEVER_ENDS}")
        } else {
            return None;
        };
        Some(Ending::Unfinished(account))
    }
}

#[cfg(test)]
mod tests {
    use super::ContainerStatus::{Busy, Idle};
    use super::*;

    fn gives_up_after(looks: &[ContainerStatus]) -> bool {
        let mut watch = ContainerWatch::default();
        for (second, status) in (1..).zip(looks) {
            watch.saw(Some(*status), Duration::from_secs(second));
        }
        watch.verdict(true, Duration::from_secs(looks.len() as u64)).is_some()
    }

    #[test]
    fn an_idle_container_counts_once_the_listing_cannot_be_lagging() {
        assert!(gives_up_after(&[Busy, Idle, Idle]));
        assert!(gives_up_after(&[Idle; 7]));
        assert!(!gives_up_after(&[Busy, Idle]));
        assert!(!gives_up_after(&[Idle, Idle, Idle, Idle, Idle, Busy, Busy]));
    }
}
