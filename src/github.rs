//! The summary of a job in GitHub Actions.

use crate::console;
use plan::finding::github::{Annotation, summary};
use std::io::Write;

pub fn is_running_us() -> bool {
    std::env::var("GITHUB_ACTIONS").is_ok_and(|value| value == "true")
}

/// It is an extra, so a failure to write it changes no exit code.
pub fn add_to_summary(headline: &str, annotations: &[Annotation]) {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") else { return };
    let file = std::fs::File::options().append(true).create(true).open(path);
    if let Err(error) =
        file.and_then(|mut file| file.write_all(summary(headline, annotations).as_bytes()))
    {
        console::remark(&format!("warning: cannot write the job's summary: {error}"));
    }
}
