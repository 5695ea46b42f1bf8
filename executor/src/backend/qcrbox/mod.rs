//! Runs commands on QCrBox stacks of either generation.

mod api;
mod application;
mod calculation;
mod connection;
mod containers;
mod ending;
mod files;
mod http;
mod identity;
mod invoke;
mod stack;

pub use http::{Server, ServerSettingsError};

use super::{Fingerprint, NoTarget, Target, Targets};
use stack::Stack;
use std::sync::Arc;

/// Every configured stack, or why it cannot be used.
pub(super) struct Stacks(Vec<Result<Arc<Stack>, NoTarget>>);

impl Stacks {
    pub fn connect(server: &Server) -> Result<Self, ServerSettingsError> {
        let mut clients: Vec<http::Client> = Vec::new();
        for url in &server.urls {
            let client = http::Client::new(url, server)?;
            if clients.iter().all(|other| other.label != client.label) {
                clients.push(client);
            }
        }
        Ok(Stacks(std::thread::scope(|scope| {
            let greet = |client| scope.spawn(|| Stack::greet(client).map(Arc::new));
            let greetings: Vec<_> = clients.into_iter().map(greet).collect();
            greetings
                .into_iter()
                .map(|greeting| greeting.join().expect("a greeting does not panic"))
                .collect()
        })))
    }

    /// Stacks that did not answer, where others did.
    pub fn left_out(&self) -> impl Iterator<Item = String> {
        let some_answered = self.0.iter().any(Result::is_ok);
        let down = self.0.iter().filter_map(|stack| stack.as_ref().err());
        down.filter(move |_| some_answered).map(|cause| format!("a stack was left out: {cause}"))
    }

    pub fn targets(&self, slug: &str, version: &str, fingerprint: Option<&Fingerprint>) -> Targets {
        let (mut targets, mut causes) = (Vec::<Target>::new(), Vec::new());
        for stack in &self.0 {
            let listed = stack.clone().and_then(|stack| Ok((stack.spec(slug, version)?, stack)));
            match listed {
                // A stack that has the application but cannot run it is not passed over in silence.
                Ok((listed, stack)) => {
                    targets.push(application::target(stack, listed, fingerprint)?)
                }
                Err(NoTarget(cause)) => causes.push(cause),
            }
        }
        if targets.is_empty() { Err(NoTarget(causes.join("\n"))) } else { Ok(targets) }
    }
}
