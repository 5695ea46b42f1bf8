//! The environment that commands inherit.

use crate::reuse::History;
use plan::Digest;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

/// Variables that differ on every run, shell or job, as docs/caching.md lists them.
const PASSING: &str = "_ PWD OLDPWD SHLVL TMPDIR HOSTNAME HOST PS1 PS2 PROMPT_COMMAND LINES COLUMNS TERM TERM_* COLORTERM \
    LS_COLORS WINDOWID TMUX TMUX_* STY WINDOW SSH_* XDG_SESSION_* XDG_VTNR DBUS_* GPG_TTY VSCODE_* KITTY_* WT_* GNOME_TERMINAL_* \
    KONSOLE_* WSL_INTEROP INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID SUDO_* CI CI_* GITHUB_* RUNNER_* ACTIONS_* GITLAB_* \
    BUILD_NUMBER BUILD_ID BUILD_URL BUILD_TAG BUILD_DISPLAY_NAME JOB_URL JENKINS_* HUDSON_* RUN_*_URL EXECUTOR_NUMBER NODE_NAME \
    GIT_COMMIT GIT_BRANCH GIT_PREVIOUS_* BUILDKITE_* CIRCLE_* SLURM_* SLURMD_* PBS_*";

pub struct Environment {
    pub digest: Digest,
    /// Enough of each value's hash to see a change, and too little to guess the value by.
    hints: BTreeMap<String, [u8; 2]>,
}

fn is_passing(name: &str) -> bool {
    PASSING.split_whitespace().any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => name.starts_with(start) && name.ends_with(end),
        None => name == pattern,
    })
}

impl Environment {
    /// Commands do not get the `withheld` ones.
    pub fn new(
        variables: impl Iterator<Item = (OsString, OsString)>,
        withheld: &[String],
        project: &Path,
    ) -> Self {
        let inside_project = format!("{}/", project.display());
        let mut hashes = BTreeMap::new();
        for (name, value) in variables {
            let name = name.to_string_lossy().into_owned();
            if !is_passing(&name) && !withheld.contains(&name) {
                let anywhere = value.to_str().map(|text| text.replace(&inside_project, "\0/"));
                let bytes = anywhere.as_ref().map_or(value.as_encoded_bytes(), String::as_bytes);
                hashes.insert(name.clone(), Digest::of_parts([name.as_bytes(), bytes]));
            }
        }
        let digest = Digest::of_parts(hashes.values().map(|hash| &hash.0[..]));
        Environment {
            digest,
            hints: hashes.into_iter().map(|(name, hash)| (name, [hash.0[0], hash.0[1]])).collect(),
        }
    }

    /// On this machine only, so that a later run can name the variable that has changed.
    pub fn remember(&self, history: &History) {
        history.set_environment(&self.digest, &self.hints);
    }

    pub fn change_since(&self, before: &Digest, history: &History) -> Option<String> {
        if *before == self.digest {
            return None;
        }
        let before = history.environment(before);
        let differing = before.as_ref().and_then(|before| {
            before
                .keys()
                .chain(self.hints.keys())
                .find(|name| before.get(*name) != self.hints.get(*name))
        });
        Some(differing.map_or("the environment differs".into(), |name| {
            format!("the variable {name} changed")
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn digest(project: &str, variables: &[(&str, &str)]) -> Digest {
        let variables = variables.iter().map(|(name, value)| (name.into(), value.into()));
        Environment::new(variables, &["TOKEN".into()], Path::new(project)).digest
    }

    #[test]
    fn a_new_shell_job_or_checkout_changes_nothing_and_any_other_variable_does() {
        let first = digest(
            "/a",
            &[("PATH", "/a/bin:/bin"), ("SHLVL", "1"), ("GITHUB_RUN_ID", "7"), ("TOKEN", "x")],
        );
        assert_eq!(first, digest("/b", &[("PATH", "/b/bin:/bin"), ("SHLVL", "2")]));
        assert_ne!(first, digest("/a", &[("PATH", "/a/bin:/bin"), ("CIF_DICTIONARY", "")]));
        assert_ne!(first, digest("/a", &[("PATH", "/bin:/a/bin")]));
    }

    #[test]
    fn the_manual_lists_every_variable_that_does_not_count() {
        let manual = std::fs::read_to_string(
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/caching.md"),
        )
        .unwrap();
        PASSING
            .split_whitespace()
            .for_each(|name| assert!(manual.contains(&format!("`{name}`")), "{name}"));
    }
}
