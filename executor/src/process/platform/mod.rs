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

/// Whether the system has overlays at all. It may still refuse one.
pub const fn can_overlay() -> bool {
    cfg!(target_os = "linux")
}

/// Tells this machine from others, where the system says, and reveals nothing of it.
pub fn machine_id() -> String {
    plan::Digest::of(&std::fs::read("/proc/sys/kernel/random/boot_id").unwrap_or_default()).short()
}
