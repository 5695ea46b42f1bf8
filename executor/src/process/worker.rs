//! Long-lived programs that answer one JSON line with another: SBML workers and the Python bridge.

use super::{Process, drain, ending};
use crate::outcome::{Trouble, with_tail};
use crate::stop::{Deadline, GLANCE};
use plan::Digest;
use serde::Deserialize;
use serde_json::Value;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::sync::{Mutex, MutexGuard, PoisonError};

const MAX_LINE_BYTES: u64 = 1 << 20;

#[derive(Deserialize)]
pub struct Reply {
    id: u64,
    pub ok: bool,
    pub error: Option<String>,
    #[serde(default)]
    pub result: Value,
    /// What else the worker printed meanwhile, on standard output and error.
    #[serde(skip)]
    pub streams: [Vec<u8>; 2],
}

/// Idle workers. A request takes one or starts one, so there are never more than running jobs.
#[derive(Default)]
pub struct Workers(Mutex<Vec<Worker>>);

impl Workers {
    /// A worker that crashes, hangs or is cancelled is killed. So is one that was started under
    /// another `revision` of the fingerprint.
    pub fn with<T>(
        &self,
        revision: Option<Digest>,
        start: impl FnOnce() -> Result<Command, Trouble>,
        work: impl FnOnce(&mut Worker) -> Result<T, Trouble>,
    ) -> Result<T, Trouble> {
        let mut worker = loop {
            let Some(mut idle) = self.idle().pop() else {
                break Worker::start(start()?, revision)?;
            };
            if idle.revision == revision && idle.process.0.try_wait()?.is_none() {
                break idle;
            }
        };
        let result = work(&mut worker);
        if !worker.is_awaited {
            self.idle().push(worker);
        }
        result
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn close(&self) {
        self.idle().clear();
    }
}

pub struct Worker {
    process: Process,
    stdin: ChildStdin,
    lines: Receiver<Vec<u8>>,
    stderr: File,
    revision: Option<Digest>,
    requests: u64,
    /// It owes a reply, so it cannot take another request.
    is_awaited: bool,
}

impl Worker {
    fn start(mut command: Command, revision: Option<Digest>) -> Result<Self, Trouble> {
        let stderr = tempfile::tempfile()?;
        let mut process = Process::spawn(
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr.try_clone()?),
        )?;
        let (stdin, stdout) =
            process.0.stdin.take().zip(process.0.stdout.take()).expect("both are piped");
        let (sender, lines) = sync_channel(64);
        std::thread::spawn(move || {
            let mut reader = BufReader::new(stdout);
            loop {
                let mut line = Vec::new();
                let read = reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
                if !matches!(read, Ok(1..)) || sender.send(line).is_err() {
                    return;
                }
            }
        });
        Ok(Worker { process, stdin, lines, stderr, revision, requests: 0, is_awaited: false })
    }

    pub fn ask(&mut self, mut request: Value, deadline: Deadline) -> Result<Reply, Trouble> {
        self.requests += 1;
        self.is_awaited = true;
        request["id"] = self.requests.into();
        // If it has gone, waiting for its reply says how.
        let _ = self.stdin.write_all(format!("{request}\n").as_bytes());
        let mut stdout = Vec::new();
        let mut exit = None;
        loop {
            match self.lines.recv_timeout(deadline.left()?.min(GLANCE)) {
                Ok(line) => match serde_json::from_slice::<Reply>(&line) {
                    Ok(reply) if reply.id == self.requests => {
                        self.is_awaited = false;
                        return Ok(Reply { streams: [stdout, drain(&mut self.stderr)?], ..reply });
                    }
                    // Simulators print what they like.
                    _ if stdout.len() < MAX_LINE_BYTES as usize => stdout.extend(line),
                    _ => {}
                },
                // Its last line may still be on its way, so an exit counts only a glance later.
                Err(RecvTimeoutError::Timeout) if exit.is_none() => {
                    exit = self.process.0.try_wait()?
                }
                Err(_) => {
                    let status = exit.map_or_else(|| self.process.wait(deadline), Ok)?;
                    let message = format!("the worker {} without answering", ending(status));
                    return Err(Trouble::Error(with_tail(
                        message,
                        &[stdout, drain(&mut self.stderr)?].concat(),
                    )));
                }
            }
        }
    }
}
