//! Runs commands on QCrBox stacks of either generation. Each application on a stack is one slot.

mod api;
mod follow;
mod http;
mod invoke;
mod stack;
mod transfer;

use super::{Backend, Candidate, Job, Site};
use crate::Error;
use crate::identity::{Basis, Identity, Probe};
use crate::outcome::{Completed, Trouble};
use crate::settings::{Fingerprint, Server};
use plan::Value;
use plan::spec::Spec;
use plan::text::{one_of, suggestion};
use serde_json::{Map, json};
use stack::Stack;
use std::sync::Arc;

/// Every configured stack, or why it cannot be used.
pub(super) struct Stacks(Vec<Result<Arc<Stack>, String>>);

impl Stacks {
    pub fn connect(server: &Server) -> Result<Self, Error> {
        let mut clients: Vec<http::Client> = Vec::new();
        for url in &server.urls {
            let client = http::Client::new(url, server).map_err(Error::Setup)?;
            if clients.iter().all(|other| other.label != client.label) {
                clients.push(client);
            }
        }
        Ok(Stacks(std::thread::scope(|scope| {
            let greetings: Vec<_> = clients
                .into_iter()
                .map(|client| scope.spawn(|| Stack::greet(client).map(Arc::new)))
                .collect();
            greetings
                .into_iter()
                .map(|greeting| greeting.join().expect("a greeting does not panic"))
                .collect()
        })))
    }

    /// Stacks that did not answer, where others did.
    pub fn notes(&self) -> Vec<String> {
        let down = self
            .0
            .iter()
            .filter_map(|stack| stack.as_ref().err())
            .filter(|_| self.0.iter().any(Result::is_ok));
        down.map(|cause| format!("a stack was left out: {cause}")).collect()
    }

    pub fn sites(
        &self,
        slug: &str,
        version: &str,
        fingerprint: Option<&Fingerprint>,
    ) -> Result<Vec<Candidate>, String> {
        let site = |stack: &Result<Arc<Stack>, String>| {
            site(stack.as_ref().map_err(String::clone)?, slug, version, fingerprint)
        };
        let (found, causes): (Vec<_>, Vec<_>) = self.0.iter().map(site).partition(Result::is_ok);
        match found.is_empty() {
            true => Err(causes.into_iter().filter_map(Result::err).collect::<Vec<_>>().join("\n")),
            false => found.into_iter().collect(),
        }
    }
}

fn site(
    stack: &Arc<Stack>,
    slug: &str,
    version: &str,
    fingerprint: Option<&Fingerprint>,
) -> Result<Candidate, String> {
    let label = &stack.client.label;
    let versions = || stack.applications.iter().filter(|application| application.slug == slug);
    let Some(application) = versions().find(|application| application.version == version) else {
        let slugs = stack.applications.iter().map(|application| application.slug.as_str());
        return Err(match versions().next() {
            Some(_) => format!(
                "{label} has no {slug} {version}; set `application_version` to {}",
                one_of(versions().map(|other| other.version.as_str()))
            ),
            None => format!(
                "{label} has no application `{slug}`; {}",
                suggestion(
                    slug,
                    slugs,
                    "start its container, or give it `backend: local` in qcrbox-suite.yaml. The server has"
                )
            ),
        });
    };
    let spec = application.spec();
    let basis = match stack.inboxes(slug, version).as_deref() {
        _ if fingerprint.is_some_and(|fingerprint| fingerprint.command.is_some()) => Basis::Sufficient,
        Some([only]) => Basis::Inbox(only.clone()),
        None | Some([]) => Basis::Unconfirmed(None),
        Some(_) => Basis::Absent(Some("it has several containers; stop all but one, or give it a `fingerprint` with a `command`".into())),
    };
    let probe = fingerprint.map(|fingerprint| Probe {
        fingerprint: fingerprint.clone(),
        implied_files: Vec::new(),
        url: Some(stack.client.base.clone()),
    });
    let identity = Identity::new(&spec, basis);
    let backend = Arc::new(Container { stack: stack.clone(), spec });
    Ok(Candidate { site: Site { backend, identity, stack: Some(label.clone()) }, probe })
}

/// One application on one stack.
struct Container {
    stack: Arc<Stack>,
    spec: Spec,
}

impl Backend for Container {
    fn interface(&self) -> Option<&Spec> {
        Some(&self.spec)
    }

    fn run(&self, job: &Job) -> Result<Completed, Trouble> {
        let stack = &self.stack;
        let (command, bound) = self.spec.bind(job.action).map_err(Trouble::Error)?;
        let mut arguments = Map::new();
        for (name, value) in bound {
            arguments.insert(
                name,
                match value {
                    Value::File { filename, source } => {
                        json!({"data_file_id": stack.upload(&filename, &source, job)?})
                    }
                    scalar => scalar.to_json(),
                },
            );
        }
        let invocation = api::Invocation {
            application_slug: self.spec.slug.clone(),
            application_version: self.spec.version.clone(),
            command_name: command.name.clone(),
            command_arguments: arguments,
        };
        let id = stack.invoke(&invocation, job.stop)?;
        let calculation = stack.follow(&id, job.start())?;
        job.free_slot();
        stack.collect(calculation, command)
    }

    fn prefetch(&self, job: &Job) {
        for (filename, source) in job.action.files() {
            if self.stack.upload(filename, source, job).is_err() {
                return;
            }
        }
    }

    fn close(&self) -> Vec<String> {
        self.stack.clean_up()
    }
}
