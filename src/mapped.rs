//! A file that is read in place, since copying a large one takes as long as parsing it.

use crate::console;
use anyhow::{Result, anyhow, ensure};
use plan::limits::STORED_BYTES;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const CHANGED: &str = "the file was changed while it was being read; try again";

/// Gives `read` the content of a file or a pipe. If another program rewrites the file meanwhile,
/// that is an error, whatever `read` makes of it.
pub fn with_content<T>(path: &Path, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let unreadable = |error: io::Error| anyhow!("cannot read {}: {error}", path.display());
    let file = File::open(path).map_err(unreadable)?;
    if !file.metadata().map_err(unreadable)?.is_file() {
        let mut piped = Vec::new();
        file.take(STORED_BYTES + 1).read_to_end(&mut piped).map_err(unreadable)?;
        ensure!(
            piped.len() as u64 <= STORED_BYTES,
            unreadable(plan::disk::too_large(STORED_BYTES))
        );
        return read(&piped);
    }
    let state = |file: &File| file.metadata().ok().map(|now| (now.len(), now.modified().ok()));
    let (before, watched, usual_hook) = (state(&file), file.try_clone()?, std::panic::take_hook());
    std::panic::set_hook(Box::new(move |panic| {
        if state(&watched) != before {
            std::process::exit(console::complain(&anyhow!(CHANGED)) as i32);
        }
        usual_hook(panic);
    }));
    exit_on_truncation()?;
    // SAFETY: it is only read, and every way in which a change can show ends in an error.
    let result = read(&unsafe { memmap2::Mmap::map(&file) }.map_err(unreadable)?);
    ensure!(state(&file) == before, CHANGED);
    result
}

/// Reading past the new end of a mapped file raises SIGBUS. Windows refuses to shorten one.
fn exit_on_truncation() -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::io::Write;
        let stderr = File::from(std::os::fd::AsFd::as_fd(&io::stderr()).try_clone_to_owned()?);
        let line = format!("error: {CHANGED}\n");
        let exit = move || {
            let _ = (&stderr).write(line.as_bytes());
            signal_hook::low_level::exit(executor::report::Exit::BadInput as i32);
        };
        // SAFETY: the handler makes two system calls, and takes no lock.
        unsafe { signal_hook::low_level::register(signal_hook::consts::SIGBUS, exit) }?;
    }
    Ok(())
}
