//! How a command ended, on any backend, and what that means for its cases.

use super::Signal;
use plan::Status;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::time::Duration;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    /// It exited with 0, or the function returned.
    Succeeded,
    /// The suite format has this status, though no QCrBox reports it.
    Warned,
    /// Another exit status, or an exception. With the reason, where the backend is told.
    Failed(Option<String>),
    Crashed(Signal),
    Killed(Signal),
    /// With what can keep a command from ending on its backend.
    TimedOut {
        limit: Duration,
        advice: Option<String>,
    },
    OutOfDisk,
    /// It wrote more than this many bytes to one stream or output.
    Flooded(u64),
    NeverStarted(String),
    /// It was stopped, or its end never reached us. With all that is known of it.
    Unfinished(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    /// It ended by itself, and its checks decide.
    Status(Status),
    /// Every case fails, whatever it expects.
    Crash,
    /// Every case is an error.
    NoVerdict,
}

impl Ending {
    pub fn meaning(&self) -> Meaning {
        match self {
            Ending::Succeeded => Meaning::Status(Status::Successful),
            Ending::Warned => Meaning::Status(Status::Warning),
            Ending::Failed(_) => Meaning::Status(Status::Failed),
            Ending::Crashed(_) => Meaning::Crash,
            Ending::Killed(_)
            | Ending::TimedOut { .. }
            | Ending::OutOfDisk
            | Ending::Flooded(_)
            | Ending::NeverStarted(_)
            | Ending::Unfinished(_) => Meaning::NoVerdict,
        }
    }

    pub fn timed_out(limit: Duration) -> Self {
        Ending::TimedOut { limit, advice: None }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ending::Succeeded => f.write_str("the command succeeded"),
            Ending::Warned => f.write_str("the command ended with a warning"),
            Ending::Failed(Some(reason)) => write!(f, "the command failed: {reason}"),
            Ending::Failed(None) => f.write_str(
                "the command failed; QCrBox gives no reason for a Python command, so see its container's log",
            ),
            Ending::Crashed(signal) => {
                write!(f, "the program crashed ({signal}), which is not a failure that a case can expect")
            }
            Ending::Killed(Signal::KILL) => f.write_str("the program was killed, perhaps for want of memory"),
            Ending::Killed(signal) => write!(f, "the program was killed by {signal}"),
            Ending::TimedOut { limit, advice } => {
                write!(f, "timed out after {} s", limit.as_secs_f64())?;
                advice.iter().try_for_each(|advice| write!(f, ". {advice}"))
            }
            Ending::OutOfDisk => f.write_str(
                "the disk was full while the command ran; make room, or point TMPDIR at another disk",
            ),
            Ending::Flooded(limit) => {
                write!(f, "the command was ended for writing more than the limit of {} MiB", limit >> 20)
            }
            Ending::NeverStarted(cause) => write!(f, "the command could not be started: {cause}"),
            Ending::Unfinished(account) => f.write_str(account),
        }
    }
}
