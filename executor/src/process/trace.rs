//! What a program's process tree was seen to depend on.

use super::platform;
use serde::{Deserialize, Serialize};
use std::ffi::OsStr;
use std::fs::{FileType, Metadata};
use std::path::PathBuf;
use std::time::SystemTime;

/// Python's bytecode is made from sources that it examines too, and comes and goes by itself.
pub const BYTECODE_FOLDER: &str = "__pycache__";

/// How a supervisor is to observe its program. All paths are real ones.
#[derive(Clone, Serialize, Deserialize)]
pub struct Watch {
    /// What lies here is the run's own, apart from the view.
    pub private: PathBuf,
    pub view: Option<View>,
    /// Where we looked for the program ourselves.
    pub searched: Vec<PathBuf>,
}

/// A folder that stands in for another.
#[derive(Clone, Serialize, Deserialize)]
pub struct View {
    pub folder: PathBuf,
    pub original: PathBuf,
    /// Inside the view, and private all the same.
    pub work: PathBuf,
    /// Copies in it are no older than this.
    pub made: SystemTime,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Trace {
    /// Absolute paths that lead through no link.
    pub seen: Vec<(PathBuf, Seen)>,
    pub doubt: Option<Doubt>,
}

/// What was at a path at the moment that it was used.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Seen {
    Absent,
    Folder,
    Listing(Vec<Entry>),
    Link(PathBuf),
    File(Stamp),
    /// A file in a view, which may be a copy from this time.
    FileInView(Stamp, SystemTime),
}

/// What a listing tells of one name. `find -type f` looks no further.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub is_folder: bool,
    pub is_link: bool,
}

impl Entry {
    pub fn new(name: &OsStr, kind: Option<FileType>) -> Self {
        Entry {
            name: name.to_string_lossy().into(),
            is_folder: kind.is_some_and(|kind| kind.is_dir()),
            is_link: kind.is_some_and(|kind| kind.is_symlink()),
        }
    }
}

/// What stands for a file's content until it is changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    pub inode: u64,
    pub modified: SystemTime,
    /// Unlike `modified`, no program can set it.
    pub changed: SystemTime,
}

/// Why a trace does not show all that a result depends on. Each completes "its command".
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Doubt {
    #[error("connects to {0}")]
    Connection(String),
    #[error("ran while {} was changed", .0.display())]
    Changed(PathBuf),
    #[error("leaves a process running")]
    Orphan,
    #[error("does something that cannot be followed: {0}")]
    Unfollowed(String),
    /// It ran, or has to run, without being observed.
    #[error(transparent)]
    Unobserved(Unobserved),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Unobserved {
    #[error("cannot be observed on this system ({0})")]
    System(String),
    /// The program is then ended, to be run again.
    #[error("cannot be observed, since {0}")]
    Program(String),
}

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        let modified = file.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        let (inode, changed) = platform::inode_and_change(file).unwrap_or((0, modified));
        Stamp { size: file.len(), inode, modified, changed }
    }
}

impl Trace {
    pub fn doubtful(doubt: Doubt) -> Self {
        Trace { seen: Vec::new(), doubt: Some(doubt) }
    }

    /// Why the program has to run again without being observed, if it has to.
    pub fn obstacle(&self) -> Option<&Unobserved> {
        match &self.doubt {
            Some(Doubt::Unobserved(why @ Unobserved::Program(_))) => Some(why),
            _ => None,
        }
    }
}
