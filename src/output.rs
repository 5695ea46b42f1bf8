//! Standard output and error.

use anstyle::AnsiColor;
use anyhow::{Context, Result};
use executor::report::Exit;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

/// A reader that has seen enough, such as `head`, is not an error.
pub fn unless_closed(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        _ => Ok(()),
    }
}

/// Text for programs, written as it is.
pub fn data(text: &str) -> Result<()> {
    unless_closed(io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()))
}

/// Text for people, which loses its colours outside a terminal.
pub fn styled(text: &str) -> Result<()> {
    match anstream::AutoStream::choice(&io::stdout()) {
        anstream::ColorChoice::Never => data(&anstream::adapter::strip_str(text).to_string()),
        _ => unless_closed(anstream::stdout().write_all(text.as_bytes())),
    }
}

/// One line on standard error. If that is closed, there is nowhere left to say so.
pub fn remark(line: &str) {
    let _ = writeln!(anstream::stderr(), "{line}");
}

pub fn complain(error: &anyhow::Error) -> Exit {
    let red = AnsiColor::Red.on_default().bold();
    remark(&format!(
        "{red}error:{red:#} {}",
        plan::text::printable_lines(&format!("{error:#}")).replace('\n', "\n  | ")
    ));
    Exit::BadInput
}

/// Writes in place, since the path may be a device such as `/dev/stdout`.
pub fn write_file(path: &Path, content: &[u8]) -> Result<()> {
    let written = std::fs::create_dir_all(plan::disk::folder_of(path))
        .and_then(|()| std::fs::write(path, content));
    written.with_context(|| format!("cannot write {}", path.display()))
}
