//! Windows, where simulators can run and local applications cannot.

use std::fs::Metadata;
use std::io;
use std::path::Path;
use std::process::Command;

pub const SHELL: &str = "sh";

pub fn own_group(_: &mut Command) {}

pub fn kill_group(leader: u32) {
    let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &leader.to_string()]).output();
}

pub fn symlink(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::Error::other("`backend: local` needs Linux, macOS or WSL"))
}

/// The temporary folder is the user's own.
pub fn make_private(_: &Path) -> io::Result<()> {
    Ok(())
}

pub fn is_own(_: &Metadata) -> bool {
    true
}

pub fn free_bytes(_: &Path) -> Option<u64> {
    None
}

pub fn is_executable(_: &Metadata) -> bool {
    false
}

pub fn inode_and_change(_: &Metadata) -> Option<(u64, std::time::SystemTime)> {
    None
}

pub fn copy_of_stderr() -> io::Result<io::Stderr> {
    Ok(io::stderr())
}
