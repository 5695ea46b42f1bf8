//! Programs on this machine, each in a process group that ends with it.

pub mod platform;
pub mod worker;

use crate::outcome::Trouble;
use crate::settings::CommandLine;
use crate::stop::{Deadline, GLANCE};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

fn live_groups() -> MutexGuard<'static, Vec<u32>> {
    static GROUPS: Mutex<Vec<u32>> = Mutex::new(Vec::new());
    GROUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn kill_all() {
    live_groups().iter().copied().for_each(platform::kill_group);
}

impl CommandLine {
    /// The program's path, looked up as a shell in the command line's folder would.
    pub(crate) fn program(&self) -> Result<PathBuf, String> {
        let name = &self.words[0];
        which::which_in(name, std::env::var_os("PATH"), &self.folder).map_err(|_| {
            match self.folder.join(name).is_file() {
                true if name.contains('/') => {
                    format!("cannot start `{name}`: it is not executable; run `chmod +x` on it")
                }
                true => format!("cannot start `{name}`: it is not on PATH; write `./{name}`"),
                false => format!("cannot start `{name}`: there is no such program"),
            }
        })
    }
}

/// Starts programs under test, without our secrets in their environment.
#[derive(Clone)]
pub struct Launcher {
    pub secret_variables: Vec<String>,
}

impl Launcher {
    /// `arguments` stand in for those of the command line.
    pub fn command(&self, line: &CommandLine, arguments: &[String]) -> Result<Command, Trouble> {
        let mut command = Command::new(line.program().map_err(Trouble::Error)?);
        // Python reuses bytecode whose source has the same size and the same second of change,
        // which would run old code under a new fingerprint.
        command.args(arguments).current_dir(&line.folder).env("PYTHONDONTWRITEBYTECODE", "1");
        for name in &self.secret_variables {
            command.env_remove(name);
        }
        Ok(command)
    }
}

pub struct Process(Child);

impl Process {
    pub fn spawn(command: &mut Command) -> Result<Self, Trouble> {
        platform::isolate(command);
        let program = command.get_program().to_string_lossy().into_owned();
        let child = command
            .spawn()
            .map_err(|error| Trouble::Error(format!("cannot start `{program}`: {error}")))?;
        live_groups().push(child.id());
        Ok(Process(child))
    }

    pub fn wait(&mut self, deadline: Deadline) -> Result<ExitStatus, Trouble> {
        loop {
            if let Some(status) = self.0.try_wait()? {
                return Ok(status);
            }
            let pause = (deadline.started.elapsed() / 32).clamp(Duration::from_micros(200), GLANCE);
            std::thread::sleep(pause.min(deadline.left()?));
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        platform::kill_group(self.0.id());
        live_groups().retain(|&group| group != self.0.id());
        // It has usually ended already, and there is nothing more to do if it will not.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Finished {
    pub status: ExitStatus,
    /// Standard output and error.
    pub streams: [Vec<u8>; 2],
}

/// Output goes to files, since a pipe would stay open for as long as any child of the program.
pub fn run(command: &mut Command, deadline: Deadline) -> Result<Finished, Trouble> {
    let (mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let status = Process::spawn(command)?.wait(deadline)?;
    Ok(Finished { status, streams: [drain(&mut stdout)?, drain(&mut stderr)?] })
}

impl Finished {
    /// `None` if it succeeded. A shell's 126 and 127 mean that the program never started.
    pub fn failure(&self) -> Result<Option<String>, Trouble> {
        match self.status.code() {
            Some(0) => Ok(None),
            Some(code) if never_started(code.into()) => {
                Err(Trouble::Error(crate::outcome::with_tail(
                    "the program could not be started".into(),
                    &self.streams[1],
                )))
            }
            _ if platform::was_killed(self.status) => Err(Trouble::Error(KILLED.into())),
            _ => Ok(Some(ending(self.status))),
        }
    }
}

/// The machine's doing, which says nothing of the command.
pub const KILLED: &str = "the program was killed, perhaps for want of memory";

pub fn never_started(exit_code: i64) -> bool {
    matches!(exit_code, 126 | 127)
}

fn ending(status: ExitStatus) -> String {
    status.code().map_or_else(
        || format!("was ended by {status}"),
        |code| format!("exited with status {code}"),
    )
}

/// Reads what was written to a capture file, and empties it.
fn drain(file: &mut File) -> io::Result<Vec<u8>> {
    let (mut bytes, length) = (Vec::new(), file.metadata()?.len());
    if length > plan::limits::FILE_BYTES {
        return Err(io::Error::other("the program printed more than 1 GiB"));
    }
    if length > 0 {
        file.rewind()?;
        file.take(length).read_to_end(&mut bytes)?;
        file.set_len(0)?;
        file.rewind()?;
    }
    Ok(bytes)
}
