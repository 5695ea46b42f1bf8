//! The parts of the registry's JSON that we read, in both generations.

use plan::spec::{Command, Implementation, Output, Parameter, Spec};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use std::collections::BTreeMap;

/// Its slug and version.
pub type ApplicationId = (String, String);

#[derive(Deserialize)]
pub struct Applications {
    pub applications: Vec<Application>,
}

#[derive(Clone, Deserialize)]
pub struct Application {
    pub slug: String,
    pub version: String,
    #[serde(default)]
    commands: Vec<ListedCommand>,
}

#[derive(Clone, Deserialize)]
struct ListedCommand {
    name: String,
    implemented_as: Option<String>,
    parameters: Option<BTreeMap<String, Listed>>,
    outputs: Option<BTreeMap<String, Listed>>,
}

#[derive(Clone, Deserialize)]
struct Listed {
    dtype: String,
    filename: Option<String>,
    #[serde(default)]
    default_value: Value,
}

#[derive(Deserialize)]
pub struct Instances {
    pub container_instances: Vec<Instance>,
}

#[derive(Clone, Deserialize)]
pub struct Instance {
    /// A number that is given to another container once this one has gone.
    pub id: u64,
    pub private_inbox: String,
    application_slug: String,
    application_version: String,
    pub status: ContainerStatus,
    #[serde(default)]
    pub registered_at: String,
    docker_container_id: Option<String>,
    pub owner_user_id: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ContainerStatus {
    Idle,
    Busy,
    Gone,
    #[serde(other)]
    Other,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Invocation {
    application_slug: String,
    application_version: String,
    command_name: String,
    /// Sent in this order, since the server merges the output into the first CIF.
    #[serde(serialize_with = "write_in_order", deserialize_with = "read_in_any_order")]
    command_arguments: Vec<(String, Value)>,
}

fn write_in_order<S: Serializer>(arguments: &[(String, Value)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(arguments.iter().map(|(name, value)| (name, value)))
}

fn read_in_any_order<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<(String, Value)>, D::Error> {
    Ok(BTreeMap::deserialize(from)?.into_iter().collect())
}

#[derive(Deserialize)]
pub struct Accepted {
    pub calculation_id: String,
}

#[derive(Deserialize)]
pub struct Calculations<T> {
    pub calculations: Vec<T>,
}

#[derive(Deserialize)]
pub struct ListedCalculation {
    pub calculation_id: String,
    pub client_private_inbox: Option<String>,
    status: Option<EventStatus>,
    #[serde(flatten)]
    pub invocation: Invocation,
}

#[derive(Deserialize)]
pub struct Calculation {
    pub calculation_id: String,
    pub client_private_inbox: Option<String>,
    pub status_events: Vec<StatusEvent>,
}

#[derive(Deserialize)]
pub struct StatusEvent {
    pub status: EventStatus,
    pub stdout: Option<String>,
    pub stderr: Option<String>,
    pub output_dataset_id: Option<String>,
    #[serde(default)]
    pub extra_info: Value,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EventStatus {
    Submitted,
    Running,
    Successful,
    Failed,
    Warning,
    Cancelled,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct StopReply {
    error_msg: Option<String>,
}

#[derive(Deserialize)]
pub struct Datasets {
    pub datasets: Vec<Dataset>,
}

#[derive(Deserialize)]
pub struct Dataset {
    pub qcrbox_dataset_id: String,
    pub data_files: BTreeMap<String, DataFile>,
}

#[derive(Deserialize)]
pub struct DataFile {
    pub qcrbox_file_id: String,
    pub filename: String,
    /// `None` for the main output.
    pub kind: Option<String>,
}

impl Instance {
    pub fn application(&self) -> ApplicationId {
        (self.application_slug.clone(), self.application_version.clone())
    }

    pub fn runs(&self, (slug, version): &ApplicationId) -> bool {
        self.application_slug == *slug && self.application_version == *version
    }

    /// By the orchestrator, as opposed to with the stack.
    pub fn was_spawned(&self) -> bool {
        self.docker_container_id.is_some()
    }

    pub fn has_owner(&self) -> bool {
        self.owner_user_id.is_some()
    }

    /// Whether the orchestrator has started it since these were listed.
    pub fn is_new_since(&self, listed: &[Instance]) -> bool {
        self.was_spawned() && listed.iter().all(|other| other.private_inbox != self.private_inbox)
    }
}

impl Invocation {
    pub fn new(
        (slug, version): &ApplicationId,
        command: &str,
        arguments: Vec<(String, Value)>,
    ) -> Self {
        Invocation {
            application_slug: slug.clone(),
            application_version: version.clone(),
            command_name: command.into(),
            command_arguments: arguments,
        }
    }

    pub fn application(&self) -> ApplicationId {
        (self.application_slug.clone(), self.application_version.clone())
    }

    pub fn file_ids(&self) -> impl Iterator<Item = &Value> {
        self.command_arguments.iter().filter_map(|(_, value)| value.get("data_file_id"))
    }

    fn command(&self) -> [&str; 3] {
        [&self.application_slug, &self.application_version, &self.command_name]
    }

    /// The server may list a whole number as a float, or the reverse.
    pub fn is_same_call(&self, listed: &Invocation) -> bool {
        let is_same = |own: &Value, other: &Value| {
            own == other
                || own.is_f64() != other.is_f64()
                    && own.is_number()
                    && own.as_f64() == other.as_f64()
        };
        let is_listed = |(name, own): &(String, Value)| {
            listed
                .command_arguments
                .iter()
                .any(|(other, value)| other == name && is_same(own, value))
        };
        self.command() == listed.command() && self.command_arguments.iter().all(is_listed)
    }

    /// Our file ids are known to nobody else, so a calculation with one of them is ours.
    pub fn could_be(&self, listed: &Invocation) -> bool {
        let shares_file = || listed.file_ids().any(|id| self.file_ids().any(|own| own == id));
        self.is_same_call(listed) || self.command() == listed.command() && shares_file()
    }
}

impl ListedCalculation {
    pub fn is_under_way(&self) -> bool {
        matches!(self.status, Some(EventStatus::Submitted | EventStatus::Running))
    }
}

impl Calculation {
    pub fn has_ended(&self) -> bool {
        let Some(last) = self.status_events.last() else { return false };
        // The second event is a snapshot from just after the launch, before any output is stored.
        let is_past_snapshot = self.status_events.len() > 2;
        match last.status {
            EventStatus::Cancelled => true,
            EventStatus::Failed => is_past_snapshot || last.error().is_some(),
            EventStatus::Successful | EventStatus::Warning => is_past_snapshot,
            EventStatus::Submitted | EventStatus::Running | EventStatus::Other => false,
        }
    }

    pub fn datasets(&self) -> Vec<&str> {
        let mut ids: Vec<_> = self
            .status_events
            .iter()
            .filter_map(|event| event.output_dataset_id.as_deref())
            .collect();
        ids.dedup();
        ids
    }
}

impl StatusEvent {
    pub fn error(&self) -> Option<&str> {
        self.extra_info["error_msg"].as_str()
    }
}

impl StopReply {
    pub fn found_nothing_to_stop(&self) -> bool {
        self.error_msg.as_deref().is_some_and(|said| said.contains("not busy"))
    }
}

impl Application {
    pub fn is_cli(&self, command: &str) -> bool {
        let is_it = |listed: &ListedCommand| {
            listed.name == command && listed.implemented_as.as_deref() == Some("cli_command")
        };
        self.commands.iter().any(is_it)
    }

    pub fn spec(&self) -> Spec {
        let parameter = |(name, listed): (&String, &Listed)| {
            let default =
                Some(&listed.default_value).filter(|value| !value.is_null() && *value != "None");
            let literal = |value: &Value| plan::Literal {
                text: value.as_str().map_or_else(|| value.to_string(), String::from),
                quoted: value.is_string(),
            };
            Parameter { default: default.map(literal), ..Parameter::new(name, &listed.dtype) }
        };
        let command = |listed: &ListedCommand| Command {
            name: listed.name.clone(),
            implementation: match listed.implemented_as.as_deref() {
                Some("interactive_session" | "interactive") => Implementation::Interactive,
                _ => Implementation::Hidden,
            },
            parameters: listed.parameters.iter().flatten().map(parameter).collect(),
            outputs: listed
                .outputs
                .iter()
                .flatten()
                .map(|(name, output)| Output::new(name, &output.dtype, output.filename.as_deref()))
                .collect(),
        };
        let mut commands: Vec<_> = self.commands.iter().map(command).collect();
        // It is part of the identity, which must not depend on the order of a listing.
        commands.sort_by(|a, b| a.name.cmp(&b.name));
        Spec { slug: self.slug.clone(), version: self.version.clone(), commands }
    }
}
