//! The process between us and a program under test.

use super::platform;
use super::protocol::{Launch, Notice, Request, SUPERVISE, send};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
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
    let mut child = start(serde_json::from_str(&line)?)?;
    let pid = child.id();
    notify(&Notice::Started { pid });
    let input = child.stdin.take().map(forward);
    std::thread::spawn(move || {
        serve(pid, input);
        platform::kill_group(pid);
    });
    let status = platform::wait_for_tree(child)?;
    notify(&Notice::Exited(status));
    Ok(())
}

fn start(launch: Launch) -> io::Result<Child> {
    if let Some(overlay) = &launch.overlay {
        platform::enter_overlay(overlay)?;
    }
    platform::adopt_orphans()?;
    let append = |path: &OsStr| File::options().append(true).open(path);
    let mut command = Command::new(&launch.program);
    command.args(&launch.arguments).current_dir(&launch.folder).stderr(append(&launch.stderr)?);
    match &launch.stdout {
        Some(path) => command.stdin(Stdio::null()).stdout(append(path)?),
        None => command.stdin(Stdio::piped()),
    };
    platform::own_group(&mut command);
    let named =
        |error: io::Error| io::Error::other(format!("{}: {error}", launch.program.display()));
    command.spawn().map_err(named)
}

/// Returns at the end of our input, which also comes when the runner is killed.
fn serve(pid: u32, input: Option<Sender<String>>) {
    for line in io::stdin().lines().map_while(Result::ok) {
        match serde_json::from_str(&line) {
            // If the program has gone, its exit is reported.
            Ok(Request::Input(text)) => drop(input.as_ref().map(|input| input.send(text))),
            Ok(Request::CountOrphans) => {
                let orphans = platform::children().into_iter().filter(|child| *child != pid);
                notify(&Notice::Orphans(orphans.count()));
            }
            Err(_) => return,
        }
    }
}

/// On a thread of its own, so that a program which does not read can still be ended.
fn forward(mut stdin: ChildStdin) -> Sender<String> {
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
