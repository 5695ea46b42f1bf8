//! One container, and our side of `agent.py` in it. Files travel over its streams and not through
//! mounts, so that a remote engine works too.

use super::engine::{Engine, Image};
use crate::backend::RunError;
use crate::backend::command::{BRIDGE_SOURCE, Bridge, BridgeError, Call, Needs, Site, ending_of};
use crate::outcome::{
    Blob, Ending, ExitStatus, IoContext, IoError, Produced, last_words, with_tail,
};
use crate::process::worker::{Answer, Limits, Reply, Worker};
use crate::process::{Deadline, ProcessError, Stop};
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use plan::limits::{FILE_BYTES, STREAM_BYTES};
use serde_json::{Value as Json, json};
use std::hash::{BuildHasher, RandomState};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

const SOURCE: &str = include_str!("agent.py");
const SERVICES_SOURCE: &str = include_str!("services.py");
const STREAMS: [&str; 2] = ["/tmp/qcrbox-suite/stdout", "/tmp/qcrbox-suite/stderr"];
/// As text, this much still fits into one reply.
const PIECE_BYTES: u64 = 512 << 10;
/// For all but the command itself. It covers the start of the container and of its services.
const PATIENCE: Duration = Duration::from_secs(300);
/// The agent ends a command at its timeout, which saves what it printed. This is for the agent.
const GRACE: Duration = Duration::from_secs(10);

pub struct Container {
    /// Dropped first, which ends the container's input and so the container.
    bridge: Bridge,
    handle: Handle,
    /// What starts another bridge in it, once its spec is known.
    bridge_command: Vec<String>,
}

/// Dropping it removes the container.
struct Handle {
    engine: Engine,
    name: String,
}

#[derive(Debug, thiserror::Error)]
pub enum AgentError {
    #[error(transparent)]
    Process(#[from] ProcessError),
    #[error(transparent)]
    Io(#[from] IoError),
    /// With what it said.
    #[error("{0}")]
    Refused(String),
}

impl AgentError {
    pub fn into_run_error(self) -> RunError {
        match self {
            AgentError::Process(error) => error.into(),
            AgentError::Io(_) | AgentError::Refused(_) => RunError::other(self),
        }
    }
}

impl From<AgentError> for BridgeError {
    fn from(error: AgentError) -> Self {
        BridgeError::Run(error.into_run_error())
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.engine.remove(&self.name);
    }
}

impl Container {
    pub fn start(
        engine: &Engine,
        image: &Image,
        has_network: bool,
    ) -> Result<Container, AgentError> {
        let name = format!("qcrbox-suite-{:016x}", RandomState::new().hash_one(std::process::id()));
        let (home, work) =
            (plan::disk::portable(&image.home), plan::disk::portable(&image.work_folder()));
        let worker = Worker::start(engine.run(
            &name,
            image,
            has_network,
            &["-c", SOURCE, BRIDGE_SOURCE, SERVICES_SOURCE, &home, &work],
        )?)?;
        tracing::debug!(name, image = image.id, "starting a container");
        Ok(Container {
            bridge: Bridge::new(worker),
            handle: Handle { engine: engine.clone(), name },
            bridge_command: vec![image.python(), "-c".into(), BRIDGE_SOURCE.into()],
        })
    }

    pub fn specs(&mut self, stop: &Stop) -> Result<Vec<PathBuf>, AgentError> {
        Ok(serde_json::from_value(self.ask(json!({"op": "specs"}), stop)?).unwrap_or_default())
    }

    pub fn start_services(&mut self, spec: &Path, stop: &Stop) -> Result<(), AgentError> {
        self.bridge_command.extend([spec, plan::disk::folder_of(spec)].map(plan::disk::portable));
        self.ask(json!({"op": "start", "spec": plan::disk::portable(spec)}), stop).map(drop)
    }

    pub fn copy_out(&self, folder: &Path, to: &Path) -> Result<(), AgentError> {
        let to = std::fs::create_dir_all(to)
            .and_then(|()| std::path::absolute(to))
            .cannot("write to", to.display())?;
        let copied = self.handle.engine.copy_out(
            &self.handle.name,
            &plan::disk::portable(folder),
            &to.to_string_lossy(),
        )?;
        let refusal = || {
            AgentError::Refused(format!(
                "its folder cannot be copied out: {}",
                copied.outcome.ending
            ))
        };
        copied.outcome.succeeded().then_some(()).ok_or_else(refusal)
    }

    /// Empties the work folder. Returns whether another case can have the container.
    pub fn reset(&mut self, stop: &Stop) -> bool {
        self.bridge.worker.is_usable()
            && self.ask(json!({"op": "reset"}), stop).is_ok_and(|is_clean| is_clean == true)
    }

    pub fn put(
        &mut self,
        path: &Path,
        mut content: impl Read,
        is_executable: bool,
        stop: &Stop,
    ) -> Result<(), AgentError> {
        let (path, mut is_first) = (plan::disk::portable(path), true);
        loop {
            let mut piece = Vec::new();
            content.by_ref().take(PIECE_BYTES).read_to_end(&mut piece).cannot("read", &path)?;
            let data = BASE64_STANDARD.encode(&piece);
            self.ask(json!({"op": "put", "path": path, "data": data, "first": is_first, "executable": is_executable}), stop)?;
            if (piece.len() as u64) < PIECE_BYTES {
                return Ok(());
            }
            is_first = false;
        }
    }

    pub fn make_folder(&mut self, path: &Path, stop: &Stop) -> Result<(), AgentError> {
        self.ask(json!({"op": "make_folder", "path": plan::disk::portable(path)}), stop).map(drop)
    }

    /// For after the files of a checkout, with these relative paths, have been put in.
    pub fn match_checkout<'p>(
        &mut self,
        paths: impl Iterator<Item = &'p str>,
        stop: &Stop,
    ) -> Result<(), AgentError> {
        self.ask(json!({"op": "match_checkout", "paths": Vec::from_iter(paths)}), stop).map(drop)
    }

    /// `None` if there is no such file.
    pub fn get(&mut self, path: &Path, stop: &Stop) -> Result<Option<Blob>, AgentError> {
        let path = plan::disk::portable(path);
        let (mut whole, mut offset) = (tempfile::spooled_tempfile(PIECE_BYTES as usize), 0);
        while offset <= FILE_BYTES {
            let answer = self.ask(
                json!({"op": "get", "path": path, "offset": offset, "length": PIECE_BYTES}),
                stop,
            )?;
            let Some(data) = answer.as_str() else { return Ok(None) };
            let piece = decoded(data, &path)?;
            whole.write_all(&piece).cannot("keep", &path)?;
            offset += piece.len() as u64;
            if (piece.len() as u64) < PIECE_BYTES {
                break;
            }
        }
        Ok(Some(whole.rewind().and_then(|()| Blob::receive(whole)).cannot("receive", &path)?))
    }

    fn ask(&mut self, request: Json, stop: &Stop) -> Result<Json, AgentError> {
        let Answer { reply, stderr, .. } =
            self.bridge.worker.ask(request, Deadline::after(PATIENCE, stop), &Limits::default())?;
        match reply {
            Ok(Reply { ok: true, result, .. }) => Ok(result),
            Ok(Reply { error, .. }) => Err(AgentError::Refused(error.unwrap_or_default())),
            Err(ending) => Err(AgentError::Refused(with_tail(
                format!("the container has ended ({ending})"),
                &stderr.tail(),
            ))),
        }
    }
}

fn decoded(data: &str, path: &str) -> Result<Vec<u8>, IoError> {
    BASE64_STANDARD.decode(data).map_err(std::io::Error::other).cannot("receive", path)
}

pub struct ContainerSite<'a> {
    container: &'a mut Container,
    stop: &'a Stop,
    /// The files that came with the end of the command, by their paths. Null is one that is absent.
    delivered: Json,
}

impl<'a> ContainerSite<'a> {
    pub fn new(container: &'a mut Container, stop: &'a Stop) -> Self {
        ContainerSite { container, stop, delivered: Json::Null }
    }

    /// Also gives standard output and error.
    fn run(
        &mut self,
        mut request: Json,
        call: &Call,
        deadline: Deadline,
    ) -> Result<(Reply, [Blob; 2]), BridgeError> {
        let outputs = call
            .declared_outputs()
            .into_iter()
            .map(|path| (plan::disk::portable(&path), FILE_BYTES));
        let limits: Vec<_> = STREAMS
            .map(|path| (path.to_owned(), STREAM_BYTES))
            .into_iter()
            .chain(outputs)
            .collect();
        request["folder"] = plan::disk::portable(&call.folder).into();
        (request["streams"], request["limits"]) = (json!(STREAMS), json!(limits));
        request["seconds"] =
            deadline.limit.saturating_sub(deadline.started.elapsed()).as_secs_f64().into();
        let with_grace = Deadline { limit: deadline.limit + GRACE, ..deadline };
        let mut reply = self
            .container
            .bridge
            .worker
            .ask(request, with_grace, &Limits::default())?
            .reply
            .map_err(|ending| match ending {
                Ending::TimedOut { .. } => Ending::timed_out(deadline.limit),
                _ => Ending::Unfinished(
                    "its container ended while the command ran, perhaps for want of memory".into(),
                ),
            })?;
        self.delivered = reply.result["files"].take();
        reply.result = reply.result["of_command"].take();
        let mut stream = |path| {
            Ok::<_, BridgeError>(self.read(Path::new(path))?.unwrap_or_else(|| Vec::new().into()))
        };
        Ok((reply, [stream(STREAMS[0])?, stream(STREAMS[1])?]))
    }
}

impl Site for ContainerSite<'_> {
    fn load(&mut self, call: &Call, needs: Needs) -> Result<bool, BridgeError> {
        self.container.bridge.load(call.command, needs, self.stop)
    }

    fn bridge(&mut self) -> Option<&mut Bridge> {
        Some(&mut self.container.bridge)
    }

    fn run_program(
        &mut self,
        words: Vec<String>,
        call: &Call,
        deadline: Deadline,
    ) -> Result<Produced, BridgeError> {
        let (reply, [stdout, stderr]) =
            self.run(json!({"op": "program", "words": words}), call, deadline)?;
        let ending = match reply.result["fault"]["exited"].as_i64() {
            Some(returncode) => ExitStatus::from_python(returncode as i32).ending(&last_words(
                stdout.tail(),
                stderr.tail(),
                |tail| tail.is_empty(),
            )),
            // It never got as far as the program.
            None => match ending_of(&reply, deadline) {
                Ending::Failed(cause) => Ending::NeverStarted(cause.unwrap_or_default()),
                other => other,
            },
        };
        Ok(Produced::new(ending).with_streams(stdout, stderr))
    }

    fn run_function(
        &mut self,
        request: Json,
        call: &Call,
        deadline: Deadline,
    ) -> Result<(Produced, Json), BridgeError> {
        let (reply, [stdout, stderr]) = self.run(request, call, deadline)?;
        Ok((Produced::new(ending_of(&reply, deadline)).with_streams(stdout, stderr), reply.result))
    }

    fn run_attached(&mut self, words: Vec<String>, call: &Call) -> Result<ExitStatus, BridgeError> {
        let Handle { engine, name } = &self.container.handle;
        Ok(crate::process::run_attached(engine.exec(
            name,
            &plan::disk::portable(&call.folder),
            &words,
        )?)?)
    }

    fn bridge_command(&self) -> Result<Vec<String>, BridgeError> {
        Ok(self.container.bridge_command.clone())
    }

    fn read(&mut self, path: &Path) -> Result<Option<Blob>, BridgeError> {
        let name = plan::disk::portable(path);
        Ok(match self.delivered.get(&name).map(Json::as_str) {
            Some(data) => data.map(|data| decoded(data, &name)).transpose()?.map(Blob::from),
            None => self.container.get(path, self.stop)?,
        })
    }
}
