//! Waits until a file that matters is saved.

use anyhow::{Context, Result};
use executor::reuse::ObservedPaths;
use notify::{EventKind, RecursiveMode, Watcher as _};
use plan::glob::FileGlob;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

/// Editors save in several steps, so a change counts once this much quiet has followed it.
const QUIET: Duration = Duration::from_millis(60);

pub struct Watcher {
    inner: notify::RecommendedWatcher,
    events: Receiver<notify::Result<notify::Event>>,
    /// By their real roots. They are only added to, since a broken suite does not list its inputs.
    globs: BTreeMap<PathBuf, Vec<FileGlob>>,
    /// The folders that commands listed, with what they held after the run.
    listings: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
    /// What we write ourselves.
    ignored: BTreeSet<PathBuf>,
}

impl Watcher {
    pub fn new() -> Result<Self> {
        let (sender, events) = channel();
        let inner = notify::recommended_watcher(sender).context("cannot watch files")?;
        let (globs, listings, ignored) = Default::default();
        Ok(Watcher { inner, events, globs, listings, ignored })
    }

    pub fn ignore<'a>(&mut self, paths: impl IntoIterator<Item = &'a Path>) {
        self.ignored.extend(paths.into_iter().filter_map(|path| plan::disk::real_path(path).ok()));
    }

    /// For files that commands read, of which some may lie in folders that we may not watch.
    pub fn follow(&mut self, paths: ObservedPaths) {
        for folder in paths.listed_folders {
            if let Ok(entries) = std::fs::read_dir(&folder) {
                self.listings.insert(folder, entries.flatten().map(|entry| entry.path()).collect());
            }
        }
        for file in paths.files {
            self.globs.entry(file.clone()).or_insert_with(|| vec![FileGlob::all_of(&file)]);
        }
        if let Err(error) = self.watch([]) {
            crate::console::remark(&format!("warning: {error:#}"));
        }
    }

    pub fn watch(&mut self, globs: impl IntoIterator<Item = FileGlob>) -> Result<()> {
        for glob in globs {
            let Ok(root) = plan::disk::real_path(glob.root()) else { continue };
            let known = self.globs.entry(root).or_default();
            if !known.contains(&glob) {
                known.push(glob);
            }
        }
        // Folders and not files, since editors save by replacing the file.
        let mut folders: BTreeMap<&Path, bool> = BTreeMap::new();
        let listed = self.listings.keys().filter(|folder| folder.is_dir());
        folders.extend(listed.map(|folder| (folder.as_path(), false)));
        for (root, globs) in &self.globs {
            if let Some(folder) = root.ancestors().find(|folder| folder.is_dir()) {
                *folders.entry(folder).or_default() |=
                    folder == root && globs.iter().any(FileGlob::is_recursive);
            }
        }
        let is_covered = |folder: &Path| {
            folder.ancestors().skip(1).any(|above| folders.get(above) == Some(&true))
        };
        let mut result = Ok(());
        for (folder, recursive) in folders.iter().filter(|(folder, _)| !is_covered(folder)) {
            let mode =
                if *recursive { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
            result = result.and(
                self.inner
                    .watch(folder, mode)
                    .with_context(|| format!("cannot watch {}", folder.display())),
            );
        }
        result
    }

    /// The first path that changed, also while the last run was going on. `None` on Ctrl-C.
    pub fn wait(&self) -> Option<PathBuf> {
        let mut changed = None;
        while !executor::process::is_interrupted() {
            match self.events.recv_timeout(QUIET) {
                Ok(Ok(event)) if !matches!(event.kind, EventKind::Access(_)) => {
                    let is_move =
                        matches!(event.kind, EventKind::Modify(notify::event::ModifyKind::Name(_)));
                    changed = changed.or_else(|| {
                        event.paths.into_iter().find(|path| self.matters(path, is_move))
                    });
                }
                Err(_) if changed.is_some() => return changed,
                _ => {}
            }
        }
        None
    }

    fn matters(&self, path: &Path, is_move: bool) -> bool {
        let is_unfinished = path
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with(plan::disk::UNFINISHED_PREFIX));
        if is_unfinished || path.ancestors().any(|above| self.ignored.contains(above)) {
            return false;
        }
        let holds_a_root = self
            .globs
            .range(path.to_owned()..)
            .next()
            .is_some_and(|(root, _)| root.starts_with(path));
        let fits = |root: &Path| {
            let (globs, below) = self.globs.get(root).zip(path.strip_prefix(root).ok())?;
            (is_move && path.is_dir() || globs.iter().any(|glob| glob.matches(below))).then_some(())
        };
        let changes_a_listing = path
            .parent()
            .and_then(|folder| self.listings.get(folder))
            .is_some_and(|held| held.contains(path) != path.symlink_metadata().is_ok());
        holds_a_root || changes_a_listing || path.ancestors().find_map(fits).is_some()
    }
}
