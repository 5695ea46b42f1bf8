//! Reads a configured fingerprint.

use crate::backend::{Fingerprint, FingerprintSource};
use crate::outcome::{Blob, IoContext, IoError, with_tail};
use crate::process::{self, CommandLine, Deadline, Launcher, ProcessError, Stop};
use plan::Digest;
use plan::glob::FileGlob;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

const COMMAND_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Debug)]
pub struct Reading {
    /// The same on any machine that has the same build.
    pub content: Digest,
    /// Also covers when the files were saved, to notice one that changed and changed back.
    pub revision: Digest,
    /// The files that `files` matches, by their paths.
    pub listed: Vec<(String, Digest)>,
    pub value: String,
    /// Of what the command printed.
    pub printed: Option<Digest>,
}

#[derive(Debug, thiserror::Error)]
pub enum FingerprintError {
    #[error("`{0}` has an unclosed bracket")]
    BadPattern(String),
    #[error("`{pattern}` matches no file in {}", folder.display())]
    NoMatch { pattern: String, folder: PathBuf },
    #[error(transparent)]
    Io(#[from] IoError),
    #[error("its command `{program}` failed: {account}")]
    CommandFailed { program: String, account: String },
    #[error("its command `{0}` printed nothing; it must print what identifies the build")]
    Silent(String),
}

pub fn read(source: &FingerprintSource) -> Result<Reading, FingerprintError> {
    let Fingerprint { value, files, command, folder } = &source.configured;
    // Each file's content and execute bit, and apart from those when it was saved.
    let (mut contents, mut times) = (blake3::Hasher::new(), blake3::Hasher::new());
    let mut add_file = |name: &str, path: &Path| {
        let read = || {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            Ok((metadata.modified()?, process::is_executable(&metadata), Digest::of_reader(file)?))
        };
        let (saved, is_executable, digest) = read().cannot("read", path.display())?;
        contents
            .update(&Digest::of_parts([name.as_bytes(), &digest.0, &[u8::from(is_executable)]]).0);
        times.update(format!("{saved:?}").as_bytes());
        Ok::<_, IoError>(digest)
    };
    let mut listed = Vec::new();
    for pattern in files {
        for path in matching_files(folder, pattern)? {
            let name = plan::disk::portable(&path);
            let digest = add_file(&name, &folder.join(path))?;
            listed.push((name, digest));
        }
    }
    for path in &source.implied_files {
        add_file("", path)?;
    }
    let value = value.clone().unwrap_or_default();
    let printed = command.as_ref().map(|line| ask(line, &source.variables)).transpose()?;
    let printed_part = printed.as_ref().map_or(&[][..], |digest| &digest.0);
    let content =
        Digest::of_parts([contents.finalize().as_bytes(), value.as_bytes(), printed_part]);
    let revision = Digest::of_parts([&content.0[..], times.finalize().as_bytes()]);
    Ok(Reading { content, revision, listed, value, printed })
}

fn matching_files(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>, FingerprintError> {
    let glob = FileGlob::new(folder, pattern)
        .ok_or_else(|| FingerprintError::BadPattern(pattern.into()))?;
    match glob.files(true).cannot("list", pattern)? {
        none if none.is_empty() => {
            Err(FingerprintError::NoMatch { pattern: pattern.into(), folder: folder.into() })
        }
        files => Ok(files),
    }
}

fn ask(line: &CommandLine, variables: &[(&str, String)]) -> Result<Digest, FingerprintError> {
    let name = &line.words[0];
    let failed =
        |account: String| FingerprintError::CommandFailed { program: name.clone(), account };
    let run = || -> Result<_, ProcessError> {
        let mut program = Launcher::default().program(line)?;
        variables.iter().for_each(|(name, value)| program.set(name, value));
        // Not stopped by Ctrl-C, since the results of an interrupted run still need confirming.
        process::run(program, Deadline::after(COMMAND_TIMEOUT, &Stop::never()), &[])
    };
    let produced = run().map_err(|error| failed(error.to_string()))?;
    let tail = |digest: Option<Digest>| {
        digest.map(|digest| &produced.blobs[&digest]).map(Blob::tail).unwrap_or_default()
    };
    let stdout = produced.outcome.streams.map(|streams| streams.stdout.digest);
    if !produced.outcome.succeeded() {
        let stderr = produced.outcome.streams.map(|streams| streams.stderr.digest);
        return Err(failed(with_tail(produced.outcome.ending.to_string(), &tail(stderr))));
    }
    stdout
        .filter(|_| !tail(stdout).trim_ascii().is_empty())
        .ok_or_else(|| FingerprintError::Silent(name.clone()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_content_is_pinned_and_only_the_revision_sees_a_save() {
        let folder = tempfile::tempdir().unwrap();
        let configured = Fingerprint {
            value: Some("v".into()),
            files: vec!["*.txt".into()],
            command: None,
            folder: folder.path().into(),
        };
        let source =
            FingerprintSource { configured, implied_files: Vec::new(), variables: Vec::new() };
        let file = File::create(folder.path().join("a.txt")).unwrap();
        let first = read(&source).unwrap();
        assert_eq!(first.content.short(), "f0e8f09c2482");
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
        let second = read(&source).unwrap();
        assert!(second.content == first.content && second.revision != first.revision);
    }
}
