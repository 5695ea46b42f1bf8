//! Why a run ends early, and waiting that ends with it.

use crate::outcome::Trouble;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// How long anything waits before it looks for a stop again.
pub const GLANCE: Duration = Duration::from_millis(25);

/// Asks running work to stop and clean up. Returns whether that had been asked before.
pub fn interrupt() -> bool {
    INTERRUPTED.swap(true, SeqCst)
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(SeqCst)
}

/// Ends every program that we started, for a process that is about to exit without cleaning up.
pub fn abort() {
    crate::process::kill_all();
}

/// The graver reason is the greater.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    FailFast,
    Interrupt,
}

#[derive(Default)]
pub struct Stop {
    failed_fast: AtomicBool,
    ignores_interrupt: bool,
}

impl Stop {
    /// For work that is part of cleaning up.
    pub fn patient() -> Self {
        Stop { ignores_interrupt: true, ..Stop::default() }
    }
    pub fn fail_fast(&self) {
        self.failed_fast.store(true, SeqCst);
    }

    pub fn reason(&self) -> Option<Reason> {
        (is_interrupted() && !self.ignores_interrupt)
            .then_some(Reason::Interrupt)
            .max(self.failed_fast.load(SeqCst).then_some(Reason::FailFast))
    }

    pub fn check(&self) -> Result<(), Trouble> {
        self.reason().map_or(Ok(()), |_| Err(Trouble::Cancelled))
    }

    pub fn sleep(&self, duration: Duration) -> Result<(), Trouble> {
        let end = Instant::now() + duration;
        loop {
            self.check()?;
            match end.checked_duration_since(Instant::now()) {
                Some(left) if !left.is_zero() => std::thread::sleep(left.min(GLANCE)),
                _ => return Ok(()),
            }
        }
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

    /// The time that is left, or the reason why there is none.
    pub fn left(&self) -> Result<Duration, Trouble> {
        self.stop.check()?;
        let left = self.limit.checked_sub(self.started.elapsed());
        left.ok_or_else(|| {
            Trouble::Error(format!("timed out after {} s", self.limit.as_secs_f64()))
        })
    }
}
