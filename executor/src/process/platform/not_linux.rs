//! Systems on which a program's tree is no more than its process group.

use crate::outcome::ExitStatus;
use crate::process::protocol::Overlay;
use crate::process::trace::{Doubt, Trace, Unobserved, Watch};
use std::io;
use std::path::PathBuf;
use std::process::{Child, Command};

pub fn own_program() -> io::Result<PathBuf> {
    std::env::current_exe()
}

pub fn adopt_orphans() -> io::Result<()> {
    Ok(())
}

pub struct Tree {
    child: Child,
    pub traces: Traces,
}

#[derive(Clone)]
pub struct Traces;

impl Traces {
    pub fn take(&self, _is_lasting: bool, _has_orphans: bool) -> Trace {
        Trace::doubtful(Doubt::Unobserved(Unobserved::System("it is not Linux".into())))
    }
}

impl Tree {
    pub fn start(
        mut command: Command,
        _: Option<Watch>,
        _on_failure: impl FnOnce(io::Error),
    ) -> io::Result<Tree> {
        Ok(Tree { child: command.spawn()?, traces: Traces })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn wait(self) -> io::Result<(ExitStatus, bool)> {
        Ok((wait_for_group(self.child)?, false))
    }
}

fn wait_for_group(mut child: Child) -> io::Result<ExitStatus> {
    let status = child.wait()?;
    super::kill_group(child.id());
    Ok(super::exit_status(status))
}

pub fn children() -> Vec<u32> {
    Vec::new()
}

pub fn enter_overlay(_: &Overlay) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
