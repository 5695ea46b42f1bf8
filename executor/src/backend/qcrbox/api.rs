//! The parts of the registry's JSON that we read, in both generations.

use plan::spec::{Command, Implementation, Output, Parameter, Spec};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::collections::BTreeMap;

#[derive(Deserialize)]
pub struct Applications {
    pub applications: Vec<Application>,
}

#[derive(Deserialize)]
pub struct Application {
    pub slug: String,
    pub version: String,
    #[serde(default)]
    commands: Vec<ListedCommand>,
}

#[derive(Deserialize)]
struct ListedCommand {
    name: String,
    implemented_as: Option<String>,
    parameters: Option<BTreeMap<String, Listed>>,
    outputs: Option<BTreeMap<String, Listed>>,
}

#[derive(Deserialize)]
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

#[derive(Deserialize)]
pub struct Instance {
    pub private_inbox: String,
    pub application_slug: String,
    pub application_version: String,
    pub status: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Invocation {
    pub application_slug: String,
    pub application_version: String,
    pub command_name: String,
    pub command_arguments: Map<String, Value>,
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
    pub status: String,
    pub stdout: Option<String>,
    pub stderr: Option<String>,
    pub output_dataset_id: Option<String>,
    #[serde(default)]
    pub extra_info: Value,
}

#[derive(Deserialize)]
pub struct StopReply {
    pub error_msg: Option<String>,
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

impl Application {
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
