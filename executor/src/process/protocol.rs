//! What we and a supervisor say to each other: JSON lines on its standard input and error.

use super::trace::{Trace, Watch};
use crate::outcome::ExitStatus;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::io::{self, Write};

/// The only argument of a supervisor.
pub const SUPERVISE: &str = "--supervise";

/// The first line that it reads.
#[derive(Serialize, Deserialize)]
pub struct Launch {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    pub folder: OsString,
    /// A file to append to. Without one, the program is a worker: it shares the supervisor's
    /// standard output, and gets its input through [`Request::Input`].
    pub stdout: Option<OsString>,
    pub stderr: OsString,
    pub overlay: Option<Overlay>,
    pub watch: Option<Watch>,
    pub cleanup: Option<Vec<OsString>>,
}

/// Folders that the program can change without changing them for anyone else.
#[derive(Clone, Serialize, Deserialize)]
pub struct Overlay {
    /// Mounted in this order.
    pub layers: Vec<Layer>,
    /// A folder under the first layer's target, which stays the real one.
    pub kept: OsString,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Layer {
    pub target: OsString,
    /// What is seen there, the uppermost first.
    pub originals: Vec<OsString>,
    /// Takes whatever is written.
    pub changes: OsString,
    /// An empty folder for the kernel's own use.
    pub scratch: OsString,
}

/// The end of its input asks it to end the program.
#[derive(Serialize, Deserialize)]
pub enum Request {
    Input(String),
    CountOrphans,
    /// A lasting one counts for all of a worker's later work, and later ones leave it out.
    TakeTrace {
        is_lasting: bool,
    },
}

#[derive(Serialize, Deserialize)]
pub enum Notice {
    Started {
        pid: u32,
    },
    NotStarted {
        cause: String,
    },
    /// The processes of the tree whose parents have ended.
    Orphans(usize),
    /// Also sent unasked, just before the end.
    Trace(Trace),
    /// The whole tree has ended.
    Exited(ExitStatus),
}

pub fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    to.write_all(&line)
}
