//! `--debug`: the outputs of the cases that did not pass, and a summary.

use super::terminal::explanation;
use super::{Report, SavedOutputs};
use crate::outcome::Outcome;
use anstream::adapter::strip_str;
use plan::disk::plain_name;
use plan::text::printable;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Writes into a new folder under `root`, and returns that. `None` if every case passed.
pub fn write_logs(
    root: &Path,
    report: &Report,
    saved: &dyn SavedOutputs,
) -> io::Result<Option<PathBuf>> {
    let red: Vec<_> =
        report.cases.iter().enumerate().filter(|(_, case)| case.result.is_red()).collect();
    if red.is_empty() {
        return Ok(None);
    }
    fs::create_dir_all(root)?;
    let now = humantime::format_rfc3339_seconds(std::time::SystemTime::now())
        .to_string()
        .replace(':', "");
    let folder =
        tempfile::Builder::new().prefix(&format!("{now}-")).rand_bytes(4).tempdir_in(root)?.keep();
    let mut summary = String::new();
    for (position, case) in red {
        summary += &format!(
            "{}: {}: {}\n{}\n",
            printable(&case.suite),
            printable(&case.name),
            case.result.word(),
            strip_str(&explanation(case, true))
        );
        // Names come from suites and servers, so none is used as it is.
        let case_folder = PathBuf::from(format!("{}-{}", case.index + 1, plain_name(&case.name)));
        for (filename, digest) in saved.outcome(position).into_iter().flat_map(files) {
            let Some(bytes) = saved.read(&digest) else { continue };
            let mut path = case_folder.join(plain_name(filename));
            while folder.join(&path).exists() {
                path.as_mut_os_string().push("_");
            }
            fs::create_dir_all(folder.join(&case_folder))?;
            fs::write(folder.join(&path), bytes)?;
            summary += &format!("saved {}\n", path.display());
        }
        summary.push('\n');
    }
    fs::write(folder.join("summary.log"), summary)?;
    Ok(folder.file_name().map(|name| root.join(name)))
}

/// Its outputs, and the streams that are not empty.
fn files(outcome: &Outcome) -> impl Iterator<Item = (&str, plan::Digest)> {
    let streams = outcome
        .streams
        .iter()
        .flat_map(|streams| [("stdout.txt", streams.stdout), ("stderr.txt", streams.stderr)]);
    let outputs = outcome.outputs.iter().map(|output| (output.filename.as_str(), output.content));
    outputs
        .chain(streams.filter(|(_, content)| content.size > 0))
        .map(|(name, content)| (name, content.digest))
}
