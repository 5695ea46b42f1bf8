//! All that differs between Unix and other systems.

pub use imp::*;

#[cfg(unix)]
mod imp {
    use rustix::process::{Pid, Signal, kill_process_group};
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::{io, path::Path, process::Command};

    /// The shell that QCrBox gives a `call_pattern` to.
    pub const SHELL: &str = "/bin/sh";

    /// Gives the program a process group of its own.
    pub fn isolate(command: &mut Command) {
        command.process_group(0);
    }

    pub fn kill_group(leader: u32) {
        if let Some(group) = i32::try_from(leader).ok().and_then(Pid::from_raw) {
            // It fails only if the group has ended.
            let _ = kill_process_group(group, Signal::KILL);
        }
    }

    /// By SIGKILL, itself or as its shell reports it.
    pub fn was_killed(status: std::process::ExitStatus) -> bool {
        status.signal() == Some(9) || status.code() == Some(128 + 9)
    }

    pub fn link(original: &Path, link: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(original, link)
    }
}

#[cfg(not(unix))]
mod imp {
    use std::{io, path::Path, process::Command};

    pub const SHELL: &str = "sh";

    pub fn isolate(_: &mut Command) {}

    pub fn was_killed(_: std::process::ExitStatus) -> bool {
        false
    }

    pub fn kill_group(leader: u32) {
        let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &leader.to_string()]).output();
    }

    pub fn link(_: &Path, _: &Path) -> io::Result<()> {
        Err(io::Error::other("`backend: local` needs Linux, macOS or WSL"))
    }
}
