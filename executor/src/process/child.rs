//! Our side of a supervised program.

use super::command_line::{CommandLine, Launcher, NoProgram, Program};
use super::protocol::{Launch, Notice, Request, SUPERVISE, send};
use super::stop::{Cancelled, Deadline, POLL_INTERVAL, Stop};
use super::trace::{Doubt, Trace};
use super::{platform, temp};
use crate::outcome::{Blob, Ending, ExitStatus, IoContext, IoError, Produced, Signal, last_words};
use plan::limits::{FILE_BYTES, STREAM_BYTES};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use tempfile::NamedTempFile;

#[derive(Debug, thiserror::Error)]
pub enum ProcessError {
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    #[error(transparent)]
    Io(#[from] IoError),
    #[error("the command could not be started: {0}")]
    NoProgram(#[from] NoProgram),
}

/// Runs a program to its end. It is also ended if one of `outputs` grows past the limit.
pub fn run(
    program: Program,
    deadline: Deadline,
    outputs: &[PathBuf],
) -> Result<Produced, ProcessError> {
    Ok(run_observed(program, deadline, outputs)?.0)
}

/// The same, with its trace if it is to be observed.
pub fn run_observed(
    program: Program,
    deadline: Deadline,
    outputs: &[PathBuf],
) -> Result<(Produced, Trace), ProcessError> {
    let capture = Capture::new()?;
    let mut child = Child::start(program, Some(capture.stdout.path()), capture.stderr.path())?;
    let limits = capture.limits(outputs);
    let end = loop {
        if let Heard::End(end) = child.listen(deadline, &limits)? {
            break end;
        }
    };
    let trace = child.take_trace();
    drop(child);
    let end = limits.exceeded().map_or(end, End::Other);
    Ok((capture.finish(|stderr| end.ending(stderr), deadline.stop)?, trace))
}

/// Whether this system lets a program be observed.
pub fn can_observe() -> bool {
    let attempt = || {
        let line = CommandLine {
            words: vec![platform::SHELL.into(), "-c".into(), ":".into()],
            folder: temp::root()?,
        };
        let mut program = Launcher::default().program(&line)?;
        program.observe(&line, None)?;
        run_observed(
            program,
            Deadline::after(std::time::Duration::from_secs(60), &Stop::never()),
            &[],
        )
    };
    !attempt().is_ok_and(|(_, trace)| matches!(trace.doubt, Some(Doubt::Unobserved(_))))
}

/// Files for what a command prints. A pipe would stay open for as long as any child of it.
pub struct Capture {
    pub stdout: NamedTempFile,
    pub stderr: NamedTempFile,
}

impl Capture {
    pub fn new() -> Result<Self, IoError> {
        Ok(Capture { stdout: temp::file()?, stderr: temp::file()? })
    }

    pub fn limits<'a>(&'a self, outputs: &'a [PathBuf]) -> Limits<'a> {
        let streams = [&self.stdout, &self.stderr].map(|file| (file.path(), STREAM_BYTES));
        Limits(
            streams
                .into_iter()
                .chain(outputs.iter().map(|path| (path.as_path(), FILE_BYTES)))
                .collect(),
        )
    }

    /// `ending` is given the end of its last words.
    pub fn finish(
        self,
        ending: impl FnOnce(&[u8]) -> Ending,
        stop: &Stop,
    ) -> Result<Produced, ProcessError> {
        // Asked while the streams still take up their room.
        let is_full = temp::is_full();
        let read = |file: NamedTempFile| {
            Blob::of_file(file.into_file()).cannot("read", "what the command printed")
        };
        let (stdout, stderr) = (read(self.stdout)?, read(self.stderr)?);
        let ending = if is_full {
            Ending::OutOfDisk
        } else {
            ending(&last_words(stdout.tail(), stderr.tail(), |tail| tail.is_empty()))
        };
        // A job scheduler signals the program together with us, and it may have exited on that.
        if super::is_interrupted() {
            stop.check()?;
        }
        Ok(Produced::new(ending).with_streams(stdout, stderr))
    }
}

/// Files, and the sizes at which the program that writes them is ended.
#[derive(Default)]
pub struct Limits<'a>(pub Vec<(&'a Path, u64)>);

impl Limits<'_> {
    pub fn exceeded(&self) -> Option<Ending> {
        let is_over =
            |(path, limit): &&(&Path, u64)| path.metadata().is_ok_and(|file| file.len() > *limit);
        self.0.iter().find(is_over).map(|(_, limit)| Ending::Flooded(*limit))
    }
}

pub enum End {
    Exit(ExitStatus),
    Other(Ending),
}

impl End {
    fn ending(self, stderr: &[u8]) -> Ending {
        match self {
            End::Exit(status) => status.ending(stderr),
            End::Other(ending) => ending,
        }
    }
}

pub enum Heard {
    /// Some of a worker's standard output.
    Printed(Vec<u8>),
    Orphans(usize),
    /// See [`Child::take_trace`].
    Trace,
    End(End),
}

enum Message {
    Printed(Vec<u8>),
    Notice(Notice),
}

/// Dropping it ends the program and all that it started.
pub struct Child {
    supervisor: std::process::Child,
    messages: Receiver<Message>,
    /// The program's process group, until the supervisor has ended that.
    group: Option<u32>,
    /// Held back until all that the program printed has been heard.
    end: Option<End>,
    trace: Option<Trace>,
}

impl Child {
    pub fn start(program: Program, stdout: Option<&Path>, stderr: &Path) -> Result<Child, IoError> {
        tracing::debug!(program = %program.path.display(), "starting");
        let mut command = Command::new(platform::own_program().cannot("find", "our own program")?);
        command.arg(SUPERVISE).stdin(Stdio::piped()).stderr(Stdio::piped());
        command.stdout(if stdout.is_some() { Stdio::null() } else { Stdio::piped() });
        program.apply_variables(&mut command);
        // Out of reach of the terminal's signals, which are ours to act on.
        platform::own_group(&mut command);
        let mut supervisor = command.spawn().cannot("start", program.path.display())?;

        let (sender, messages) = sync_channel(64);
        if let Some(printed) = supervisor.stdout.take() {
            pass_on_output(printed, sender.clone());
        }
        pass_on_notices(supervisor.stderr.take().expect("it is piped"), sender);
        let launch = Launch {
            program: program.path.into(),
            arguments: program.arguments,
            folder: program.folder.into(),
            stdout: stdout.map(Into::into),
            stderr: stderr.into(),
            overlay: program.overlay,
            watch: program.watch,
            cleanup: program.cleanup,
        };
        let mut child = Child { supervisor, messages, group: None, end: None, trace: None };
        child.tell(&launch);
        Ok(child)
    }

    pub fn request(&mut self, request: &Request) {
        self.tell(request);
    }

    fn tell(&mut self, message: &impl serde::Serialize) {
        // If it has gone, listening says how.
        let _ = send(self.supervisor.stdin.as_mut().expect("it is open until the drop"), message);
    }

    /// The one that was heard last. Without one, what the program did is not known.
    pub fn take_trace(&mut self) -> Trace {
        self.trace.take().unwrap_or_else(|| {
            Trace::doubtful(Doubt::Unfollowed("it did not end by itself".into()))
        })
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.supervisor.try_wait(), Ok(None))
    }

    pub fn listen(&mut self, deadline: Deadline, limits: &Limits) -> Result<Heard, Cancelled> {
        use std::sync::mpsc::RecvTimeoutError::{Disconnected, Timeout};
        loop {
            let Some(left) = deadline.left()? else {
                return Ok(Heard::End(End::Other(Ending::timed_out(deadline.limit))));
            };
            match self.messages.recv_timeout(left.min(POLL_INTERVAL)) {
                Ok(Message::Printed(bytes)) => return Ok(Heard::Printed(bytes)),
                Ok(Message::Notice(Notice::Orphans(count))) => return Ok(Heard::Orphans(count)),
                Ok(Message::Notice(Notice::Trace(trace))) => {
                    self.trace = Some(trace);
                    return Ok(Heard::Trace);
                }
                Ok(Message::Notice(Notice::Started { pid })) => self.group = Some(pid),
                Ok(Message::Notice(Notice::NotStarted { cause })) => {
                    self.end = Some(End::Other(Ending::NeverStarted(cause)));
                }
                Ok(Message::Notice(Notice::Exited(status))) => {
                    self.group = None;
                    self.end.get_or_insert(End::Exit(status));
                }
                Err(Timeout) if self.is_running() => {
                    if let Some(flood) = limits.exceeded() {
                        return Ok(Heard::End(End::Other(flood)));
                    }
                }
                // The supervisor has ended. Its last notice may be a moment behind that.
                Err(Timeout) if self.end.is_none() => self.end_without_supervisor(),
                Err(Timeout | Disconnected) => {
                    let killed = End::Other(Ending::Killed(Signal::KILL));
                    return Ok(Heard::End(self.end.take().unwrap_or(killed)));
                }
            }
        }
    }

    fn end_without_supervisor(&mut self) {
        self.group.take().into_iter().for_each(platform::kill_group);
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // Waiting closes its input first.
        if !self.supervisor.wait().is_ok_and(|status| status.success()) {
            self.end_without_supervisor();
        }
    }
}

fn pass_on_output(mut output: impl Read + Send + 'static, sender: SyncSender<Message>) {
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = output.read(&mut buffer)
            && sender.send(Message::Printed(buffer[..length].into())).is_ok()
        {}
    });
}

fn pass_on_notices(notices: impl Read + Send + 'static, sender: SyncSender<Message>) {
    std::thread::spawn(move || {
        // The loader may print lines of its own there.
        let lines = BufReader::new(notices).lines().map_while(Result::ok);
        let mut notices = lines.filter_map(|line| serde_json::from_str(&line).ok());
        notices.try_for_each(|notice| sender.send(Message::Notice(notice)))
    });
}
