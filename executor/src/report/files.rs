//! The reports that are one file each, and how to tell them from a user's files.

use super::Report;
use super::junit::junit;
use std::io::{self, Write};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileFormat {
    Json,
    Junit,
    Html,
}

impl FileFormat {
    pub fn write(self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        let mut out = io::BufWriter::with_capacity(1 << 16, out);
        match self {
            FileFormat::Json => {
                serde_json::to_writer(&mut out, report)?;
                writeln!(out)?;
            }
            FileFormat::Junit => out.write_all(junit(report).as_bytes())?,
            FileFormat::Html => super::html::write(report, &mut out)?,
        }
        out.flush()
    }

    /// Whether a file that begins with these bytes is such a report, of any release.
    pub fn recognises(self, head: &[u8]) -> bool {
        let marks: &[&str] = match self {
            // Apart, since a tool may have indented the file.
            FileFormat::Json => &["\"format\":", "\"summary\":", "\"passed\":"],
            FileFormat::Junit => &["<testsuites name=\"qcrbox-suite\""],
            FileFormat::Html => &["<meta name=\"generator\" content=\"qcrbox-suite\">"],
        };
        marks.iter().all(|mark| memchr::memmem::find(head, mark.as_bytes()).is_some())
    }
}
