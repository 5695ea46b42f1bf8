//! Linux and macOS.

use rustix::process::{Pid, Signal};
use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

/// The shell that QCrBox gives a `call_pattern` to.
pub const SHELL: &str = "/bin/sh";

pub fn own_group(command: &mut Command) {
    command.process_group(0);
}

/// Also the leader itself, should it have moved to another group.
pub fn kill_group(leader: u32) {
    if let Some(leader) = pid(leader) {
        // Each fails only if there is nothing left to end.
        let _ = rustix::process::kill_process_group(leader, Signal::KILL);
        let _ = rustix::process::kill_process(leader, Signal::KILL);
    }
}

pub(super) fn pid(number: u32) -> Option<Pid> {
    Pid::from_raw(number.try_into().ok()?)
}

pub fn symlink(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

pub fn make_private(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, Permissions::from_mode(0o700))
}

pub fn is_own(file: &Metadata) -> bool {
    file.uid() == rustix::process::geteuid().as_raw()
}

/// `None` if the file system does not say.
pub fn free_bytes(folder: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(folder).ok().filter(|disk| disk.f_blocks > 0)?;
    let is_out_of_files = disk.f_files > 0 && disk.f_favail == 0;
    // Some blocks are reserved for root.
    let blocks = if rustix::process::geteuid().is_root() { disk.f_bfree } else { disk.f_bavail };
    Some(if is_out_of_files { 0 } else { blocks.saturating_mul(disk.f_frsize) })
}

pub fn is_executable(file: &Metadata) -> bool {
    file.mode() & 0o111 != 0
}

pub fn inode_and_change(file: &Metadata) -> Option<(u64, std::time::SystemTime)> {
    let since_epoch =
        std::time::Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
    Some((file.ino(), std::time::UNIX_EPOCH + since_epoch))
}

pub fn copy_of_stderr() -> io::Result<fs::File> {
    Ok(std::os::fd::AsFd::as_fd(&io::stderr()).try_clone_to_owned()?.into())
}
