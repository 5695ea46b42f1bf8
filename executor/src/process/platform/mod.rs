//! All that differs between systems, and all `unsafe` code.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod syscalls;
#[cfg(target_os = "linux")]
mod tracee;
#[cfg(target_os = "linux")]
mod tracer;
#[cfg(target_os = "linux")]
pub use linux::*;

#[cfg(not(target_os = "linux"))]
mod not_linux;
#[cfg(not(target_os = "linux"))]
pub use not_linux::*;

#[cfg(unix)]
mod sys;
#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub use {sys::ignores_hangup, unix::*};

#[cfg(not(unix))]
mod windows;
#[cfg(not(unix))]
pub use windows::*;

pub fn exit_status(status: std::process::ExitStatus) -> crate::outcome::ExitStatus {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        // Of the signals that we tell apart, only this one has another number than on Linux.
        let number = if signal == libc::SIGBUS { 7 } else { signal };
        return crate::outcome::ExitStatus::Signal(crate::outcome::Signal(number));
    }
    crate::outcome::ExitStatus::Code(status.code().unwrap_or(1))
}

/// Whether the system has overlays at all. It may still refuse one.
pub const fn can_overlay() -> bool {
    cfg!(target_os = "linux")
}

/// Tells this machine from others, where the system says, and reveals nothing of it.
pub fn machine_id() -> String {
    plan::Digest::of(&std::fs::read("/proc/sys/kernel/random/boot_id").unwrap_or_default()).short()
}
