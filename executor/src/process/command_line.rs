//! A configured command line, and the program that it starts.

use super::protocol::Overlay;
use std::ffi::OsString;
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
}

impl Program {
    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.variables.push((name.into(), Some(value.to_string())));
    }
}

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
        };
        // Python reuses bytecode whose source has the same size and the same second of change,
        // which would run old code under a new identity.
        program.set("PYTHONDONTWRITEBYTECODE", 1);
        Ok(program)
    }
}
