//! Turns the paths that a process tree uses into a trace. It runs in the supervisor, which sees the
//! same mounts, while the process waits.

use super::trace::{BYTECODE_FOLDER, Doubt, Entry, Seen, Stamp, Trace, Watch};
use foldhash::{HashMap, HashSet};
use std::fs::{self, Metadata};
use std::path::{Component, Path, PathBuf};

const MOST_LINKS: usize = 40;
const MOST_PATHS: usize = 500_000;
const KERNELS_FOLDERS: [&str; 3] = ["/proc", "/sys", "/dev"];

/// What a system call does with a path.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    /// Reads it, or just renames it, and then it is the program's own.
    Change,
    /// Replaces whatever is there.
    Write,
    Append,
    MakeFolder,
    /// The same as a change, unless it is of a folder that the program has made.
    Remove,
}

pub struct Recorder {
    watch: Watch,
    /// Since the last trace was taken.
    recent: Notes,
    /// What a worker's earlier traces hold, and so counts for all its later work.
    lasting: Notes,
    /// Folders on the way to other paths, so that each is examined once.
    known_folders: HashSet<PathBuf>,
    doubt: Option<Doubt>,
}

#[derive(Default)]
struct Notes {
    seen: HashMap<PathBuf, Seen>,
    listed: HashMap<PathBuf, Seen>,
    written: HashMap<PathBuf, Use>,
}

impl Recorder {
    pub fn new(watch: Watch) -> Self {
        let (recent, lasting, known_folders, doubt) = Default::default();
        let mut recorder = Recorder { watch, recent, lasting, known_folders, doubt };
        for path in std::mem::take(&mut recorder.watch.searched) {
            recorder.note(&path, Use::Read, true);
        }
        recorder
    }

    /// A connection is the mildest doubt, since a fingerprint can vouch for it.
    pub fn doubt(&mut self, doubt: Doubt) {
        if matches!(self.doubt, None | Some(Doubt::Connection(_)))
            || matches!(doubt, Doubt::Unobserved(_))
        {
            self.doubt = Some(doubt);
        }
    }

    /// With `is_lasting`, what it holds is left out of later ones.
    pub fn take(&mut self, is_lasting: bool) -> Trace {
        let recent = std::mem::take(&mut self.recent);
        self.known_folders.clear();
        let shown = |(path, seen): (&PathBuf, &Seen)| (self.original(path), seen.clone());
        let seen: Vec<_> = recent.seen.iter().chain(&recent.listed).map(shown).collect();
        if is_lasting {
            self.lasting.seen.extend(recent.seen);
            self.lasting.listed.extend(recent.listed);
            self.lasting.written.extend(recent.written);
        }
        let is_text = |(path, seen): &(PathBuf, Seen)| {
            path.to_str().is_some() && !matches!(seen, Seen::Link(to) if to.to_str().is_none())
        };
        if !seen.iter().all(is_text) {
            return Trace::doubtful(Doubt::Unfollowed("a file name that is not UTF-8".into()));
        }
        Trace { seen, doubt: self.doubt.take() }
    }

    /// `path` is absolute. Returns the real path, and what is there.
    pub fn note(
        &mut self,
        path: &Path,
        usage: Use,
        follows_link: bool,
    ) -> Option<(PathBuf, Metadata)> {
        let (real, found) = self.resolve(path, follows_link)?;
        if usage != Use::Read {
            // It may be a folder that is renamed, or replaced by a link.
            self.known_folders.retain(|folder| !folder.starts_with(&real));
        }
        let usage = match usage {
            // What is there now may then be read later.
            Use::Write if !self.is_left_out(&real) && may_be_refused(&real, found.as_ref()) => {
                Use::Change
            }
            other => other,
        };
        match (usage, &found) {
            _ if self.is_left_out(&real) => {}
            (Use::Read, _) | (Use::MakeFolder, Some(_)) => self.saw(&real, found.as_ref()),
            (Use::Change | Use::Remove, _) => {
                // A folder that it makes and removes may be a lock, which must not be there.
                if usage == Use::Remove && self.written(&real) == Some(Use::MakeFolder) {
                    self.recent.seen.insert(real.clone(), Seen::Absent);
                }
                self.saw(&real, found.as_ref());
                // Only an empty folder can be removed.
                if found.as_ref().is_some_and(Metadata::is_dir) {
                    self.list(&real);
                }
                self.recent.written.insert(real.clone(), usage);
            }
            (Use::Append, _) if self.written(&real).is_some() => {}
            (Use::Write | Use::Append | Use::MakeFolder, _) => {
                if usage == Use::MakeFolder && self.original(&real) != real {
                    // It is made in the view alone, so one that appears beside the spec is news.
                    self.saw(&real, None);
                } else if usage == Use::MakeFolder {
                    self.recent.seen.remove(&real);
                }
                // It fails without that folder.
                self.note(real.parent()?, Use::Read, true);
                self.recent.written.insert(real.clone(), usage);
            }
        }
        Some((real, found?))
    }

    /// `folder` is a real path.
    pub fn list(&mut self, folder: &Path) {
        // One that it has made outside the view stays, and others may add to it.
        let is_its_own = self
            .written(folder)
            .is_some_and(|usage| usage != Use::MakeFolder || self.original(folder) != folder);
        if self.is_left_out(folder) || is_its_own || self.recent.listed.contains_key(folder) {
            return;
        }
        let is_new = |path: &Path| {
            self.written(path).is_some()
                && matches!(self.recent.seen.get(path), None | Some(Seen::Absent))
        };
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let foreign =
            entries.filter(|entry| !self.is_left_out(&entry.path()) && !is_new(&entry.path()));
        let described = |entry: fs::DirEntry| {
            // A view has stand-ins for some links.
            let original = Some(self.original(&entry.path())).filter(|path| *path != entry.path());
            let behind = original.and_then(|path| path.symlink_metadata().ok());
            let kind = behind.map(|file| file.file_type()).or_else(|| entry.file_type().ok());
            Entry::new(&entry.file_name(), kind)
        };
        let mut entries: Vec<_> = foreign.map(described).collect();
        entries.sort_unstable();
        let listing = Seen::Listing(entries);
        if self.lasting.listed.get(folder) != Some(&listing) {
            self.recent.listed.insert(folder.into(), listing);
        }
    }

    fn written(&self, path: &Path) -> Option<Use> {
        self.recent.written.get(path).or_else(|| self.lasting.written.get(path)).copied()
    }

    fn saw(&mut self, path: &Path, found: Option<&Metadata>) {
        match self.written(path) {
            None => {}
            Some(Use::Append) => return self.doubt(Doubt::Changed(self.original(path))),
            Some(Use::Read | Use::Change | Use::Remove | Use::Write | Use::MakeFolder) => return,
        }
        let seen = match found {
            None => Seen::Absent,
            Some(folder) if folder.is_dir() => Seen::Folder,
            Some(link) if link.is_symlink() => {
                Seen::Link(self.original(&fs::read_link(path).unwrap_or_default()))
            }
            Some(file) if file.is_file() => {
                match self.watch.view.as_ref().filter(|view| path.starts_with(&view.folder)) {
                    Some(view) => Seen::FileInView(Stamp::of(file), view.made),
                    None => Seen::File(Stamp::of(file)),
                }
            }
            Some(_) => {
                return self.doubt(Doubt::Connection(self.original(path).to_string_lossy().into()));
            }
        };
        match self.recent.seen.get(path) {
            Some(before) if *before == seen => {}
            Some(_) => self.doubt(Doubt::Changed(self.original(path))),
            None if self.lasting.seen.get(path) == Some(&seen) => {}
            None if self.recent.seen.len() >= MOST_PATHS => {
                self.doubt(Doubt::Unfollowed(format!("more than {MOST_PATHS} paths")))
            }
            None => _ = self.recent.seen.insert(path.into(), seen),
        }
    }

    /// Walks a path as the kernel will, and notes each link on the way. `None` if it leads into
    /// the kernel's own folders.
    fn resolve(&mut self, path: &Path, follows_last: bool) -> Option<(PathBuf, Option<Metadata>)> {
        let mut rest = path.to_owned();
        'links: for _ in 0..MOST_LINKS {
            let (mut real, mut parts) = (PathBuf::new(), rest.components());
            while let Some(part) = parts.next() {
                let is_last = parts.as_path().as_os_str().is_empty();
                match part {
                    Component::CurDir => continue,
                    Component::ParentDir => {
                        // Without this folder, the path would lead nowhere.
                        if !self.is_left_out(&real) {
                            self.saw(&real.clone(), fs::symlink_metadata(&real).ok().as_ref());
                        }
                        real.pop();
                    }
                    Component::RootDir | Component::Prefix(_) | Component::Normal(_) => {
                        real.push(part)
                    }
                }
                if !is_last && self.known_folders.contains(&real) {
                    continue;
                } else if self.is_kernels(&real, parts.as_path()) {
                    return None;
                }
                match fs::symlink_metadata(&real).ok() {
                    Some(link) if link.is_symlink() && (follows_last || !is_last) => {
                        if !self.is_left_out(&real) {
                            self.saw(&real, Some(&link));
                        }
                        let target = fs::read_link(&real).ok()?;
                        rest = real.parent()?.join(target).join(parts.as_path());
                        continue 'links;
                    }
                    found if is_last => return Some((real, found)),
                    Some(folder) if folder.is_dir() => _ = self.known_folders.insert(real.clone()),
                    // Only the whole path matters, so that making its first folder reruns nothing.
                    _ if parts.clone().all(|part| part != Component::ParentDir) => {
                        return Some((real.join(parts.as_path()), None));
                    }
                    found => return Some((real, found)),
                }
            }
            return None;
        }
        None
    }

    /// `real` is the start of a path, and `rest` what follows.
    fn is_kernels(&mut self, real: &Path, rest: &Path) -> bool {
        // A temporary folder or a project may lie in /dev/shm.
        let is_kernels = KERNELS_FOLDERS.iter().any(|folder| real == Path::new(folder))
            && !rest.starts_with("shm");
        if is_kernels && leads_back_out(rest) {
            self.doubt(Doubt::Unfollowed("a path through /proc".into()));
        }
        is_kernels
    }

    fn is_left_out(&self, path: &Path) -> bool {
        let is_in_view =
            self.watch.view.as_ref().is_some_and(|view| {
                path.starts_with(&view.folder) && !path.starts_with(&view.work)
            });
        let is_kernels = KERNELS_FOLDERS.iter().any(|folder| path.starts_with(folder))
            && !path.starts_with("/dev/shm");
        is_kernels
            || !path.is_absolute()
            || path.starts_with(&self.watch.private) && !is_in_view
            || path.iter().any(|part| part == BYTECODE_FOLDER)
    }

    fn original(&self, path: &Path) -> PathBuf {
        let in_view = self.watch.view.as_ref().and_then(|view| {
            Some(view.original.iter().chain(path.strip_prefix(&view.folder).ok()?).collect())
        });
        in_view.unwrap_or_else(|| path.into())
    }
}

/// Whether replacing what is at a path may fail.
fn may_be_refused(path: &Path, found: Option<&Metadata>) -> bool {
    let is_locked = |path: &Path| rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_err();
    path.parent().is_some_and(is_locked) || found.is_some_and(|old| old.is_dir() || is_locked(path))
}

/// Whether a path below /proc or /dev goes on through a process's folder to ordinary files.
fn leads_back_out(rest: &Path) -> bool {
    let parts: Vec<_> = rest.iter().map(|part| part.to_str().unwrap_or_default()).collect();
    matches!(parts[..], [_, "cwd" | "root", _, ..] | [_, "fd", _, _, ..] | ["fd", _, _, ..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn recorder() -> (tempfile::TempDir, PathBuf, Recorder) {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir_all(root.join("real/below")).unwrap();
        fs::write(root.join("real/file"), "1").unwrap();
        std::os::unix::fs::symlink("real/below", root.join("link")).unwrap();
        let recorder = Recorder::new(Watch {
            private: root.join("private"),
            view: None,
            searched: Vec::new(),
        });
        (folder, root, recorder)
    }

    fn names(trace: &Trace, root: &Path) -> Vec<String> {
        let mut names: Vec<_> = trace
            .seen
            .iter()
            .map(|(path, _)| path.strip_prefix(root).unwrap().display().to_string())
            .collect();
        names.sort();
        names
    }

    #[test]
    fn a_path_is_walked_through_its_links_as_the_kernel_does() {
        let (_folder, root, mut recorder) = recorder();
        for path in [
            "link/../file",
            "no/such/file",
            "private/input",
            "real/__pycache__/a.pyc",
            "/proc/self/maps",
        ] {
            recorder.note(&root.join(path), Use::Read, true);
        }
        assert_eq!(
            names(&recorder.take(false), &root),
            ["link", "no/such/file", "real/below", "real/file"]
        );
    }

    #[test]
    fn what_a_program_wrote_is_no_input_unless_it_only_added_to_it() {
        for (usage, is_doubtful) in [(Use::Write, false), (Use::Append, true)] {
            let (_folder, root, mut recorder) = recorder();
            recorder.note(&root.join("real/file"), usage, true);
            recorder.note(&root.join("real/file"), Use::Read, true);
            let trace = recorder.take(false);
            assert_eq!(
                (names(&trace, &root), trace.doubt.is_some()),
                (vec!["real".to_owned()], is_doubtful)
            );
        }
    }

    #[test]
    fn a_path_through_an_open_folder_is_a_doubt_and_an_open_file_is_none() {
        for (path, is_doubtful) in
            [("/dev/fd/3/a", true), ("/proc/self/fd/3/a", true), ("/dev/fd/3", false)]
        {
            let (_folder, _, mut recorder) = recorder();
            recorder.note(Path::new(path), Use::Read, true);
            assert_eq!(recorder.take(false).doubt.is_some(), is_doubtful, "{path}");
        }
    }

    #[test]
    fn removing_a_folder_depends_on_what_it_holds() {
        let (_folder, root, mut recorder) = recorder();
        recorder.note(&root.join("real/below"), Use::Change, false);
        let empty = (root.join("real/below"), Seen::Listing(Vec::new()));
        assert!(recorder.take(false).seen.contains(&empty));
    }

    #[test]
    fn a_folder_made_in_a_view_was_absent_from_the_sources() {
        let (_folder, root, mut recorder) = recorder();
        recorder.watch.view = Some(crate::process::View {
            folder: root.join("real"),
            original: root.join("sources"),
            work: root.join("real/work"),
            made: std::time::SystemTime::now(),
        });
        recorder.note(&root.join("real/plugins"), Use::MakeFolder, false);
        assert!(recorder.take(false).seen.contains(&(root.join("sources/plugins"), Seen::Absent)));
    }

    #[test]
    fn a_folder_that_is_made_counts_as_absent_only_if_it_is_removed_again() {
        let (_folder, root, mut recorder) = recorder();
        let lock = root.join("real/lock");
        for later in [Use::Read, Use::Change, Use::Remove] {
            recorder.note(&lock, Use::MakeFolder, false);
            recorder.note(&lock, later, false);
            let is_absent = recorder.take(false).seen.contains(&(lock.clone(), Seen::Absent));
            assert_eq!(is_absent, later == Use::Remove);
        }
    }

    #[test]
    fn a_lasting_trace_is_not_repeated_and_a_change_between_two_reads_is_a_doubt() {
        let (_folder, root, mut recorder) = recorder();
        let file = root.join("real/file");
        for (is_lasting, count) in [(false, 1), (true, 1), (true, 0)] {
            recorder.note(&file, Use::Read, true);
            assert_eq!(recorder.take(is_lasting).seen.len(), count);
        }
        for content in ["22", "333"] {
            fs::write(&file, content).unwrap();
            recorder.note(&file, Use::Read, true);
        }
        assert_eq!(recorder.take(true).doubt, Some(Doubt::Changed(file)));
    }
}
