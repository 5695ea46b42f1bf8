//! The `docker` command, through which contexts, remote engines and Docker Desktop all work.

use crate::outcome::{Produced, with_tail};
use crate::process::{self, CommandLine, Deadline, Launcher, ProcessError, Program, Stop};
use plan::Digest;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(60);
/// The parts of an image's configuration that a command can notice.
const RUN_TIME_KEYS: [&str; 4] = ["Env", "User", "Volumes", "WorkingDir"];

#[derive(Clone)]
pub struct Engine {
    pub line: CommandLine,
    pub launcher: Launcher,
}

pub struct Image {
    /// Containers start from this, so a tag that moves in mid-run changes nothing under them.
    pub id: String,
    /// Of its layers and run-time configuration, and not of its tag or its date.
    pub content: Digest,
    pub home: PathBuf,
    variables: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Inspected {
    id: String,
    #[serde(default)]
    architecture: String,
    #[serde(default)]
    config: Value,
    #[serde(rename = "RootFS")]
    root: Layers,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Layers {
    layers: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    #[error("there is no image {0} here, and none is ever pulled; build it, or pull it yourself")]
    NoImage(String),
    #[error(
        "`{0}` may not use the container engine; add your user to the group `docker`, or set DOCKER_HOST"
    )]
    Denied(String),
    #[error("`{0}` finds no container engine; start it, or set DOCKER_HOST")]
    Stopped(String),
    #[error("{0}; install Docker, or name another program as `container_engine`")]
    NoProgram(#[from] ProcessError),
    #[error("{0}")]
    Other(String),
}

impl Engine {
    pub fn inspect(&self, image: &str) -> Result<Image, EngineError> {
        let name = &self.line.words[0];
        let produced = process::run(
            self.program(["image", "inspect", "--", image])?,
            Deadline::after(PATIENCE, &Stop::never()),
            &[],
        )?;
        let stream = |digest: Option<Digest>| {
            digest.and_then(|digest| produced.blobs[&digest].bytes().ok()).unwrap_or_default()
        };
        let printed = stream(produced.outcome.streams.map(|streams| streams.stdout.digest));
        if let Ok([inspected]) = serde_json::from_slice::<[Inspected; 1]>(&printed) {
            return Ok(inspected.into());
        }
        // Engines tell these apart only by their words.
        let complaint = stream(produced.outcome.last_words());
        let says = |words: &[&str]| {
            words
                .iter()
                .any(|words| String::from_utf8_lossy(&complaint).to_lowercase().contains(words))
        };
        Err(if says(&["no such image", "no such object", "image not known"]) {
            EngineError::NoImage(image.into())
        } else if says(&["permission denied"]) {
            EngineError::Denied(name.clone())
        } else if says(&["cannot connect", "failed to connect", "error during connect"]) {
            EngineError::Stopped(name.clone())
        } else {
            EngineError::Other(with_tail(
                format!("`{name}` cannot describe the image {image}"),
                &complaint,
            ))
        })
    }

    /// The program that runs Python with these arguments in a new container, and carries its streams.
    pub fn run(
        &self,
        name: &str,
        image: &Image,
        has_network: bool,
        python_arguments: &[&str],
    ) -> Result<Program, ProcessError> {
        let inherited = image.variable("PATH").unwrap_or("/usr/local/bin:/usr/bin:/bin");
        let first = image.variable("QCRBOX_PYTHON_VENV_DIR").map(|venv| format!("{venv}/bin:"));
        let (python, path) =
            (image.python(), format!("PATH={}{inherited}", first.unwrap_or_default()));
        let fixed = [
            "run",
            "--interactive",
            "--rm",
            "--pull=never",
            "--security-opt=no-new-privileges",
            "--log-driver=none",
            "--no-healthcheck",
        ];
        let network = (!has_network).then_some("--network=none");
        let variables =
            process::PYTHON_VARIABLES.map(|(name, value)| format!("--env={name}={value}"));
        let options = fixed.into_iter().chain(network).chain(variables.iter().map(String::as_str));
        let own = ["--name", name, "--env", &path, "--entrypoint", &python, &image.id];
        let mut program =
            self.program(options.chain(own).chain(python_arguments.iter().copied()))?;
        // podman has no daemon that would notice the end of its client, and remove the container.
        program.cleanup = Some(self.removal(name)?.arguments);
        Ok(program)
    }

    /// The program that runs another in a container, with our streams.
    pub fn exec(
        &self,
        container: &str,
        folder: &str,
        words: &[String],
    ) -> Result<Program, ProcessError> {
        let has_terminal = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
        let options = ["exec", "--interactive", "--workdir", folder]
            .into_iter()
            .chain(has_terminal.then_some("--tty"));
        self.program(options.chain([container]).chain(words.iter().map(String::as_str)))
    }

    /// Copies what a folder holds. The outcome is that of the engine's command.
    pub fn copy_out(
        &self,
        container: &str,
        folder: &str,
        to: &str,
    ) -> Result<Produced, ProcessError> {
        let program = self.program(["cp", &format!("{container}:{folder}/."), to])?;
        process::run(program, Deadline::after(10 * PATIENCE, &Stop::never()), &[])
    }

    pub fn remove(&self, container: &str) {
        // It may well be gone, since a container removes itself when its input ends.
        let _ = self.removal(container).and_then(|program| {
            process::run(program, Deadline::after(PATIENCE, &Stop::never()), &[])
        });
    }

    fn removal(&self, container: &str) -> Result<Program, ProcessError> {
        self.program(["rm", "--force", "--volumes", container])
    }

    fn program<'a>(
        &self,
        arguments: impl IntoIterator<Item = &'a str>,
    ) -> Result<Program, ProcessError> {
        let mut program = self.launcher.program(&self.line)?;
        program.arguments.extend(arguments.into_iter().map(Into::into));
        Ok(program)
    }
}

impl From<Inspected> for Image {
    fn from(Inspected { id, architecture, config, root }: Inspected) -> Self {
        // Engines write an unset key as absent, null or empty.
        let setting = |key| {
            Some(&config[key])
                .filter(|value| !value.is_null() && *value != "")
                .map(Value::to_string)
                .unwrap_or_default()
        };
        let parts: Vec<_> = [architecture]
            .into_iter()
            .chain(RUN_TIME_KEYS.map(setting))
            .chain(root.layers)
            .collect();
        let assignments = config["Env"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|entry| entry.as_str()?.split_once('='));
        let variables: BTreeMap<String, String> =
            assignments.map(|(name, value)| (name.into(), value.into())).collect();
        let home = variables.get("QCRBOX_HOME").map_or("/opt/qcrbox", String::as_str).into();
        Image { id, content: Digest::of_parts(parts.iter().map(String::as_bytes)), home, variables }
    }
}

impl Image {
    pub fn python(&self) -> String {
        self.variable("QCRBOX_PYTHON_VENV_DIR")
            .map_or("python3".into(), |venv| format!("{venv}/bin/python"))
    }

    pub fn work_folder(&self) -> PathBuf {
        self.home.join("qcrbox-suite-work")
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn content(id: &str, layer: &str, config: Value) -> Digest {
        let inspected = json!({"Id": id, "Architecture": "amd64", "Config": config, "RootFS": {"Layers": [layer]}});
        Image::from(serde_json::from_value::<Inspected>(inspected).unwrap()).content
    }

    #[test]
    fn an_image_is_known_by_its_layers_and_what_a_command_can_notice() {
        let first = content("a", "one", json!({"Env": ["A=1"], "User": ""}));
        assert_eq!(
            first,
            content("b", "one", json!({"Env": ["A=1"], "Labels": {"date": "today"}}))
        );
        assert_ne!(first, content("a", "two", json!({"Env": ["A=1"]})));
        assert_ne!(first, content("a", "one", json!({"Env": ["A=2"]})));
        assert_ne!(first, content("a", "one", json!({"Env": ["A=1"], "User": "0"})));
    }
}
