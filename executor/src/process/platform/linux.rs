//! Linux, where a process can adopt all its descendants and have mounts of its own.

use super::sys;
use super::tracer::Tracer;
use crate::outcome::{ExitStatus, Signal};
use crate::process::protocol::{Layer, Overlay};
use crate::process::recorder::Recorder;
use crate::process::trace::{Doubt, Trace, Unobserved, Watch};
use plan::sync::lock;
use rustix::io::Errno;
use rustix::mount::{MountFlags, MountPropagationFlags};
use rustix::process::{Pid, WaitOptions, getegid, geteuid, getpid, wait};
use std::ffi::{CString, OsStr};
use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};

/// It is still this build after the file has been replaced.
pub fn own_program() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
}

pub fn adopt_orphans() -> io::Result<()> {
    Ok(rustix::process::set_child_subreaper(Some(getpid()))?)
}

/// A program, and all that it starts.
pub struct Tree {
    pid: Pid,
    tracer: Option<Tracer>,
    pub traces: Traces,
}

/// Empty unless the tree is to be observed.
#[derive(Clone)]
pub struct Traces(Option<Result<Arc<Mutex<Recorder>>, Unobserved>>);

impl Traces {
    pub fn take(&self, is_lasting: bool, has_orphans: bool) -> Trace {
        match &self.0 {
            None => Trace::default(),
            Some(Err(why)) => Trace::doubtful(Doubt::Unobserved(why.clone())),
            Some(Ok(recorder)) => {
                let mut recorder = lock(recorder);
                if has_orphans {
                    recorder.doubt(Doubt::Orphan);
                }
                recorder.take(is_lasting)
            }
        }
    }
}

impl Tree {
    /// To be called before any thread is started. An error may also come later, to `on_failure`.
    pub fn start(
        mut command: Command,
        watch: Option<Watch>,
        on_failure: impl FnOnce(io::Error),
    ) -> io::Result<Tree> {
        let mut traces = Traces(None);
        if let Some(watch) = watch {
            let recorder = Arc::new(Mutex::new(Recorder::new(watch)));
            match Tracer::start(&mut command, &recorder, on_failure) {
                Ok((pid, tracer)) => {
                    return Ok(Tree {
                        pid,
                        tracer: Some(tracer),
                        traces: Traces(Some(Ok(recorder))),
                    });
                }
                Err(error) => traces = Traces(Some(Err(Unobserved::System(error.to_string())))),
            }
        }
        Ok(Tree { pid: Pid::from_child(&command.spawn()?), tracer: None, traces })
    }

    pub fn id(&self) -> u32 {
        self.pid.as_raw_pid().unsigned_abs()
    }

    /// Waits for the program, and then ends all that it left behind, in any group or session. Also
    /// says whether there was any such.
    pub fn wait(mut self) -> io::Result<(ExitStatus, bool)> {
        let status = loop {
            match wait(WaitOptions::empty()) {
                Ok(Some((pid, status))) if status.stopped() => {
                    if self.tracer.as_mut().is_some_and(|tracer| !tracer.resume(pid, status)) {
                        super::unix::kill_group(self.id());
                    }
                }
                Ok(Some((pid, status))) if pid == self.pid => break status,
                Ok(_) | Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
        };
        // The children of each process that we end become ours in turn.
        let mut had_orphans = false;
        while let Ok(reaped) = wait(WaitOptions::NOHANG) {
            let kill = |pid: &Pid| {
                rustix::process::kill_process(*pid, rustix::process::Signal::KILL).is_ok()
            };
            if reaped.is_none() {
                if children().into_iter().filter_map(super::unix::pid).filter(kill).count() == 0 {
                    break;
                }
                had_orphans = true;
                let _ = wait(WaitOptions::empty());
            }
        }
        let status = match status.terminating_signal() {
            Some(signal) => ExitStatus::Signal(Signal(signal)),
            None => ExitStatus::Code(status.exit_status().unwrap_or(1)),
        };
        Ok((status, had_orphans))
    }
}

pub fn children() -> Vec<u32> {
    let parent_of = |pid: u32| -> Option<u32> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        // The name before it may hold anything. After that come the state and the parent.
        let rest = &stat[memchr::memrchr(b')', &stat)? + 1..];
        str::from_utf8(rest).ok()?.split_whitespace().nth(1)?.parse().ok()
    };
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(|&pid| parent_of(pid) == Some(std::process::id())).collect()
}

/// To be called before any thread is started.
pub fn enter_overlay(overlay: &Overlay) -> io::Result<()> {
    let is_privileged = sys::unshare_mounts(false).is_ok();
    if !is_privileged {
        let (user, group) = (geteuid().as_raw(), getegid().as_raw());
        sys::unshare_mounts(true)?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    }
    // Our mounts must not reach the rest of the machine, whose own should still reach us.
    rustix::mount::mount_change(
        "/",
        MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC,
    )?;
    let kept = File::open(&overlay.kept)?;
    overlay.layers.iter().try_for_each(|layer| mount(layer, is_privileged))?;
    Ok(rustix::mount::mount_bind(by_descriptor(&kept), &overlay.kept)?)
}

fn mount(layer: &Layer, is_privileged: bool) -> io::Result<()> {
    let open = |path: &OsStr| File::open(path);
    let originals =
        layer.originals.iter().map(|path| open(path)).collect::<io::Result<Vec<_>>>()?;
    let (changes, scratch) = (open(&layer.changes)?, open(&layer.scratch)?);
    // Without `volatile`, the end of each command would wait for the whole disk to be synced.
    let options = CString::new(format!(
        "lowerdir={},upperdir={},workdir={},volatile{}",
        originals.iter().map(by_descriptor).collect::<Vec<_>>().join(":"),
        by_descriptor(&changes),
        by_descriptor(&scratch),
        if is_privileged { "" } else { ",userxattr" },
    ))?;
    Ok(rustix::mount::mount("overlay", &layer.target, "overlay", MountFlags::empty(), &*options)?)
}

/// A name that needs no escaping, and that no mount can hide.
fn by_descriptor(file: &File) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}
