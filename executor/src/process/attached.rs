//! A program that has the terminal, for debugging. It is neither supervised nor observed.

use super::command_line::Program;
use super::{platform, signals};
use crate::outcome::{ExitStatus, IoContext, IoError};
use std::process::Command;

pub fn run_attached(program: Program) -> Result<ExitStatus, IoError> {
    let mut command = Command::new(&program.path);
    program.apply_variables(&mut command);
    command.args(&program.arguments).current_dir(&program.folder);
    // Ctrl-C is then meant for a debugger.
    let status = signals::without_ctrl_c(|| command.status());
    Ok(platform::exit_status(status.cannot("start", program.path.display())?))
}
