//! `--debug`: the files of the cases that did not pass, and a summary.

use super::terminal::explanation;
use super::{KeptFiles, Report};
use anstream::adapter::strip_str;
use plan::disk::plain_name;
use plan::text::printable;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Writes into a new folder under `root`, and returns that. `None` if every case passed.
pub fn write_logs(
    root: &Path,
    report: &Report,
    saved: &dyn KeptFiles,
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
        let case_folder = PathBuf::from(format!("{}-{}", case.index + 1, plain_name(&case.name)));
        let kept = saved.of_case(position);
        let outputs = kept
            .and_then(|kept| kept.outcome.as_ref())
            .map(|outcome| outcome.files())
            .unwrap_or_default();
        let workings = kept.into_iter().flat_map(|kept| kept.workings.clone());
        for (name, digest) in
            workings.chain(outputs.into_iter().map(|(name, digest)| (name.into(), digest)))
        {
            let Some(bytes) = saved.read(&digest) else { continue };
            let mut path = case_folder.join(name);
            while folder.join(&path).exists() {
                path.as_mut_os_string().push("_");
            }
            fs::create_dir_all(plan::disk::folder_of(&folder.join(&path)))?;
            fs::write(folder.join(&path), bytes)?;
            summary += &format!("saved {}\n", path.display());
        }
        summary.push('\n');
    }
    fs::write(folder.join("summary.log"), summary)?;
    Ok(folder.file_name().map(|name| root.join(name)))
}
