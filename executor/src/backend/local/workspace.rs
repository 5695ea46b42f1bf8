//! A work folder, and around it a view of the application's folder that one case has to itself.
//!
//! A container makes its work folders beside the spec, so patterns say `../script.sh`. What a
//! command does there must reach neither the user's sources nor another case. Where the system
//! allows it, the view is an overlay, which copies nothing. Elsewhere it is a copy.

use super::stand_ins::{self, Kind, StandIn};
use crate::outcome::{Ending, IoContext, IoError};
use crate::process::temp::{self, Folder};
use crate::process::{self, Deadline, Layer, Overlay, Program, SHELL, Stop};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};
use walkdir::WalkDir;

const WORK: &str = "qcrbox-suite-work";

/// The folder of an application's spec.
pub struct Sources {
    folder: PathBuf,
    can_overlay: OnceLock<bool>,
    stand_ins: OnceLock<Vec<StandIn>>,
}

pub struct Workspace {
    root: Folder,
    application: PathBuf,
    work: PathBuf,
    view: View,
    /// What an observer needs to know of it.
    pub layout: process::View,
}

enum View {
    Overlay {
        sources: PathBuf,
        /// Laid over the sources: the mount points and the stand-ins.
        extras: PathBuf,
        /// The folders that are linked in, by their paths there.
        linked: Vec<(PathBuf, PathBuf)>,
    },
    Copy(Snapshot),
}

/// Each entry, with its permissions and, for a file, its size and time.
type Snapshot = Vec<(PathBuf, fs::Permissions, Option<(u64, SystemTime)>)>;

/// What one program writes outside its work folder. It must outlive the program.
pub struct Mount {
    _folder: Folder,
    changes: Vec<PathBuf>,
}

impl Sources {
    pub fn new(folder: &Path) -> Self {
        Sources { folder: folder.into(), can_overlay: OnceLock::new(), stand_ins: OnceLock::new() }
    }

    pub fn workspace(&self, must_copy: bool) -> Result<Workspace, IoError> {
        let can_overlay = !must_copy
            && *self.can_overlay.get_or_init(|| process::can_overlay() && self.try_overlay());
        Workspace::new(self, can_overlay)
    }

    fn try_overlay(&self) -> bool {
        let attempt = || -> Result<Ending, process::ProcessError> {
            let workspace = Workspace::new(self, true)?;
            let (path, arguments) = (SHELL.into(), vec!["-c".into(), ":".into()]);
            let mut program = Program {
                path,
                arguments,
                folder: workspace.work.clone(),
                variables: Vec::new(),
                overlay: None,
                watch: None,
                cleanup: None,
            };
            let _mount = workspace.mount_for(&mut program)?;
            Ok(process::run(
                program,
                Deadline::after(Duration::from_secs(60), &Stop::never()),
                &[],
            )?
            .outcome
            .ending)
        };
        let ending = attempt();
        tracing::debug!(?ending, folder = %self.folder.display(), "tried an overlay");
        matches!(ending, Ok(Ending::Succeeded))
    }
}

impl Workspace {
    fn new(from: &Sources, as_overlay: bool) -> Result<Workspace, IoError> {
        let sources = &from.folder;
        let (root, run_folder) = (Folder::new("workspace-")?, temp::root()?);
        // Nested, so that `../..` is the case's own too.
        let application = root.path().join("opt/application");
        let work = application.join(WORK);
        let original = sources.canonicalize().cannot("find", sources.display())?;
        let layout = process::View {
            folder: application.clone(),
            original,
            work: work.clone(),
            made: SystemTime::now(),
        };
        let make = || {
            let sources = layout.original.clone();
            fs::create_dir_all(&work)?;
            let stand_ins = from.stand_ins.get_or_init(|| stand_ins::find(&sources, &run_folder));
            if as_overlay {
                let extras = root.path().join("extras");
                fs::create_dir_all(extras.join(WORK))?;
                let linked = place(stand_ins, &extras, &application)?;
                return Ok(View::Overlay { sources, extras, linked });
            }
            copy_tree(&sources, &application, &run_folder)?;
            for (path, original) in place(stand_ins, &application, &application)? {
                copy_tree(&original, &application.join(path), &run_folder)?;
            }
            Ok(View::Copy(snapshot(&application)?))
        };
        let view = make().cannot("make a work folder from", sources.display())?;
        Ok(Workspace { root, application, work, view, layout })
    }

    pub fn work_folder(&self) -> &Path {
        &self.work
    }

    pub fn copy_work_folder(&self, to: &Path) -> Result<(), IoError> {
        fs::create_dir_all(to)
            .and_then(|()| copy_tree(&self.work, to, to))
            .cannot("write to", to.display())
    }

    pub fn application_folder(&self) -> &Path {
        &self.application
    }

    /// Has a program run in the view, where that takes a mount.
    pub fn mount_for(&self, program: &mut Program) -> Result<Option<Mount>, IoError> {
        let View::Overlay { sources, extras, linked } = &self.view else { return Ok(None) };
        let folder = Folder::new("changes-")?;
        let whole = (self.application.clone(), vec![extras.into(), sources.into()]);
        let parts = linked
            .iter()
            .map(|(name, original)| (self.application.join(name), vec![original.into()]));
        let mut layers = Vec::new();
        for (number, (target, originals)) in [whole].into_iter().chain(parts).enumerate() {
            let [changes, scratch] =
                ["changes", "scratch"].map(|name| folder.path().join(format!("{name}-{number}")));
            fs::create_dir(&changes)
                .and(fs::create_dir(&scratch))
                .cannot("make a folder in", folder.path().display())?;
            layers.push(Layer {
                target: target.into(),
                originals,
                changes: changes.into(),
                scratch: scratch.into(),
            });
        }
        let changes = layers.iter().map(|layer| layer.changes.clone().into()).collect();
        program.overlay = Some(Overlay { layers, kept: self.work.clone().into() });
        Ok(Some(Mount { _folder: folder, changes }))
    }

    /// Empties the work folder. Returns whether all else is as it was made, so that another case
    /// can have it.
    pub fn reset(&self) -> bool {
        let reset = || -> io::Result<bool> {
            // The folder itself stays, since a worker may have it mounted.
            for entry in fs::read_dir(&self.work)? {
                let entry = entry?;
                if entry.file_type()?.is_dir() {
                    temp::remove_tree(&entry.path())
                } else {
                    fs::remove_file(entry.path())
                }?;
            }
            let is_alone = fs::read_dir(self.root.path().join("opt"))?.count() == 1;
            Ok(is_alone
                && match &self.view {
                    View::Overlay { .. } => true,
                    View::Copy(made) => snapshot(&self.application)? == *made,
                })
        };
        reset().unwrap_or(false)
    }
}

impl Mount {
    pub fn is_unchanged(&self) -> bool {
        self.changes
            .iter()
            .all(|folder| fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none()))
    }
}

/// Makes the stand-ins in `layer`, which is seen at `view`. Returns the folders among them, which
/// are still empty, with their originals.
fn place(stand_ins: &[StandIn], layer: &Path, view: &Path) -> io::Result<Vec<(PathBuf, PathBuf)>> {
    let mut folders = Vec::new();
    for StandIn { path, kind } in stand_ins {
        let at = layer.join(path);
        fs::create_dir_all(plan::disk::folder_of(&at))?;
        if at.is_symlink() {
            fs::remove_file(&at)?;
        } else if at.is_dir() {
            temp::remove_tree(&at)?;
        }
        match kind {
            Kind::Link(target) => process::symlink(&view.join(target), &at)?,
            Kind::File(original) => copy_file(original, &at)?,
            Kind::Folder(original) => {
                fs::create_dir(at)?;
                folders.push((path.clone(), original.clone()));
            }
            Kind::NoBytecode => fs::write(at, "")?,
        }
    }
    Ok(folders)
}

/// What we may not read is left out.
fn copy_tree(from: &Path, to: &Path, run_folder: &Path) -> io::Result<()> {
    let unless_denied = |copied: io::Result<()>| match copied {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
        other => other,
    };
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (path, copy) = (entry.path(), to.join(entry.file_name()));
        if entry.file_type()?.is_symlink() {
            process::symlink(&fs::read_link(&path)?, &copy)?;
        } else if path.is_dir() && path != run_folder {
            fs::create_dir_all(&copy)?;
            unless_denied(copy_tree(&path, &copy, run_folder))?;
        } else if path.is_file() {
            unless_denied(copy_file(&path, &copy))?;
        }
    }
    Ok(())
}

/// With its time, by which an observer knows it for a copy.
fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let modified = from.metadata()?.modified()?;
    fs::copy(from, to)?;
    fs::File::open(to)?.set_modified(modified)
}

fn snapshot(folder: &Path) -> io::Result<Snapshot> {
    let describe = |entry: walkdir::Result<walkdir::DirEntry>| {
        let entry = entry?;
        let metadata = entry.metadata()?;
        let content =
            if metadata.is_dir() { None } else { Some((metadata.len(), metadata.modified()?)) };
        Ok((entry.into_path(), metadata.permissions(), content))
    };
    WalkDir::new(folder).into_iter().map(describe).collect()
}
