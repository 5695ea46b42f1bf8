//! Ctrl-C, SIGTERM and a closed terminal.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static IGNORES_CTRL_C: AtomicBool = AtomicBool::new(false);

pub(super) fn without_ctrl_c<T>(work: impl FnOnce() -> T) -> T {
    IGNORES_CTRL_C.store(true, SeqCst);
    let result = work();
    IGNORES_CTRL_C.store(false, SeqCst);
    result
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(SeqCst)
}

/// The first signal asks running work to stop and clean up, and calls `on_first`. One that insists
/// calls `on_second`.
#[cfg(unix)]
pub fn catch_signals(on_first: fn(), on_second: fn()) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use std::time::{Duration, Instant};

    // `nohup` works by having the hangup ignored before we start.
    let hangup = Some(SIGHUP).filter(|_| !super::platform::ignores_hangup());
    let mut signals =
        signal_hook::iterator::Signals::new([SIGINT, SIGTERM].into_iter().chain(hangup))?;
    std::thread::Builder::new().spawn(move || {
        let mut first: Option<Instant> = None;
        for signal in &mut signals {
            match (first, signal) {
                (_, SIGINT) if IGNORES_CTRL_C.load(SeqCst) => {}
                (None, _) => {
                    first = Some(Instant::now());
                    INTERRUPTED.store(true, SeqCst);
                    on_first();
                }
                (Some(_), SIGINT) => on_second(),
                // `timeout` and job schedulers send theirs twice in a row, and a terminal its hangup.
                (Some(first), SIGTERM) if first.elapsed() > Duration::from_secs(1) => on_second(),
                (Some(_), _) => {}
            }
        }
    })?;
    Ok(())
}

#[cfg(not(unix))]
pub fn catch_signals(on_first: fn(), on_second: fn()) -> io::Result<()> {
    let handler = move || match IGNORES_CTRL_C.load(SeqCst) {
        true => {}
        false if INTERRUPTED.swap(true, SeqCst) => on_second(),
        false => on_first(),
    };
    ctrlc::set_handler(handler).map_err(io::Error::other)
}
