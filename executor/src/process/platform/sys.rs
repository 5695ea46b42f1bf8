//! The system calls that have no safe wrapper.

#![allow(unsafe_code)]

pub fn ignores_hangup() -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

/// Gives this process mounts of its own, and with `as_user` the right to change them.
#[cfg(target_os = "linux")]
pub fn unshare_mounts(as_user: bool) -> std::io::Result<()> {
    use rustix::thread::UnshareFlags;
    let user = if as_user { UnshareFlags::NEWUSER } else { UnshareFlags::empty() };
    // SAFETY: only unsharing the table of open files could break other threads' descriptors.
    Ok(unsafe { rustix::thread::unshare_unsafe(UnshareFlags::NEWNS | user) }?)
}
