//! A configured command line, and the program that it starts.

use super::protocol::Overlay;
use super::trace::{View, Watch};
use crate::outcome::{IoContext, IoError};
use std::ffi::OsString;
use std::path::Path;
use std::path::PathBuf;

/// A program and its arguments, with the folder that they are relative to. Never empty.
#[derive(Debug, Clone)]
pub struct CommandLine {
    pub words: Vec<String>,
    pub folder: PathBuf,
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum NoProgram {
    #[error("`{0}` is not executable; run `chmod +x` on it")]
    NotExecutable(String),
    #[error("`{0}` is not on PATH; write `./{0}`")]
    NotOnPath(String),
    #[error("there is no such program as `{0}`")]
    Missing(String),
}

impl CommandLine {
    /// The program's path, looked up as a shell in the command line's folder would.
    pub(crate) fn find_program(&self) -> Result<PathBuf, NoProgram> {
        let name = &self.words[0];
        which::which_in(name, std::env::var_os("PATH"), &self.folder).map_err(|_| {
            match (self.folder.join(name).is_file(), name.contains('/')) {
                (true, true) => NoProgram::NotExecutable(name.clone()),
                (true, false) => NoProgram::NotOnPath(name.clone()),
                (false, _) => NoProgram::Missing(name.clone()),
            }
        })
    }

    /// Where on the PATH its program would be found first, if it were there.
    fn places_before(&self, found: &Path) -> Vec<PathBuf> {
        let folders =
            std::env::var_os("PATH").filter(|_| !self.words[0].contains('/')).unwrap_or_default();
        let places = std::env::split_paths(&folders)
            .map(|folder| self.folder.join(folder).join(&self.words[0]));
        places.take_while(|place| place != found).collect()
    }

    pub(crate) fn arguments(&self) -> &[String] {
        &self.words[1..]
    }
}

/// All that it takes to start a program.
pub struct Program {
    pub path: PathBuf,
    pub arguments: Vec<OsString>,
    pub folder: PathBuf,
    /// Changes to our own environment. `None` removes a variable.
    pub variables: Vec<(String, Option<String>)>,
    pub overlay: Option<Overlay>,
    pub watch: Option<Watch>,
    /// Arguments to run the same program with afterwards, if we are killed and cannot do so.
    pub cleanup: Option<Vec<OsString>>,
}

/// The words after a script's `#!`.
pub fn shebang(program: &Path) -> Option<Vec<PathBuf>> {
    let head = plan::disk::head(program, 256);
    let line =
        String::from_utf8_lossy(head.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()?)
            .into_owned();
    Some(line.split([' ', '\t']).filter(|word| !word.is_empty()).map(PathBuf::from).collect())
}

impl Program {
    /// `line` is what it was made from.
    pub fn observe(&mut self, line: &CommandLine, view: Option<View>) -> Result<(), IoError> {
        // Its temporary files have new names each time, and are its own.
        let private = super::temp::root()?;
        let temporary = private.join("tmp");
        std::fs::create_dir_all(&temporary).cannot("make", temporary.display())?;
        self.set("TMPDIR", temporary.display());
        self.watch = Some(Watch { private, view, searched: line.places_before(&self.path) });
        Ok(())
    }

    pub(super) fn apply_variables(&self, command: &mut std::process::Command) {
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
    }

    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.variables.push((name.into(), Some(value.to_string())));
    }
}

/// What every program under test gets, here and in a container.
pub const PYTHON_VARIABLES: [(&str, &str); 2] = [
    // Python reuses bytecode whose source has the same size and the same second of change,
    // which would run old code under a new identity.
    ("PYTHONDONTWRITEBYTECODE", "1"),
    // What it still holds back would be lost in a crash or at a timeout.
    ("PYTHONUNBUFFERED", "1"),
];

/// Prepares programs under test, without our secrets in their environment.
#[derive(Clone, Default)]
pub struct Launcher {
    pub secret_variables: Vec<String>,
}

impl Launcher {
    pub fn program(&self, line: &CommandLine) -> Result<Program, NoProgram> {
        let mut program = Program {
            path: line.find_program()?,
            arguments: line.arguments().iter().map(OsString::from).collect(),
            folder: line.folder.clone(),
            variables: self.secret_variables.iter().map(|name| (name.clone(), None)).collect(),
            overlay: None,
            watch: None,
            cleanup: None,
        };
        PYTHON_VARIABLES.iter().for_each(|(name, value)| program.set(name, value));
        Ok(program)
    }
}
