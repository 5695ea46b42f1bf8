//! A stack's containers: which could take our requests, and which our run has caused.

use super::api::{ApplicationId, ContainerStatus, Instance, Instances};
use super::connection::{Connection, PATIENCE, Purpose, SHORT_TIMEOUT, retry};
use super::http::Failure;
use super::invoke::Invoker;
use crate::backend::RunError;
use plan::sync::lock;
use reqwest::{Method, header::CONTENT_TYPE};
use std::sync::{Arc, Mutex, MutexGuard};

const PATH: &str = "container-instances";

pub struct Containers {
    connection: Arc<Connection>,
    /// The live ones when the run began. `None` in the 2025 generation, which lists none.
    at_start: Option<Vec<Instance>>,
    /// The server starts containers for each user, and our requests may come from one.
    on_demand: bool,
    ours: Mutex<Vec<Spawned>>,
    /// Held while containers may appear or go on our account, so that each change has one cause.
    changing: Mutex<()>,
}

/// A container that one of our requests made the server start.
pub struct Spawned {
    pub application: ApplicationId,
    pub inbox: String,
    /// Our commands there whose end we have not seen. The next can start before we see the last end.
    pub commands: usize,
}

impl Containers {
    pub fn list(connection: Arc<Connection>) -> Result<Self, Failure> {
        let at_start = match live(&connection) {
            Err(failure) if failure.is_not_found() => None,
            listed => Some(listed?),
        };
        let on_demand = match &at_start {
            Some(listed) if connection.client.has_credentials() => {
                listed.iter().any(Instance::was_spawned) || has_orchestrator(&connection)
            }
            Some(_) | None => false,
        };
        Ok(Containers {
            connection,
            at_start,
            on_demand,
            ours: Mutex::default(),
            changing: Mutex::default(),
        })
    }

    pub fn are_on_demand(&self) -> bool {
        self.on_demand
    }

    /// Those of an application with this owner, or with none, that were there when the run began.
    pub fn at_start(
        &self,
        application: &ApplicationId,
        owner: Option<&str>,
    ) -> Option<Vec<Instance>> {
        let matches = |instance: &&Instance| {
            instance.runs(application) && instance.owner_user_id.as_deref() == owner
        };
        Some(self.at_start.as_ref()?.iter().filter(matches).cloned().collect())
    }

    /// A container's status now, if the server will say.
    pub fn status(&self, inbox: &str) -> Option<ContainerStatus> {
        self.at_start.as_ref()?;
        let listed = live(&self.connection).ok()?;
        let found = listed.iter().find(|instance| instance.private_inbox == inbox);
        Some(found.map_or(ContainerStatus::Gone, |instance| instance.status))
    }

    pub fn now(&self) -> Result<Vec<Instance>, RunError> {
        self.connection.persist(Purpose::ListContainers, PATIENCE, || live(&self.connection))
    }

    pub fn change(&self) -> Change<'_> {
        Change { containers: self, _turn: lock(&self.changing) }
    }

    /// Returns whether the container is one of ours.
    pub fn command_started(&self, inbox: &str) -> bool {
        lock(&self.ours)
            .iter_mut()
            .find(|spawned| spawned.inbox == inbox)
            .map(|spawned| spawned.commands += 1)
            .is_some()
    }

    pub fn command_ended(&self, inbox: &str) {
        if let Some(spawned) = lock(&self.ours).iter_mut().find(|spawned| spawned.inbox == inbox) {
            spawned.commands -= 1;
        }
    }

    pub fn remove_ours(&self, wanted: impl Fn(&Spawned) -> bool, invoker: &Invoker) {
        let change = self.change();
        while change.remove_one(&wanted, invoker) {}
    }
}

/// The right to make containers appear or go.
pub struct Change<'a> {
    containers: &'a Containers,
    _turn: MutexGuard<'a, ()>,
}

impl Change<'_> {
    pub fn adopt(&self, instance: &Instance) {
        tracing::debug!(container = instance.id, "the server started a container for us");
        let (application, inbox) = (instance.application(), instance.private_inbox.clone());
        lock(&self.containers.ours).push(Spawned { application, inbox, commands: 0 });
    }

    pub fn has_any(&self) -> bool {
        !lock(&self.containers.ours).is_empty()
    }

    /// Gives up the newest of our containers that is wanted. Returns whether there was one.
    pub fn remove_one(&self, wanted: impl Fn(&Spawned) -> bool, invoker: &Invoker) -> bool {
        let spawned = {
            let mut ours = lock(&self.containers.ours);
            let Some(index) = ours.iter().rposition(wanted) else { return false };
            ours.remove(index)
        };
        let connection = &self.containers.connection;
        let patience = if connection.is_up() { PATIENCE } else { Default::default() };
        if let Err(failure) = retry(patience, 1, || self.delete(&spawned.inbox, invoker)) {
            connection.warn(format!(
                "a container of {} that this run started could not be removed from {}: {failure}",
                spawned.application.0, connection.client.label
            ));
        }
        true
    }

    /// Looked up anew for each attempt, since the server gives a container's number to the next.
    fn delete(&self, inbox: &str, invoker: &Invoker) -> Result<(), Failure> {
        let connection = &self.containers.connection;
        let listed = live(connection)?;
        let Some(instance) = listed.iter().find(|instance| instance.private_inbox == inbox) else {
            return Ok(());
        };
        // The server may have given it other work of the same user, which is not ours to end.
        if instance.status == ContainerStatus::Busy {
            let in_use = invoker
                .containers_in_use_by_others()
                .map_err(|error| Failure::Lost(error.to_string()))?;
            if in_use.iter().any(|other| other == inbox) {
                return Ok(());
            }
        }
        connection.client.delete(&[PATH, &instance.id.to_string()], SHORT_TIMEOUT)
    }
}

fn live(connection: &Connection) -> Result<Vec<Instance>, Failure> {
    let mut listed =
        connection.client.get::<Instances>(&[PATH], SHORT_TIMEOUT)?.container_instances;
    listed.retain(|instance| instance.status != ContainerStatus::Gone);
    Ok(listed)
}

/// No endpoint says so. Asking for a container of no application starts nothing, and is refused
/// with 503 where the orchestrator is off.
fn has_orchestrator(connection: &Connection) -> bool {
    let client = &connection.client;
    let request = client
        .request(Method::POST, &[PATH], SHORT_TIMEOUT)
        .header(CONTENT_TYPE, "application/json");
    let body =
        r#"{"application_slug": "qcrbox-suite-no-such-application", "application_version": "0"}"#;
    !matches!(
        client.payload::<Instances>(request.body(body)),
        Err(Failure::Refused { status: 503, .. })
    )
}
