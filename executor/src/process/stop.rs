//! Why a run ends early, and waiting that ends with it.

use super::signals::is_interrupted;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// How long anything waits before it looks for a stop again.
pub const POLL_INTERVAL: Duration = Duration::from_millis(25);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StopReason {
    FailFast,
    Interrupt,
}

#[derive(Debug, thiserror::Error)]
#[error("it was cancelled")]
pub struct Cancelled;

#[derive(Default)]
pub struct Stop {
    failed_fast: AtomicBool,
    ignores_interrupt: bool,
}

impl Stop {
    /// For work that is part of cleaning up.
    pub fn never() -> Self {
        Stop { ignores_interrupt: true, ..Stop::default() }
    }

    pub fn fail_fast(&self) {
        self.failed_fast.store(true, SeqCst);
    }

    /// The graver reason wins.
    pub fn reason(&self) -> Option<StopReason> {
        if is_interrupted() && !self.ignores_interrupt {
            Some(StopReason::Interrupt)
        } else {
            self.failed_fast.load(SeqCst).then_some(StopReason::FailFast)
        }
    }

    pub fn check(&self) -> Result<(), Cancelled> {
        self.reason().map_or(Ok(()), |_| Err(Cancelled))
    }

    pub fn sleep(&self, duration: Duration) -> Result<(), Cancelled> {
        let deadline = Deadline::after(duration, self);
        while let Some(left) = deadline.left()? {
            std::thread::sleep(left.min(POLL_INTERVAL));
        }
        Ok(())
    }
}

/// When a command must have ended.
#[derive(Clone, Copy)]
pub struct Deadline<'a> {
    pub started: Instant,
    pub limit: Duration,
    pub stop: &'a Stop,
}

impl<'a> Deadline<'a> {
    pub fn after(limit: Duration, stop: &'a Stop) -> Self {
        Deadline { started: Instant::now(), limit, stop }
    }

    /// `None` once the time is up.
    pub fn left(&self) -> Result<Option<Duration>, Cancelled> {
        self.stop.check()?;
        Ok(self.limit.checked_sub(self.started.elapsed()))
    }
}
