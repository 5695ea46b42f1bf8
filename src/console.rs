//! Standard output and error.

use anstyle::AnsiColor;
use anyhow::{Context, Result};
use executor::report::Exit;
use std::io::{self, ErrorKind, Write};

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
    let mut out = stdout();
    unless_closed(out.write_all(text.as_bytes()).and_then(|()| out.flush()))
}

/// Standard output for styled text. It has to be flushed.
pub fn stdout() -> Box<dyn Write> {
    match anstream::AutoStream::choice(&io::stdout()) {
        // Without the buffer, each piece between two colours would be a write of its own.
        anstream::ColorChoice::Never => {
            let buffered: Box<dyn Write> =
                Box::new(io::BufWriter::with_capacity(1 << 16, io::stdout()));
            Box::new(anstream::StripStream::new(buffered))
        }
        _ => Box::new(anstream::stdout()),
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

/// Sends our own events to standard error. Those of libraries could hold a header or a URL's password.
pub fn start_tracing() {
    use tracing_subscriber::layer::SubscriberExt;
    let ours = tracing_subscriber::filter::Targets::new()
        .with_target("qcrbox_suite", tracing::Level::DEBUG);
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr);
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(lines).with(ours))
        .expect("it is set once");
    tracing::debug!(version = env!("CARGO_PKG_VERSION"), os = std::env::consts::OS, "started");
}
