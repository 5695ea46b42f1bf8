//! A pattern can send its errors to a file, or nowhere. A command that never started must not pass
//! for one that failed because of that.

use super::{BridgeError, Call, Site};
use crate::outcome::Ending;
use crate::process::Deadline;
use regex::bytes::Regex;
use std::sync::LazyLock;

const REDIRECTION: &str = r#"(?:^|[^<])>>?\s*["']?(?<file>[^\s;&|<>()"']+)"#;

/// A program, and the script or folder beside the spec that it is given first.
const LAUNCH: &str = r#"(?x)(?:^|[\s;&|(])
    (?:\S*/)?(?:(?:ba|da)?sh|python[\d.]*|perl|ruby|node|Rscript|[gm]?awk|java|source|\.|cd)
    (?:\s+-[^\s;&|]+)*\s+["']?(?<path>\.\./[^\s;&|<>()"'*?$`]+)"#;

/// How a command that seems to have failed really ended, if that is otherwise. `line` is its
/// pattern with the values filled in.
pub fn true_ending(
    line: &str,
    call: &Call,
    site: &mut dyn Site,
    deadline: Deadline,
) -> Result<Option<Ending>, BridgeError> {
    if !line.contains("2>") {
        return Ok(None);
    }
    for file in logs(line) {
        let log = site.read(&call.folder.join(file))?;
        if let Some(ending) = log.and_then(|log| Ending::hidden_in(&log.tail())) {
            return Ok(Some(ending));
        }
    }
    for path in launched(line) {
        let words = ["/bin/sh", "-c", r#"test -e "$1""#, "sh", path].map(String::from).into();
        if !site.run_program(words, call, deadline)?.outcome.succeeded() {
            return Ok(Some(Ending::NeverStarted(format!("there is no {path}"))));
        }
    }
    Ok(None)
}

/// The files in the work folder that it redirects a stream to.
fn logs(line: &str) -> impl Iterator<Item = &str> {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| plan::text::regex(REDIRECTION).expect("it is valid"));
    let files = PATTERN.captures_iter(line.as_bytes()).filter_map(|found| found.name("file"));
    files
        .map(|file| &line[file.range()])
        .filter(|file| !file.starts_with('/') && !file.contains(".."))
}

/// Less those that it names earlier, and so may have made itself.
fn launched(line: &str) -> impl Iterator<Item = &str> {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| plan::text::regex(LAUNCH).expect("it is valid"));
    let paths = PATTERN.captures_iter(line.as_bytes()).filter_map(|found| found.name("path"));
    paths
        .filter(|path| !line[..path.start()].contains(&line[path.range()]))
        .map(|path| &line[path.range()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_gives_its_logs_and_what_it_launches() {
        let line = "mkdir ../t; cd ../t && python3 -u '../a.py' ../b >run.log 2>&1; x 2>/dev/null";
        assert_eq!(Vec::from_iter(logs(line)), ["run.log"]);
        assert_eq!(Vec::from_iter(launched(line)), ["../a.py"]);
    }
}
