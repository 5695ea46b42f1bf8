//! One running QCrBox, and what it offers.

use super::api::{Application, Applications};
use super::connection::{Connection, SHORT_TIMEOUT, retry};
use super::containers::Containers;
use super::files::Files;
use super::http::{Client, Failure};
use super::invoke::Invoker;
use crate::backend::NoTarget;
use crate::outcome::Remarks;
use plan::text::{one_of, suggestion};
use std::sync::Arc;
use std::time::Duration;

const GREETING_PATIENCE: Duration = Duration::from_secs(2);

pub struct Stack {
    pub connection: Arc<Connection>,
    pub containers: Containers,
    pub invoker: Invoker,
    pub files: Files,
    applications: Vec<Application>,
}

impl Stack {
    pub fn greet(client: Client) -> Result<Self, NoTarget> {
        let connection = Arc::new(Connection::new(client));
        let unreachable = |failure: Failure| {
            let advice = match failure {
                Failure::Unreached(_) => "; start the stack, or pass --qcrbox-url",
                Failure::Lost(_) | Failure::TimedOut | Failure::Refused { .. } => "",
            };
            NoTarget(format!(
                "cannot reach QCrBox at {}: {failure}{advice}",
                connection.client.label
            ))
        };
        // Containers first: what is listed after them cannot be older than they are.
        let containers = retry(GREETING_PATIENCE, 1, || Containers::list(connection.clone()))
            .map_err(unreachable)?;
        let list = || connection.client.get::<Applications>(&["applications"], SHORT_TIMEOUT);
        let applications = retry(GREETING_PATIENCE, 1, list).map_err(unreachable)?.applications;
        let (invoker, files) = (Invoker::new(connection.clone()), Files::new(connection.clone()));
        Ok(Stack { connection, containers, invoker, files, applications })
    }

    pub fn spec(&self, slug: &str, version: &str) -> Result<Application, NoTarget> {
        let label = &self.connection.client.label;
        let same_slug: Vec<_> =
            self.applications.iter().filter(|listed| listed.slug == slug).collect();
        if let Some(listed) = same_slug.iter().find(|listed| listed.version == version) {
            return Ok((*listed).clone());
        }
        Err(NoTarget(if same_slug.is_empty() {
            let slugs = self.applications.iter().map(|listed| listed.slug.as_str());
            let lead = "start its container, or give it `backend: local` in qcrbox-suite.yaml. The server has";
            format!("{label} has no application `{slug}`; {}", suggestion(slug, slugs, lead))
        } else {
            let versions = one_of(same_slug.iter().map(|listed| listed.version.as_str()));
            format!("{label} has no {slug} {version}; set `application_version` to {versions}")
        }))
    }

    /// Leaves nothing of ours on the server. A second call finds nothing to do.
    pub fn close(&self) -> Remarks {
        self.invoker.settle_doubts(&self.files);
        self.containers.remove_ours(|_| true, &self.invoker);
        self.files.delete_all();
        self.connection.take_remarks()
    }
}
