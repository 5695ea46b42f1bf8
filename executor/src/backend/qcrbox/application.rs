//! One application on one stack.

use super::api::{self, ApplicationId, Calculation, Instance, Invocation};
use super::calculation::{Followed, HEARTBEAT, Running};
use super::connection::PATIENCE;
use super::containers::{Change, Spawned};
use super::ending;
use super::identity::Identity;
use super::invoke::Invoked;
use super::stack::Stack;
use crate::backend::{
    Backend, Busy, Fingerprint, FingerprintSource, Job, NoTarget, RunError, Slots, Target,
};
use crate::outcome::{Produced, Remarks};
use plan::Value;
use plan::spec::{Command, Spec};
use plan::sync::lock;
use serde_json::json;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// The quota of containers cannot be asked for. It shows as a refusal, and is 3 unless raised.
const ON_DEMAND_SLOTS: usize = 16;

struct Application {
    stack: Arc<Stack>,
    id: ApplicationId,
    listed: api::Application,
    spec: Spec,
    identity: Identity,
    /// The server may start a container for any of our requests.
    may_spawn: bool,
    shared_containers: usize,
    activity: Mutex<Activity>,
}

#[derive(Default)]
struct Activity {
    running: usize,
    /// A command of ours has run in a container of this user's own.
    has_own_containers: bool,
    /// Calculations that we gave up on and could not stop, each with its command's name.
    unstopped: Vec<(String, String)>,
    /// No command has started since the last of those.
    is_jammed: bool,
    last_spawn: Option<Duration>,
    last_command: Duration,
    /// The user's containers from before the run that it has used.
    used_older: Vec<Instance>,
}

/// A calculation that the server has accepted.
struct Started {
    id: String,
    /// Asked for only where containers are started on demand.
    container: Option<Instance>,
    is_in_our_container: bool,
}

pub fn target(
    stack: Arc<Stack>,
    listed: api::Application,
    fingerprint: Option<&Fingerprint>,
) -> Result<Target, NoTarget> {
    let (client, containers) = (&stack.connection.client, &stack.containers);
    let (id, spec) = ((listed.slug.clone(), listed.version.clone()), listed.spec());
    let on_demand = containers.are_on_demand();
    let shared = containers.at_start(&id, None);
    let shared_containers = shared.as_ref().map_or(0, Vec::len);
    if shared_containers > 1 && !(on_demand && client.user.is_some()) {
        return Err(NoTarget(would_jam(&id, &client.label, shared_containers)));
    }
    let own = client
        .user
        .as_deref()
        .filter(|_| on_demand)
        .and_then(|user| containers.at_start(&id, Some(user)));
    let identity = Identity {
        format_1_interface: plan::format::v1::interface_digest(&spec),
        has_fingerprint_command: fingerprint
            .is_some_and(|fingerprint| fingerprint.command.is_some()),
        older: own.unwrap_or_default(),
        credentials: client.credentials_digest(),
    };
    Ok(Target {
        server: Some(client.label.clone()),
        slots: Slots::Own(if on_demand { ON_DEMAND_SLOTS } else { 1 }),
        interface: plan::spec::digest(&spec),
        build: identity.source(shared.iter().flatten().next(), on_demand, client.user.is_some()),
        fingerprint: fingerprint.map(|configured| FingerprintSource {
            configured: configured.clone(),
            implied_files: Vec::new(),
            variables: vec![("QCRBOX_API_URL", client.base.clone())],
        }),
        never_cache: false,
        observes: None,
        backend: Arc::new(Application {
            may_spawn: on_demand || shared.is_some_and(|shared| shared.is_empty()),
            stack: stack.clone(),
            id,
            listed,
            spec,
            identity,
            shared_containers,
            activity: Mutex::default(),
        }),
    })
}

fn would_jam((slug, version): &ApplicationId, server: &str, containers: usize) -> String {
    format!(
        "{slug} {version} has several containers on {server} ({containers}), and QCrBox jams shared containers \
         when there is more than one; stop all but one. One that has just been replaced stays listed for 25 s"
    )
}

impl Backend for Application {
    fn interface(&self) -> Option<&Spec> {
        Some(&self.spec)
    }

    fn run(&self, job: &Job) -> Result<Produced, RunError> {
        let (command, invocation) = self.invocation(job)?;
        let started = self.start(&invocation, job)?;
        let running = Running { connection: &self.stack.connection, id: &started.id };
        let deadline = job.start();
        let followed = running.follow(deadline, |inbox| self.stack.containers.status(inbox));
        let has_ended = followed.as_ref().is_ok_and(|followed| followed.abandoned.is_none());
        if !has_ended {
            self.abandon(&running, &started, command);
        }
        self.ended(&started, deadline.started.elapsed());

        let Followed { calculation, abandoned } = followed?;
        let is_passing = started.is_in_our_container
            || started.container.as_ref().is_some_and(Instance::has_owner);
        job.ran_on(self.identity.made_by(calculation.client_private_inbox.as_deref(), is_passing));
        job.free_slot();
        match abandoned {
            Some(ending) => Ok(Produced::new(ending)),
            None => self.collect(&calculation, command),
        }
    }

    fn prefetch(&self, job: &Job) {
        let upload = |(filename, source)| self.stack.files.upload(filename, source, job).map(drop);
        let _ = job.action.files().try_for_each(upload);
    }

    fn reused(&self) {
        if !self.identity.older.is_empty() {
            lock(&self.activity).used_older.clone_from(&self.identity.older);
        }
    }

    fn release(&self) {
        self.stack
            .containers
            .remove_ours(|spawned| spawned.application == self.id, &self.stack.invoker);
    }

    fn close(&self) -> Remarks {
        let Stack { connection, files, .. } = &*self.stack;
        let (activity, label) =
            (std::mem::take(&mut *lock(&self.activity)), &connection.client.label);
        for (id, command) in &activity.unstopped {
            if !(Running { connection, id }).clear_if_ended(files) {
                connection.warn(format!(
                    "`{command}` could not be stopped, and may run on as {id} on {label}. It keeps its container \
                     busy until it ends, and may then leave its output there as a dataset"
                ));
            }
        }
        let mut remarks = self.stack.close();
        for older in &activity.used_older {
            remarks.note(format!(
                "{} was tested in a container that has been up on {label} since {}, and may hold an older image; \
                 remove container {} there to test a rebuild",
                self.id.0, older.registered_at, older.id
            ));
        }
        remarks
    }
}

impl Application {
    fn invocation(&self, job: &Job) -> Result<(&Command, Invocation), RunError> {
        let (command, bound) = self.spec.bind(job.action)?;
        let mut arguments = Vec::new();
        for (name, value) in bound {
            let value = match &value {
                Value::File { filename, source } => {
                    json!({"data_file_id": self.stack.files.upload(filename, source, job)?})
                }
                plain => plain.to_json(),
            };
            arguments.push((name, value));
        }
        Ok((command, Invocation::new(&self.id, &command.name, arguments)))
    }

    fn start(&self, invocation: &Invocation, job: &Job) -> Result<Started, RunError> {
        let is_taken = |activity: &Activity| activity.running > 0 && !activity.has_own_containers;
        if is_taken(&lock(&self.activity)) {
            return Err(RunError::Busy(Busy::Ours));
        }
        let started = if self.may_spawn {
            self.start_on_demand(invocation, job)?
        } else {
            let id = self.accepted(self.stack.invoker.invoke(invocation, job.stop)?)?;
            Started { id, container: None, is_in_our_container: false }
        };
        let mut activity = lock(&self.activity);
        (activity.running, activity.is_jammed) = (activity.running + 1, false);
        Ok(started)
    }

    fn accepted(&self, invoked: Invoked) -> Result<String, RunError> {
        let (slug, label) = (&self.id.0, &self.stack.connection.client.label);
        match invoked {
            Invoked::Started { id } => Ok(id),
            Invoked::Busy => Err(RunError::Busy(self.busy())),
            Invoked::CannotSpawn(message) => Err(RunError::Unavailable(format!(
                "{label} starts no container of {slug}; remove some of those that it has ({message})"
            ))),
            Invoked::NoContainer(message) => Err(RunError::Unavailable(format!(
                "no container of {slug} answers on {label}; start it ({message})"
            ))),
        }
    }

    fn busy(&self) -> Busy {
        let activity = lock(&self.activity);
        match activity.unstopped.last().filter(|_| activity.is_jammed) {
            _ if activity.running > 0 => Busy::Ours,
            Some((_, command)) => Busy::Stuck(format!(
                "this run's own `{command}`, which did not end and could not be stopped; restart its container"
            )),
            None => Busy::Stuck(
                "someone else's work; close its interactive session, or restart its container"
                    .into(),
            ),
        }
    }

    fn start_on_demand(&self, invocation: &Invocation, job: &Job) -> Result<Started, RunError> {
        let Stack { containers, invoker, connection, .. } = &*self.stack;
        let change = containers.change();
        let is_spare = |spawned: &Spawned| spawned.commands == 0;
        loop {
            let (before, sent) = (containers.now()?, Instant::now());
            let invoked = invoker.invoke(invocation, job.stop);
            let took = sent.elapsed();
            match invoked {
                Ok(Invoked::Started { id }) => {
                    return self.find_container(id, &before, took, &change);
                }
                // A container is listed as busy until its next heartbeat, and gets no work meanwhile.
                Ok(Invoked::Busy)
                    if self.is_worth_respawning()
                        && change.remove_one(
                            |spawned| spawned.application == self.id && is_spare(spawned),
                            invoker,
                        ) => {}
                Ok(Invoked::CannotSpawn(_)) if change.remove_one(is_spare, invoker) => {}
                Ok(Invoked::CannotSpawn(_)) if change.has_any() => {
                    return Err(RunError::Busy(Busy::Ours));
                }
                Ok(refused) => return Err(self.accepted(refused).expect_err("it was refused")),
                Err(error) => {
                    // The server starts the container before it looks at the call.
                    let is_ours = |new: &&Instance| {
                        new.runs(&self.id) && new.owner_user_id == connection.client.user
                    };
                    let now = containers.now().unwrap_or_default();
                    now.iter()
                        .filter(|now| now.is_new_since(&before))
                        .filter(is_ours)
                        .for_each(|new| change.adopt(new));
                    return Err(error);
                }
            }
        }
    }

    fn is_worth_respawning(&self) -> bool {
        let activity = lock(&self.activity);
        activity.last_spawn.is_some_and(|spawn| spawn * 2 < activity.last_command.min(HEARTBEAT))
    }

    /// `took` is how long the invocation did.
    fn find_container(
        &self,
        id: String,
        before: &[Instance],
        took: Duration,
        change: &Change,
    ) -> Result<Started, RunError> {
        let Stack { containers, connection, files, .. } = &*self.stack;
        let running = Running { connection, id: &id };
        let found = running.fetch(PATIENCE).and_then(|calculation| {
            let is_it = |listed: &Instance| {
                Some(&listed.private_inbox) == calculation.client_private_inbox.as_ref()
            };
            Ok(containers.now()?.into_iter().find(is_it))
        });
        let container = found.inspect_err(|_| _ = running.stop(files))?;
        let mut is_in_our_container = false;
        if let Some(container) = &container {
            if !container.has_owner() && self.shared_containers > 1 {
                running.stop(files);
                let jam = would_jam(&self.id, &connection.client.label, self.shared_containers);
                return Err(RunError::Unavailable(format!(
                    "the server does not take QCRBOX_USER with this token. {jam}"
                )));
            }
            let mut activity = lock(&self.activity);
            activity.has_own_containers = container.has_owner();
            if container.is_new_since(before) {
                activity.last_spawn = Some(took);
                change.adopt(container);
            }
            is_in_our_container = containers.command_started(&container.private_inbox);
            if container.was_spawned()
                && !is_in_our_container
                && container.is_new_since(&activity.used_older)
            {
                activity.used_older.push(container.clone());
            }
        }
        Ok(Started { id, container, is_in_our_container })
    }

    /// Frees the container of a calculation that has not ended, as far as the server allows.
    fn abandon(&self, running: &Running, started: &Started, command: &Command) {
        let Stack { containers, invoker, files, .. } = &*self.stack;
        let is_stopped = if self.listed.is_cli(&command.name) {
            running.stop_in_haste(files)
        } else {
            running.stop(files)
        };
        match &started.container {
            // Even after a stop, the command's process lives on in there.
            Some(container) if started.is_in_our_container => {
                containers.remove_ours(
                    |spawned| spawned.inbox == container.private_inbox && spawned.commands == 1,
                    invoker,
                );
            }
            _ if is_stopped => {}
            _ => {
                let mut activity = lock(&self.activity);
                activity.unstopped.push((started.id.clone(), command.name.clone()));
                activity.is_jammed = true;
            }
        }
    }

    fn ended(&self, started: &Started, took: Duration) {
        if let Some(container) = started.container.as_ref().filter(|_| started.is_in_our_container)
        {
            self.stack.containers.command_ended(&container.private_inbox);
        }
        let mut activity = lock(&self.activity);
        (activity.running, activity.last_command) = (activity.running - 1, took);
    }

    /// Fetches the outputs of a calculation that has ended, and removes them from the server.
    fn collect(&self, calculation: &Calculation, command: &Command) -> Result<Produced, RunError> {
        let Stack { connection, files, .. } = &*self.stack;
        let mut produced = ending::read(calculation, |text| connection.client.redact(text));
        let datasets = calculation.datasets();
        let downloaded = match datasets.last() {
            Some(dataset) if produced.outcome.succeeded() => {
                files.download(dataset, command, &mut produced)
            }
            Some(_) | None => Ok(()),
        };
        datasets.iter().for_each(|dataset| files.discard(dataset));
        downloaded?;
        ending::mistrust_empty_success(&mut produced, command);
        Ok(produced)
    }
}
