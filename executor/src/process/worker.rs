//! Long-lived programs that answer one JSON line with another: SBML workers and the Python bridge.

pub use super::child::{Capture, Limits};

use super::child::{Child, End, Heard, ProcessError};
use super::command_line::Program;
use super::protocol::Request;
use super::stop::{Cancelled, Deadline, Stop};
use super::temp;
use super::trace::Trace;
use crate::outcome::{Blob, Ending, IoContext, IoError, Meaning};
use plan::limits::STREAM_BYTES;
use serde::Deserialize;
use serde_json::Value;
use std::io::Seek;
use std::sync::Arc;
use tempfile::NamedTempFile;

/// How much of a worker's other output is kept, and so how long a reply can be.
const KEPT_BYTES: usize = 1 << 20;

/// For what a supervisor answers by itself.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(60);

#[derive(Debug, Deserialize)]
pub struct Reply {
    id: u64,
    pub ok: bool,
    pub error: Option<String>,
    #[serde(default)]
    pub result: Value,
}

/// What came of one request.
pub struct Answer {
    /// The error says how the worker ended instead.
    pub reply: Result<Reply, Ending>,
    /// What else it printed meanwhile.
    pub stdout: Blob,
    pub stderr: Blob,
}

pub struct Worker {
    child: Child,
    stderr: NamedTempFile,
    requests: u64,
    /// It owes a reply, so it cannot take another request.
    is_awaited: bool,
    /// What all its later work depends on. `None` if it is not observed.
    lasting: Option<Vec<Arc<Trace>>>,
}

impl Worker {
    pub fn start(program: Program) -> Result<Self, IoError> {
        let stderr = temp::file()?;
        let lasting = program.watch.as_ref().map(|_| Vec::new());
        let child = Child::start(program, None, stderr.path())?;
        Ok(Worker { child, stderr, requests: 0, is_awaited: false, lasting })
    }

    /// Not after it has crashed, hung or been cancelled.
    pub fn is_usable(&mut self) -> bool {
        !self.is_awaited && self.child.is_running()
    }

    pub fn ask(
        &mut self,
        mut request: Value,
        deadline: Deadline,
        limits: &Limits,
    ) -> Result<Answer, ProcessError> {
        self.requests += 1;
        self.is_awaited = true;
        request["id"] = self.requests.into();
        self.child.request(&Request::Input(format!("{request}\n")));
        let limits = Limits([&limits.0[..], &[(self.stderr.path(), STREAM_BYTES)]].concat());
        let mut printed = Printed::default();
        let reply = loop {
            match self.child.listen(deadline, &limits)? {
                Heard::Printed(bytes) => match printed.add(&bytes, self.requests) {
                    Some(reply) => break Ok(reply),
                    None if printed.total > STREAM_BYTES => {
                        break Err(Ending::Flooded(STREAM_BYTES));
                    }
                    None => {}
                },
                Heard::Orphans(_) | Heard::Trace => {}
                Heard::End(End::Other(ending)) => break Err(ending),
                Heard::End(End::Exit(status)) => {
                    break Err(match status.ending(b"") {
                        crash if crash.meaning() == Meaning::Crash => crash,
                        _ => Ending::Unfinished(format!("the worker {status} without answering")),
                    });
                }
            }
        };
        let reply = limits.exceeded().map_or(reply, Err);
        self.is_awaited = reply.is_err();
        Ok(Answer { reply, stdout: printed.kept.into(), stderr: self.drain_stderr()? })
    }

    pub fn is_observed(&self) -> bool {
        self.lasting.is_some()
    }

    /// All that its work so far depends on. What it did since the last call counts for its later
    /// work too if that `is_lasting`, and not if it was done in a child that has ended.
    pub fn traces(&mut self, is_lasting: bool, stop: &Stop) -> Result<Vec<Arc<Trace>>, Cancelled> {
        let Some(lasting) = &mut self.lasting else { return Ok(Vec::new()) };
        self.child.request(&Request::TakeTrace { is_lasting });
        let deadline = Deadline::after(PATIENCE, stop);
        while self.child.is_running()
            && !matches!(
                self.child.listen(deadline, &Limits::default())?,
                Heard::Trace | Heard::End(_)
            )
        {}
        let latest = Some(Arc::new(self.child.take_trace()))
            .filter(|trace| !trace.seen.is_empty() || trace.doubt.is_some());
        let all = lasting.iter().cloned().chain(latest.clone()).collect();
        lasting.extend(latest.filter(|_| is_lasting));
        Ok(all)
    }

    /// Whether a process that it started has outlived its parent.
    pub fn has_orphans(&mut self, stop: &Stop) -> Result<bool, Cancelled> {
        let deadline = Deadline::after(PATIENCE, stop);
        self.child.request(&Request::CountOrphans);
        loop {
            match self.child.listen(deadline, &Limits::default())? {
                Heard::Orphans(count) => return Ok(count > 0),
                Heard::End(_) => return Ok(true),
                Heard::Printed(_) | Heard::Trace => {}
            }
        }
    }

    /// The worker appends, so it goes on at the start of the emptied file.
    fn drain_stderr(&mut self) -> Result<Blob, IoError> {
        let file = self.stderr.as_file_mut();
        let mut drain = || {
            let length = file.metadata()?.len().min(STREAM_BYTES);
            if length == 0 {
                return Ok(Vec::new().into());
            }
            file.rewind()?;
            let blob = Blob::receive(std::io::Read::take(&*file, length))?;
            file.set_len(0).map(|()| blob)
        };
        drain().cannot("read", "what the worker printed")
    }
}

/// A worker's standard output. Simulators print what they like around their replies, with or
/// without line ends.
#[derive(Default)]
struct Printed {
    kept: Vec<u8>,
    total: u64,
}

impl Printed {
    /// Takes the reply with this id out, once it is whole.
    fn add(&mut self, bytes: &[u8], id: u64) -> Option<Reply> {
        self.total += bytes.len() as u64;
        if self.kept.len() > 2 * KEPT_BYTES {
            self.kept.drain(..self.kept.len() - KEPT_BYTES);
        }
        let old_length = self.kept.len();
        self.kept.extend_from_slice(bytes);
        memchr::memchr(b'}', bytes)?;
        let line_start = memchr::memrchr(b'\n', &self.kept[..old_length]).map_or(0, |end| end + 1);
        let starts = memchr::memchr_iter(b'{', &self.kept[line_start..]).map(|at| line_start + at);
        let (reply, place) = starts.into_iter().find_map(|start| {
            let mut values =
                serde_json::Deserializer::from_slice(&self.kept[start..]).into_iter::<Reply>();
            let reply = values.next()?.ok().filter(|reply| reply.id == id)?;
            Some((reply, start..start + values.byte_offset()))
        })?;
        self.kept.drain(place);
        if self.kept.trim_ascii().is_empty() {
            self.kept.clear();
        }
        Some(reply)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_found_however_the_output_is_cut_and_whatever_surrounds_it() {
        let output =
            br#"{"id": 1, "ok": true} {"id": 2} 50% {done{"id": 2, "ok": false, "error": "a } b"}"#;
        for size in 1..output.len() {
            let mut printed = Printed::default();
            let replies: Vec<_> =
                output.chunks(size).filter_map(|chunk| printed.add(chunk, 2)).collect();
            assert!(
                matches!(&replies[..], [Reply { ok: false, error: Some(error), .. }] if error == "a } b")
            );
            assert!(printed.kept.ends_with(b"50% {done"));
        }
    }
}
