//! Observes a process tree. A seccomp filter stops each process only at the calls that matter.
//!
//! It uses ptrace and not user notification, under which a signal can make `open` or `stat` fail
//! with EINTR, as no program expects of them.

use super::tracee::{Memory, Tracee};
use super::{sys, syscalls};
use crate::process::recorder::Recorder;
use crate::process::trace::{Doubt, Unobserved};
use plan::sync::lock;
use rustix::process::{Pid, WaitStatus};
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::{Arc, Mutex};

const OPTIONS: i32 = libc::PTRACE_O_TRACESECCOMP
    | libc::PTRACE_O_TRACEFORK
    | libc::PTRACE_O_TRACEVFORK
    | libc::PTRACE_O_TRACECLONE
    | libc::PTRACE_O_TRACEEXEC
    | libc::PTRACE_O_EXITKILL;

pub struct Tracer {
    recorder: Arc<Mutex<Recorder>>,
    memory: Memory,
}

impl Tracer {
    /// To be called before any thread is started. An error means that nothing has been started. If
    /// the program cannot be, `on_failure` is called in the process that was to become it.
    pub fn start(
        command: &mut Command,
        recorder: &Arc<Mutex<Recorder>>,
        on_failure: impl FnOnce(io::Error),
    ) -> io::Result<(Pid, Tracer)> {
        let filter = syscalls::filter().map_err(io::Error::other)?;
        let (mut ours, mut theirs) = std::os::unix::net::UnixStream::pair()?;
        let Some(pid) = sys::fork()? else {
            drop(ours);
            // Without a tracer, the filter would fail every call that it stops.
            let is_filtered =
                theirs.read_exact(&mut [0]).is_ok() && seccompiler::apply_filter(&filter).is_ok();
            if is_filtered && theirs.write_all(&[0]).is_ok() {
                on_failure(command.exec());
            }
            std::process::exit(127);
        };
        drop(theirs);
        let mut attach = || {
            sys::ptrace(libc::PTRACE_SEIZE, pid, OPTIONS)?;
            ours.write_all(&[0])?;
            ours.read_exact(&mut [0]).map_err(|_| io::Error::other("seccomp is refused"))
        };
        if let Err(error) = attach() {
            drop(ours);
            rustix::process::waitpid(Some(pid), rustix::process::WaitOptions::empty())?;
            return Err(error);
        }
        Ok((pid, Tracer { recorder: recorder.clone(), memory: Memory::default() }))
    }

    /// Deals with a process that has stopped, and lets it go on. False if the whole tree has to end.
    pub fn resume(&mut self, pid: Pid, status: WaitStatus) -> bool {
        let signal = status.stopping_signal().unwrap_or(0);
        let (request, signal) = match status.as_raw() >> 16 {
            0 => (libc::PTRACE_CONT, signal),
            libc::PTRACE_EVENT_STOP if signal != libc::SIGTRAP => (libc::PTRACE_LISTEN, 0),
            libc::PTRACE_EVENT_SECCOMP if !self.enter_call(pid) => return false,
            _ => (libc::PTRACE_CONT, 0),
        };
        // It fails only if the process has been killed meanwhile.
        let _ = sys::ptrace(request, pid, signal);
        true
    }

    fn enter_call(&mut self, pid: Pid) -> bool {
        let recorder = &mut *lock(&self.recorder);
        let followed = match sys::stopped_call(pid) {
            Ok((number, arguments, syscalls::NATIVE)) => {
                Tracee { pid, arguments, recorder, memory: &mut self.memory }
                    .enter(syscalls::meaning(number))
            }
            Ok(_) => Err(Unobserved::Program("it runs a 32-bit program".into())),
            Err(error) if error.raw_os_error() == Some(libc::ESRCH) => Ok(()),
            Err(error) => Err(Unobserved::Program(format!(
                "this kernel does not show its system calls ({error})"
            ))),
        };
        followed.map_err(|why| recorder.doubt(Doubt::Unobserved(why))).is_ok()
    }
}
