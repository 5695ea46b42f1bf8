//! An I/O error together with what was being done to what.

use std::fmt::Display;
use std::io;

#[derive(Debug, thiserror::Error)]
#[error("cannot {verb} {subject}: {cause}")]
pub struct IoError {
    pub verb: &'static str,
    pub subject: String,
    pub cause: io::Error,
}

pub trait IoContext<T> {
    /// Completes "cannot ...", as in `cannot("read", path.display())`.
    fn cannot(self, verb: &'static str, subject: impl Display) -> Result<T, IoError>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn cannot(self, verb: &'static str, subject: impl Display) -> Result<T, IoError> {
        self.map_err(|cause| IoError { verb, subject: subject.to_string(), cause })
    }
}
