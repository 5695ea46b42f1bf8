//! Follows a calculation to its end, and reads how it ended from its events.

use super::api::{Calculation, Calculations, StatusEvent, StopReply};
use super::http::Failure;
use super::stack::{PATIENCE, SHORT_TIMEOUT, Stack, backoff};
use crate::outcome::{Completed, Trouble, with_tail};
use crate::stop::Deadline;
use plan::Status;
use plan::spec::Command;
use reqwest::Method;
use std::time::{Duration, Instant};

const POLL_TIMEOUT: Duration = Duration::from_secs(5);
/// Stopping a `cli_command` takes the server 30 s, and its reply must be waited for.
const STOP_TIMEOUT: Duration = Duration::from_secs(35);
/// The containers' heartbeat, and so how often their listing can have news.
const HEARTBEAT: Duration = Duration::from_secs(5);
const LAUNCH_LIMIT: Duration = Duration::from_secs(120);
/// A stop records `successful` twice, with no output. This is how long the second is waited for:
/// briefly, or longer where the command should have left an output.
const SECOND_EVENT: [Duration; 2] = [Duration::from_millis(8), Duration::from_millis(500)];

impl Calculation {
    fn has_ended(&self) -> bool {
        match &self.status_events[..] {
            [.., last] if last.status == "cancelled" => true,
            // The second event is a snapshot from just after the launch, before any output is stored.
            [_] | [_, _] => self
                .status_events
                .iter()
                .any(|event| event.status == "failed" && event.error().is_some()),
            [.., last] => matches!(last.status.as_str(), "successful" | "failed" | "warning"),
            [] => false,
        }
    }

    fn datasets(&self) -> impl Iterator<Item = &str> {
        self.status_events.iter().filter_map(|event| event.output_dataset_id.as_deref())
    }
}

impl StatusEvent {
    fn error(&self) -> Option<&str> {
        self.extra_info["error_msg"].as_str()
    }
}

impl Stack {
    /// On any trouble the calculation is stopped, so that the container is free for the next.
    pub fn follow(&self, id: &str, deadline: Deadline) -> Result<Calculation, Trouble> {
        self.poll(id, deadline).inspect_err(|_| self.stop(id))
    }

    fn poll(&self, id: &str, deadline: Deadline) -> Result<Calculation, Trouble> {
        let (mut next_look, mut idle_looks) = (HEARTBEAT, 0);
        loop {
            // A twelfth of the time so far loses 4% of a job on average, and a long job is asked
            // about once a second.
            let pause = (deadline.started.elapsed() / 12)
                .clamp(Duration::from_millis(2), Duration::from_secs(1));
            deadline.stop.sleep(pause.min(deadline.left()?))?;
            // The longer it has run, the more is lost by giving up on the server.
            let patience =
                (deadline.started.elapsed() / 10).clamp(PATIENCE, Duration::from_secs(60));
            let asked = deadline.started.elapsed();
            let calculation =
                self.persist("follow a calculation", patience, || self.calculation(id))?;
            if calculation.has_ended() {
                return Ok(calculation);
            }
            // A container that dies leaves its calculation running for ever.
            if asked >= next_look {
                next_look = asked + HEARTBEAT;
                let is_launched = calculation.status_events.len() > 1;
                let status = calculation
                    .client_private_inbox
                    .as_deref()
                    .and_then(|inbox| self.container_status(inbox));
                idle_looks = if status.as_deref() == Some("idle") { idle_looks + 1 } else { 0 };
                if status.as_deref() == Some("gone") {
                    return Err(Trouble::Error(
                        "the container was stopped or rebuilt while the command ran".into(),
                    ));
                } else if !is_launched && (idle_looks >= 2 || asked > LAUNCH_LIMIT) {
                    return Err(Trouble::Error(
                        "the server accepted the command, but no container started it".into(),
                    ));
                }
            }
        }
    }

    fn calculation(&self, id: &str) -> Result<Calculation, Failure> {
        let listed: Calculations<Calculation> =
            self.client.get(&["calculations", id], POLL_TIMEOUT)?;
        let ours =
            listed.calculations.into_iter().find(|calculation| calculation.calculation_id == id);
        ours.ok_or_else(|| Failure::Lost("a reply about another calculation".into()))
    }

    /// A stop is answered with 200 even when it did nothing, so it is repeated until it shows.
    pub fn stop(&self, id: &str) {
        let (patience, timeout) = if self.is_down().is_ok() {
            (PATIENCE, STOP_TIMEOUT)
        } else {
            (Duration::ZERO, Duration::from_secs(1))
        };
        let start = Instant::now();
        for attempt in 1.. {
            let reply = self.client.payload::<Calculations<StopReply>>(self.client.request(
                Method::POST,
                &["calculations", id, "stop"],
                timeout,
            ));
            let is_gone = reply.as_ref().is_err_and(Failure::is_not_found);
            let says = |text| {
                reply
                    .iter()
                    .flat_map(|reply| &reply.calculations)
                    .any(|reply| reply.error_msg.as_deref().is_some_and(|said| said.contains(text)))
            };
            match self.is_down().ok().and_then(|()| self.calculation(id).ok()) {
                // It may have finished just in time to leave an output.
                Some(calculation) if calculation.has_ended() => {
                    return calculation.datasets().for_each(|dataset| self.discard(dataset));
                }
                Some(_) if is_gone || says("not busy") && attempt > 3 => return,
                None if patience.is_zero() && reply.is_ok() => return,
                _ if start.elapsed() >= patience => break,
                _ => std::thread::sleep(backoff(attempt)),
            }
        }
        self.note(format!(
            "the calculation {id} could not be stopped, and may still be running on {}",
            self.client.label
        ));
    }

    /// Fetches the outputs of a calculation that has ended, and removes them from the server.
    pub fn collect(
        &self,
        mut calculation: Calculation,
        command: &Command,
    ) -> Result<Completed, Trouble> {
        if calculation.datasets().next().is_none()
            && calculation.status_events.last().is_some_and(|last| last.status == "successful")
        {
            std::thread::sleep(SECOND_EVENT[usize::from(command.main_output_name().is_some())]);
            calculation = self.persist("follow a calculation", SHORT_TIMEOUT, || {
                self.calculation(&calculation.calculation_id)
            })?;
        }
        let completed = self.ending(&calculation).and_then(|mut completed| {
            if let Some(dataset) = calculation.datasets().last().filter(|_| completed.succeeded()) {
                self.download(dataset, command, &mut completed)?;
            }
            Ok(completed)
        });
        let mut datasets: Vec<_> = calculation.datasets().collect();
        datasets.dedup();
        datasets.into_iter().for_each(|dataset| self.discard(dataset));
        completed
    }

    fn ending(&self, calculation: &Calculation) -> Result<Completed, Trouble> {
        let redacted = |text: Option<&str>| text.map(|text| self.client.redact(text));
        let stopped = || Trouble::Error("someone stopped the calculation on the server".into());
        let (last, earlier) = calculation.status_events.split_last().ok_or_else(stopped)?;
        if earlier.iter().skip(2).any(|event| event.status == "successful") {
            return Err(stopped());
        }
        let status = match last.status.as_str() {
            "successful" => Status::Successful,
            "warning" => Status::Warning,
            "failed" if earlier.len() < 2 => {
                return Err(Trouble::Error(format!(
                    "the command could not be started: {}",
                    redacted(last.error()).unwrap_or_default()
                )));
            }
            "failed" => Status::Failed,
            _ => return Err(stopped()),
        };
        let mut completed =
            Completed { inbox: calculation.client_private_inbox.clone(), ..Completed::new(status) };
        completed.outcome.error = redacted(last.error());
        // Only a `cli_command` has an exit code. Other commands' streams are a fixed apology.
        if let Some(code) = last.extra_info["returncode"].as_i64() {
            let streams = [&last.stdout, &last.stderr]
                .map(|text| redacted(text.as_deref()).unwrap_or_default().into_bytes());
            if crate::process::never_started(code) {
                return Err(Trouble::Error(with_tail(
                    "the program could not be started".into(),
                    &streams[1],
                )));
            }
            completed.outcome.error = completed
                .outcome
                .error
                .or((code != 0).then(|| format!("exited with status {code}")));
            completed = completed.with_streams(streams);
        }
        Ok(completed)
    }
}
