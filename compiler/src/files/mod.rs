//! Reads the files that suites name: each once, and only from where they may come.

mod loader;
mod project;

pub use loader::{File, Loader};
pub use project::{Project, Refusal};

use crate::{Compiled, Options, usage};
use foldhash::{HashMap, HashSet};
use plan::Digest;
use plan::disk::real_path;
use plan::file::Spool;
use plan::glob::FileGlob;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

pub struct Files<'a> {
    spool: Option<&'a Spool>,
    /// The first failure to store a blob, which fails the compilation as a whole.
    spool_failure: OnceLock<io::Error>,
    allowed: Vec<PathBuf>,
    real_paths: Memo<Result<PathBuf, Problem>>,
    contents: Memo<Result<Content, Problem>>,
    dictionaries: Memo<Result<Content, Problem>>,
    listings: Memo<Arc<[String]>>,
    /// The files that `--save-outputs` has written below a folder. `None` if its index is damaged.
    saved_outputs: Memo<Option<Arc<foldhash::HashSet<PathBuf>>>>,
    inputs: Mutex<HashSet<PathBuf>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Input,
    /// A CIF.
    Reference,
    TextReference,
    Dictionary,
}

impl Role {
    pub fn is_reference(self) -> bool {
        match self {
            Role::Reference | Role::TextReference => true,
            Role::Input | Role::Dictionary => false,
        }
    }
}

#[derive(Clone)]
pub struct Content {
    pub digest: Digest,
    /// Why it is not a usable CIF, whether or not it is meant to be one.
    pub cif_fault: Option<String>,
}

#[derive(Clone)]
pub enum Problem {
    /// With a path that exists and is spelt much the same.
    Missing(Option<String>),
    Unreadable(String),
    LfsPointer,
    Refused(Refusal),
}

impl<'a> Files<'a> {
    pub fn new(options: &Options, spool: Option<&'a Spool>) -> io::Result<Self> {
        let real = |path: &PathBuf| {
            path.canonicalize()
                .map_err(|error| usage(format!("--allow-path {}: {error}", path.display())))
        };
        Ok(Files {
            spool,
            spool_failure: OnceLock::new(),
            allowed: options.allowed_paths.iter().map(real).collect::<io::Result<_>>()?,
            real_paths: Memo::default(),
            contents: Memo::default(),
            dictionaries: Memo::default(),
            listings: Memo::default(),
            saved_outputs: Memo::default(),
            inputs: Mutex::default(),
        })
    }

    /// The project of the suite or SBML cases in this folder.
    pub fn project(&self, folder: &Path) -> Project {
        Project::around(folder, &self.allowed)
    }

    /// The real path that a suite's spelling leads to, whether or not a file is there.
    pub fn resolve(&self, project: &Project, written: &str) -> Result<PathBuf, Problem> {
        let path = project.folder.join(written.replace('\\', "/"));
        let real = self
            .real_paths
            .get(&path, || real_path(&path).map_err(|error| Problem::Unreadable(cause(&error))))?;
        project.admits(&real).map_err(Problem::Refused)?;
        let is_saved = |root: &Path| {
            let listed = || match plan::saved::SavedFolder::open(root) {
                Ok(folder) => Some(Arc::new(folder.files().map(|(path, _)| path).collect())),
                Err(_) => (!root.join(plan::saved::INDEX).exists()).then(Arc::default),
            };
            self.saved_outputs.get(root, listed).is_none_or(|files| files.contains(&real))
        };
        if real.ancestors().nth(3).is_some_and(is_saved) {
            return Err(Problem::Refused(Refusal::SavedOutput));
        }
        Ok(real)
    }

    pub fn load(&self, project: &Project, written: &str, role: Role) -> Result<Content, Problem> {
        let real = self.resolve(project, written)?;
        let content = self.contents.get(&real, || self.read(&real));
        if !role.is_reference() {
            self.protect(real);
        }
        content.map_err(|problem| match problem {
            Problem::Missing(_) => Problem::Missing(self.near_path(&project.folder, written)),
            other => other,
        })
    }

    /// Keeps `--update-references` from writing a file.
    fn protect(&self, real: PathBuf) {
        self.inputs.lock().expect("no holder panics").insert(real);
    }

    /// Its content is the table of its aliases, which is all that a plan needs of it.
    pub fn load_dictionary(&self, project: &Project, written: &str) -> Result<Content, Problem> {
        let real = self.resolve(project, written)?;
        self.protect(real.clone());
        self.dictionaries.get(&real, || {
            let bytes = self.bytes(&real)?;
            let table = cif::Document::parse(&bytes).map_err(|fault| fault.to_string()).and_then(
                |document| {
                    cif::Aliases::table_of(&document)
                        .ok_or("no save frame has a _definition.id".into())
                },
            );
            let digest = self.store(table.as_deref().unwrap_or_default().as_bytes());
            Ok(Content { digest, cif_fault: table.err() })
        })
    }

    fn bytes(&self, path: &Path) -> Result<Vec<u8>, Problem> {
        match plan::disk::read(path) {
            Ok(bytes) if is_lfs_pointer(&bytes) => Err(Problem::LfsPointer),
            Ok(bytes) => Ok(bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Problem::Missing(None)),
            Err(error) => Err(Problem::Unreadable(cause(&error))),
        }
    }

    fn read(&self, path: &Path) -> Result<Content, Problem> {
        static LARGE_FILE: Mutex<()> = Mutex::new(());
        // Otherwise memory would grow with the number of cores.
        let _turn = path
            .metadata()
            .is_ok_and(|file| file.len() > 64 << 20)
            .then(|| plan::sync::lock(&LARGE_FILE));
        Ok(self.inline(&self.bytes(path)?))
    }

    pub fn inline(&self, bytes: &[u8]) -> Content {
        let cif_fault = cif::Document::parse_nonempty(bytes).err().map(|error| error.to_string());
        Content { digest: self.store(bytes), cif_fault }
    }

    pub fn store(&self, bytes: &[u8]) -> Digest {
        let digest = Digest::of(bytes);
        if let Some(Err(error)) = self.spool.map(|spool| spool.put(digest, bytes)) {
            self.spool_failure.get_or_init(|| error);
        }
        digest
    }

    /// Mends each part of a path that does not exist with the nearest name that does.
    fn near_path(&self, folder: &Path, written: &str) -> Option<String> {
        let mut mended = PathBuf::new();
        for part in Path::new(&written.replace('\\', "/")) {
            let parent = folder.join(&mended);
            if parent.join(part).exists() {
                mended.push(part);
                continue;
            }
            let names = self.listings.get(&parent, || {
                let entries = std::fs::read_dir(&parent).into_iter().flatten().flatten();
                let mut names: Vec<_> =
                    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
                names.sort();
                names.into()
            });
            // A long listing is searched only around the name's own place, to keep many misses quick.
            let part = part.to_str()?;
            let place = names.partition_point(|name| name.as_str() < part);
            let nearby = &names[place.saturating_sub(100)..names.len().min(place + 100)];
            let other_case = names.iter().find(|name| name.eq_ignore_ascii_case(part));
            mended.push(other_case.or_else(|| plan::text::nearest(part, nearby))?);
        }
        folder.join(&mended).is_file().then(|| plan::disk::portable(&mended))
    }

    /// Takes the real paths of all that has been read as anything but a reference.
    pub fn inputs(&self) -> std::collections::BTreeSet<PathBuf> {
        plan::sync::lock(&self.inputs).drain().collect()
    }

    pub fn finish(self, compiled: &mut Compiled) -> io::Result<()> {
        compiled.inputs.append(&mut self.inputs());
        let paths = self.real_paths.keys().chain(self.contents.keys());
        compiled.watched.extend(paths.map(|path| FileGlob::all_of(&path)));
        match self.spool_failure.into_inner() {
            Some(error) => Err(io::Error::new(
                error.kind(),
                format!("cannot write to the temporary folder: {error}"),
            )),
            None => Ok(()),
        }
    }
}

/// What a checkout has in place of a large file that it has not fetched.
pub fn is_lfs_pointer(bytes: &[u8]) -> bool {
    bytes.len() < 1024 && bytes.starts_with(b"version https://git-lfs.github.com/spec/")
}

/// Why a file cannot be read, in our words where the system's would be a riddle.
pub fn cause(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "it does not exist".into(),
        io::ErrorKind::PermissionDenied => "permission is denied".into(),
        io::ErrorKind::NotADirectory => "part of its path is not a folder".into(),
        kind if error.raw_os_error().is_some() => kind.to_string(),
        _ => error.to_string(),
    }
}

/// Computes each value once, without holding up threads that want another.
struct Memo<T>(Mutex<HashMap<PathBuf, Arc<OnceLock<T>>>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Memo(Mutex::default())
    }
}

impl<T: Clone> Memo<T> {
    fn get(&self, path: &Path, compute: impl FnOnce() -> T) -> T {
        let cell = self.0.lock().expect("no holder panics").entry(path.into()).or_default().clone();
        cell.get_or_init(compute).clone()
    }

    fn keys(self) -> impl Iterator<Item = PathBuf> {
        self.0.into_inner().expect("no holder panics").into_keys()
    }
}
