//! What is at a path now, in the terms that observations are stored in.

use super::set::{Observation, State};
use super::stamps::Stamps;
use crate::process::{self, BYTECODE_FOLDER, Doubt, Entry, Seen, Stamp};
use crate::reuse::History;
use plan::Digest;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

#[derive(Clone)]
pub struct Project {
    /// Paths under it are stored as relative ones, so that another checkout gets hits.
    pub root: PathBuf,
    /// What this run writes, which is no reason for the next to run anything.
    pub outputs: Vec<PathBuf>,
}

pub struct Disk {
    given: Project,
    /// With real paths.
    project: OnceLock<Project>,
    stamps: Stamps,
}

impl Disk {
    pub fn new(project: Project, history: History) -> Self {
        Disk { given: project, project: OnceLock::new(), stamps: Stamps::new(history) }
    }

    fn project(&self) -> &Project {
        let real = |path: &PathBuf| plan::disk::real_path(path).unwrap_or_else(|_| path.clone());
        self.project.get_or_init(|| Project {
            root: real(&self.given.root),
            outputs: self.given.outputs.iter().map(real).collect(),
        })
    }

    pub fn root(&self) -> &Path {
        &self.project().root
    }

    /// `None` for what says only where the project lies. The error is for a file that is no longer
    /// the one that was seen, so that its content is lost.
    pub fn observation(&self, path: &Path, seen: &Seen) -> Result<Option<Observation>, Doubt> {
        let file = |is_same: &dyn Fn(Stamp) -> bool| {
            let file = fs::metadata(path).ok().filter(|file| is_same(Stamp::of(file)));
            file.and_then(|file| self.file(path, &file)).ok_or_else(|| Doubt::Changed(path.into()))
        };
        let state = match seen {
            Seen::Folder if self.root().starts_with(path) => return Ok(None),
            Seen::Absent => State::Absent,
            Seen::Folder => State::Folder,
            Seen::Listing(entries) => self.listing(path, entries),
            Seen::Link(target) => self.link(target),
            Seen::File(stamp) => file(&|now| now == *stamp)?,
            Seen::FileInView(stamp, copied) => file(&|now| {
                (now.size, now.modified) == (stamp.size, stamp.modified)
                    && (now.changed == stamp.changed || now.changed < *copied)
            })?,
        };
        Ok(Some(Observation::Path(self.name(path), state)))
    }

    /// Completes "why:".
    pub fn change(&self, name: &str, before: &State) -> Option<String> {
        let path = self.root().join(name);
        let now = match before {
            State::Link(_) => fs::read_link(&path).ok().map(|target| self.link(&target)),
            // One that is gone is empty: a command may have made it, and removed it again.
            State::Listing(_) => {
                let found = fs::read_dir(&path).into_iter().flatten().flatten();
                let mut entries: Vec<_> = found
                    .map(|entry| Entry::new(&entry.file_name(), entry.file_type().ok()))
                    .collect();
                entries.sort_unstable();
                Some(self.listing(&path, &entries))
            }
            // A link that leads nowhere is something too.
            State::Absent => Some(if fs::symlink_metadata(&path).is_ok() {
                State::Folder
            } else {
                State::Absent
            }),
            State::Folder | State::File { .. } => match fs::metadata(&path) {
                Ok(folder) if folder.is_dir() => Some(State::Folder),
                Ok(file) => self.file(&path, &file),
                Err(_) => Some(State::Absent),
            },
        };
        let name = if name.is_empty() { "." } else { name };
        Some(match (before, now) {
            (_, Some(now)) if now == *before => return None,
            (State::Absent, _) => format!("{name} is new"),
            (_, Some(State::Absent)) => format!("{name} is gone"),
            (State::Listing(_), _) => format!("the folder {name} has other files"),
            (State::File { content, .. }, Some(State::File { content: now, .. }))
                if *content == now =>
            {
                format!("the execute bit of {name} changed")
            }
            (State::Folder | State::Link(_) | State::File { .. }, _) => format!("{name} changed"),
        })
    }

    /// With its path as short as it can be.
    pub fn shown(&self, doubt: Doubt) -> Doubt {
        if let Doubt::Changed(path) = doubt {
            Doubt::Changed(self.name(&path).into())
        } else {
            doubt
        }
    }

    pub fn close(&self) {
        self.stamps.save();
    }

    fn name(&self, path: &Path) -> String {
        path.strip_prefix(self.root()).unwrap_or(path).to_string_lossy().into()
    }

    fn link(&self, target: &Path) -> State {
        let inside =
            target.strip_prefix(self.root()).map(|inside| format!("\0/{}", inside.display()));
        State::Link(inside.unwrap_or_else(|_| target.display().to_string()))
    }

    /// `None` unless it is a regular file that stays the same while it is read.
    fn file(&self, path: &Path, file: &Metadata) -> Option<State> {
        let content = file.is_file().then(|| self.stamps.content(path, Stamp::of(file)))??;
        // A program that has become a link finds its own files somewhere else.
        let content = match fs::read_link(path) {
            Ok(target) => {
                let target = target.strip_prefix(self.root()).unwrap_or(&target);
                Digest::of_parts([&content.0[..], target.as_os_str().as_encoded_bytes()])
            }
            Err(_) => content,
        };
        Some(State::File { content, is_executable: process::is_executable(file) })
    }

    fn listing(&self, folder: &Path, entries: &[Entry]) -> State {
        let Project { root, outputs } = self.project();
        let inside = outputs.iter().filter_map(|output| output.strip_prefix(folder).ok());
        // A folder that holds an output may have been made for it, but the project was not.
        let ours: Vec<_> = inside
            .filter_map(|rest| rest.iter().next())
            .filter(|name| !root.starts_with(folder.join(name)))
            .collect();
        let comes_and_goes =
            |name: &str| name == BYTECODE_FOLDER || name.starts_with(plan::disk::UNFINISHED_PREFIX);
        let counts = |entry: &&Entry| {
            !comes_and_goes(&entry.name) && !ours.iter().any(|own| *own == entry.name.as_str())
        };
        State::Listing(Digest::of_parts(entries.iter().filter(counts).flat_map(|entry| {
            let kind = match entry {
                Entry { is_folder: true, .. } => "folder",
                Entry { is_link: true, .. } => "link",
                Entry { .. } => "file",
            };
            [entry.name.as_bytes(), kind.as_bytes()]
        })))
    }
}
