//! The JSON report, and how to tell any of our reports from a user's file.

use super::Report;
use std::io::Read;
use std::path::Path;

pub fn json(report: &Report) -> String {
    serde_json::to_string(report).expect("it is plain data") + "\n"
}

/// Whether a file starts as our JSON, JUnit or HTML does.
pub fn is_report(path: &Path) -> bool {
    let mut head = Vec::new();
    let is_read = path.symlink_metadata().is_ok_and(|file| file.is_file())
        && std::fs::File::open(path).and_then(|file| file.take(200).read_to_end(&mut head)).is_ok();
    let marks = [
        ",\"summary\":{\"passed\":",
        "<testsuites name=\"qcrbox-suite\"",
        "<meta name=\"generator\" content=\"qcrbox-suite\">",
    ];
    is_read && marks.iter().any(|mark| memchr::memmem::find(&head, mark.as_bytes()).is_some())
}
