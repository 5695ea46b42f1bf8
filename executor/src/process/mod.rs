//! Programs on this machine.
//!
//! Each runs under a supervisor, which is this same binary. It ends the program's whole tree when
//! the program exits, when we ask it to, and when we die. It also observes what that tree reads.

mod attached;
mod child;
mod command_line;
mod platform;
mod protocol;
#[cfg(target_os = "linux")]
mod recorder;
mod signals;
mod stop;
mod supervisor;
pub(crate) mod temp;
mod trace;
pub(crate) mod worker;

pub use command_line::CommandLine;
pub use signals::{catch_signals, is_interrupted};
pub use supervisor::supervise_if_asked;

pub(crate) use attached::run_attached;
pub(crate) use child::{ProcessError, can_observe, run, run_observed};
pub(crate) use command_line::{Launcher, PYTHON_VARIABLES, Program, shebang};
pub(crate) use platform::{SHELL, can_overlay, is_executable, machine_id, symlink};
pub(crate) use protocol::{Layer, Overlay};
pub(crate) use stop::{Cancelled, Deadline, POLL_INTERVAL, Stop, StopReason};
pub(crate) use trace::{BYTECODE_FOLDER, Doubt, Entry, Seen, Stamp, Trace, Unobserved, View};
