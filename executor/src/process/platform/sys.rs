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

#[cfg(target_os = "linux")]
pub use tracing::*;

#[cfg(target_os = "linux")]
mod tracing {
    use rustix::process::Pid;
    use std::io;

    fn checked(result: libc::c_long) -> io::Result<usize> {
        usize::try_from(result).map_err(|_| io::Error::last_os_error())
    }

    /// `None` in the child. To be called before any thread is started.
    pub fn fork() -> io::Result<Option<Pid>> {
        // SAFETY: with one thread, the child inherits no lock that another holds.
        checked(unsafe { libc::fork() }.into()).map(|pid| Pid::from_raw(pid as i32))
    }

    /// For the requests that take a number and no address.
    pub fn ptrace(request: impl Into<i64>, pid: Pid, number: i32) -> io::Result<()> {
        let (request, pid, number) =
            (request.into(), i64::from(pid.as_raw_pid()), i64::from(number));
        // SAFETY: no memory of ours is passed.
        checked(unsafe { libc::syscall(libc::SYS_ptrace, request, pid, 0usize, number) }).map(drop)
    }

    /// The number and arguments of the call that the filter stopped, and what the filter said of it.
    pub fn stopped_call(pid: Pid) -> io::Result<(u64, [u64; 6], u32)> {
        const GET_SYSCALL_INFO: i64 = 0x420e;
        // The kernel's `ptrace_syscall_info`, whose first three words are of no use here.
        let mut words = [0u64; 11];
        let (pid, size) = (i64::from(pid.as_raw_pid()), size_of_val(&words));
        // SAFETY: it writes at most the size that it is given.
        checked(unsafe {
            libc::syscall(libc::SYS_ptrace, GET_SYSCALL_INFO, pid, size, words.as_mut_ptr())
        })?;
        let [_, _, _, number, arguments @ .., said] = words;
        Ok((number, arguments, said as u32))
    }

    /// It stops early at memory that is not mapped.
    pub fn read_memory(pid: Pid, address: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let ours = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
        let theirs = libc::iovec { iov_base: address as *mut _, iov_len: buffer.len() };
        // SAFETY: it writes only into the buffer, and checks the other address itself.
        checked(unsafe { libc::process_vm_readv(pid.as_raw_pid(), &ours, 1, &theirs, 1, 0) }
            as libc::c_long)
    }
}
