//! The process between us and a program under test.

use super::platform::{self, Traces, Tree};
use super::protocol::{Launch, Notice, Request, SUPERVISE, send};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, PipeWriter, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{Sender, channel};

/// To be called first in `main`. It does not return if this process was started as a supervisor.
pub fn supervise_if_asked() {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == SUPERVISE) {
        if let Err(error) = supervise() {
            notify(&Notice::NotStarted { cause: error.to_string() });
        }
        std::process::exit(0);
    }
}

fn supervise() -> io::Result<()> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let launch: Launch = serde_json::from_str(&line)?;
    let cleanup = cleanup(&launch);
    let (tree, input) = start(launch)?;
    let (pid, traces) = (tree.id(), tree.traces.clone());
    notify(&Notice::Started { pid });
    let (input, on_request) = (input.map(forward), traces.clone());
    std::thread::spawn(move || {
        serve(pid, input, &on_request);
        platform::kill_group(pid);
    });
    let (status, had_orphans) = tree.wait()?;
    notify(&Notice::Trace(traces.take(false, had_orphans)));
    let is_heard = send(&mut io::stderr().lock(), &Notice::Exited(status)).is_ok();
    match cleanup {
        Some(mut cleanup) if !is_heard => cleanup.output().map(drop),
        Some(_) | None => Ok(()),
    }
}

fn cleanup(launch: &Launch) -> Option<Command> {
    let mut command = Command::new(&launch.program);
    command.args(launch.cleanup.as_ref()?).current_dir(&launch.folder);
    Some(command)
}

/// With the standard input of a worker.
fn start(launch: Launch) -> io::Result<(Tree, Option<PipeWriter>)> {
    if let Some(overlay) = &launch.overlay {
        platform::enter_overlay(overlay)?;
    }
    platform::adopt_orphans()?;
    let append = |path: &OsStr| File::options().append(true).open(path);
    let mut command = Command::new(&launch.program);
    command.args(&launch.arguments).current_dir(&launch.folder).stderr(append(&launch.stderr)?);
    let mut input = None;
    match &launch.stdout {
        Some(path) => command.stdin(Stdio::null()).stdout(append(path)?),
        None => {
            let (reader, writer) = io::pipe()?;
            input = Some(writer);
            command.stdin(reader)
        }
    };
    platform::own_group(&mut command);
    let named = |error: io::Error| format!("{}: {error}", launch.program.display());
    // By then, its standard error is the program's.
    let mut notices = platform::copy_of_stderr()?;
    let on_failure = |error| _ = send(&mut notices, &Notice::NotStarted { cause: named(error) });
    let tree = Tree::start(command, launch.watch, on_failure)
        .map_err(|error| io::Error::other(named(error)))?;
    Ok((tree, input))
}

/// Returns at the end of our input, which also comes when the runner is killed.
fn serve(pid: u32, input: Option<Sender<String>>, traces: &Traces) {
    for line in io::stdin().lines().map_while(Result::ok) {
        match serde_json::from_str(&line) {
            // If the program has gone, its exit is reported.
            Ok(Request::Input(text)) => drop(input.as_ref().map(|input| input.send(text))),
            Ok(Request::CountOrphans) => {
                let orphans = platform::children().into_iter().filter(|child| *child != pid);
                notify(&Notice::Orphans(orphans.count()));
            }
            Ok(Request::TakeTrace { is_lasting }) => {
                notify(&Notice::Trace(traces.take(is_lasting, false)))
            }
            Err(_) => return,
        }
    }
}

/// On a thread of its own, so that a program which does not read can still be ended.
fn forward(mut stdin: PipeWriter) -> Sender<String> {
    let (sender, receiver) = channel::<String>();
    std::thread::spawn(move || {
        receiver.iter().try_for_each(|text| stdin.write_all(text.as_bytes()))
    });
    sender
}

fn notify(notice: &Notice) {
    // If nobody listens, our input ends too.
    let _ = send(&mut io::stderr().lock(), notice);
}
