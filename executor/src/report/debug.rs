//! `--debug`: the outputs of the cases that did not pass, and a summary.

use super::terminal::explanation;
use crate::schedule::Execution;
use anstream::adapter::strip_str;
use plan::disk::plain_name;
use plan::text::printable;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Writes into a new folder under `root`, and returns that. `None` if every case passed.
pub fn write_logs(root: &Path, execution: &Execution) -> io::Result<Option<PathBuf>> {
    let troubled: Vec<_> = execution
        .report
        .cases
        .iter()
        .enumerate()
        .filter(|(_, case)| case.result.is_trouble())
        .collect();
    if troubled.is_empty() {
        return Ok(None);
    }
    fs::create_dir_all(root)?;
    let now = humantime::format_rfc3339_seconds(std::time::SystemTime::now())
        .to_string()
        .replace(':', "");
    let folder =
        tempfile::Builder::new().prefix(&format!("{now}-")).rand_bytes(4).tempdir_in(root)?.keep();
    let mut summary = String::new();
    for (position, case) in troubled {
        summary += &format!(
            "{}: {}: {}\n{}\n",
            printable(&case.suite),
            printable(&case.name),
            case.result.word(),
            strip_str(&explanation(case, true))
        );
        // Names come from suites and servers, so none is used as it is.
        let case_folder = PathBuf::from(format!("{}-{}", case.index + 1, plain_name(&case.name)));
        for (filename, bytes) in execution.files(position)? {
            let mut path = case_folder.join(plain_name(&filename));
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
