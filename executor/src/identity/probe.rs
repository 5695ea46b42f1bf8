//! Reads a configured fingerprint.

use crate::outcome::{Trouble, with_tail};
use crate::process::{self, Launcher};
use crate::settings::Fingerprint;
use crate::stop::{Deadline, Stop};
use plan::glob::FileGlob;
use plan::{Digest, Recipe};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

const COMMAND_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Probe {
    pub fingerprint: Fingerprint,
    /// Files that count without being listed: the spec, and those on the command line.
    pub implied_files: Vec<PathBuf>,
    /// The stack that the command is to ask about.
    pub url: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reading {
    /// The same on any machine that has the same build.
    pub content: Digest,
    /// Also covers when the files were saved, to notice one that changed and changed back.
    pub revision: Digest,
}

impl Probe {
    pub fn read(&self) -> Result<Reading, String> {
        let Fingerprint { value, files, folder, .. } = &self.fingerprint;
        let (mut content, mut revision) = (Recipe::default(), Recipe::default());
        let mut add_file = |label: &str, path: &Path| {
            let read = File::open(path)
                .and_then(|file| Ok((file.metadata()?.modified()?, Digest::of_reader(file)?)));
            let (saved, digest) =
                read.map_err(|error| format!("cannot read {}: {error}", path.display()))?;
            content.add(label, digest);
            revision.add(label, format_args!("{saved:?}"));
            Ok::<_, String>(())
        };
        for pattern in files {
            let glob = FileGlob::new(folder, pattern)
                .ok_or(format!("`{pattern}` has an unclosed bracket"))?;
            let matches = glob.files(true).map_err(|error| format!("`{pattern}`: {error}"))?;
            if matches.is_empty() {
                return Err(format!("`{pattern}` matches no file in {}", folder.display()));
            }
            matches
                .iter()
                .try_for_each(|path| add_file(&plan::disk::portable(path), &folder.join(path)))?;
        }
        self.implied_files.iter().try_for_each(|path| add_file("implied", path))?;
        content.add("value", value.as_deref().unwrap_or_default());
        if let Some(printed) = self.ask()? {
            content.add("command", Digest::of(&printed));
        }
        let content = content.digest();
        Ok(Reading { content, revision: revision.add("content", content).digest() })
    }

    fn ask(&self) -> Result<Option<Vec<u8>>, String> {
        let Some(line) = &self.fingerprint.command else { return Ok(None) };
        // Not stopped by Ctrl-C, since the results of an interrupted run still need confirming.
        let patient = Stop::patient();
        let run = || {
            let mut command =
                Launcher { secret_variables: Vec::new() }.command(line, &line.words[1..])?;
            process::run(
                command.envs(self.url.iter().map(|url| ("QCRBOX_API_URL", url))),
                Deadline::after(COMMAND_TIMEOUT, &patient),
            )
        };
        let name = &line.words[0];
        let process::Finished { status, streams: [stdout, stderr] } =
            run().map_err(|trouble| match trouble {
                Trouble::Error(cause) | Trouble::Unavailable(cause) => {
                    format!("its command `{name}` failed: {cause}")
                }
                Trouble::Busy | Trouble::Cancelled => format!("its command `{name}` was stopped"),
            })?;
        if !status.success() {
            Err(with_tail(format!("its command `{name}` failed ({status})"), &stderr))
        } else if stdout.trim_ascii().is_empty() {
            Err(format!(
                "its command `{name}` printed nothing; it must print what identifies the build"
            ))
        } else {
            Ok(Some(stdout))
        }
    }
}
