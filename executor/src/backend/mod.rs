//! The places where actions run.
//!
//! A backend is one module here, and one variant of [`BackendChoice`].

mod builtin;
mod command;
mod container;
mod job;
mod local;
mod observation;
mod qcrbox;
mod sbml;
mod target;

pub use container::ContainerApplication;
pub use local::LocalApplication;
pub use qcrbox::Server;
pub use sbml::{Sbml, Simulator};
pub use target::Fingerprint;

pub(crate) use job::{Busy, Host, Job, MadeBy, RunError};
pub(crate) use target::{Build, BuildSource, FingerprintSource, Format1Build, Slots, Target};

use crate::outcome::{Produced, Remarks};
use crate::process::Launcher;
use plan::glob::FileGlob;
use plan::spec::{BUILTIN_SLUG, Spec};
use plan::{Action, Recipe, System};
use std::collections::BTreeMap;

pub(crate) trait Backend: Send + Sync {
    /// The commands that it has, where actions can be held against them before anything runs.
    fn interface(&self) -> Option<&Spec>;

    fn run(&self, job: &Job) -> Result<Produced, RunError>;

    /// Does what can be done for a job while the slot is taken. A failure shows when it runs.
    fn prefetch(&self, _job: &Job) {}

    /// Adds whatever else an action's result depends on.
    fn extend_recipe(&self, _action: &Action, _recipe: &mut Recipe) {}

    /// Whether it ever adds anything there.
    fn extends_recipes(&self) -> bool {
        false
    }

    /// Whether it only hands on files that the recipe names. They then need no copy in the cache,
    /// and no run can contradict another.
    fn is_pure(&self) -> bool {
        false
    }

    /// Whether its commands are pure and take no time, so that they need no slot.
    fn is_instant(&self) -> bool {
        false
    }

    /// Whether it can give a command the terminal, and show the files that it converts.
    fn can_debug(&self) -> bool {
        false
    }

    /// What reports should say of how it was set up: each a name and a value.
    fn settings(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Says that a stored result of its build was used.
    fn reused(&self) {}

    /// Gives back what it holds, once no more of its actions will run.
    fn release(&self) {}

    /// Cleans up, and returns what the user should know.
    fn close(&self) -> Remarks {
        Remarks::default()
    }
}

/// What the test machine says of the systems under test. A plan names no program and no server.
#[derive(Clone)]
pub struct BackendSettings {
    pub server: Server,
    pub applications: BTreeMap<String, Application>,
    pub sbml: Sbml,
    /// How many containers may run at once, in all.
    pub containers: usize,
    /// The environment variables that hold our secrets, which commands under test do not inherit.
    pub secret_variables: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Application {
    pub backend: BackendChoice,
    pub fingerprint: Option<Fingerprint>,
    pub never_cache: bool,
}

#[derive(Clone, Default)]
pub enum BackendChoice {
    #[default]
    Qcrbox,
    Local(LocalApplication),
    Container(ContainerApplication),
}

/// A mistake in the settings, which keeps every case from running.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error(transparent)]
    Server(#[from] qcrbox::ServerSettingsError),
    #[error(transparent)]
    Simulator(#[from] sbml::SimulatorError),
}

/// Why a system has no target, which costs only its own cases.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub(crate) struct NoTarget(pub String);

pub(crate) type Targets = Result<Vec<Target>, NoTarget>;

/// Finds the targets of each system. Runs no command under test.
pub(crate) fn connect(
    systems: &[System],
    settings: &BackendSettings,
    remarks: &mut Remarks,
) -> Result<Vec<Targets>, SetupError> {
    let unconfigured = Application::default();
    let launcher = Launcher { secret_variables: settings.secret_variables.clone() };
    let fleet = std::sync::Arc::new(container::Fleet::new(settings.containers));
    let mut stacks = None;
    let mut all = Vec::new();
    for system in systems {
        let (slug, version) = match system {
            System::Application { slug, version } => (slug, version),
            System::Sbml => {
                all.push(Ok(vec![sbml::target(&settings.sbml, &launcher)?]));
                continue;
            }
        };
        let application = settings.applications.get(slug).unwrap_or(&unconfigured);
        let fingerprint = application.fingerprint.as_ref();
        let mut targets = match &application.backend {
            _ if slug == BUILTIN_SLUG => Ok(vec![builtin::target()]),
            BackendChoice::Local(local) => {
                local::target(local, slug, version, fingerprint, &launcher)
                    .map(|target| vec![target])
            }
            BackendChoice::Container(container) => {
                container::target(container, (slug, version), fingerprint, &launcher, &fleet)
                    .map(|target| vec![target])
            }
            BackendChoice::Qcrbox => {
                let stacks = match &stacks {
                    Some(stacks) => stacks,
                    None => stacks.insert(qcrbox::Stacks::connect(&settings.server)?),
                };
                stacks.targets(slug, version, fingerprint)
            }
        };
        for target in targets.iter_mut().flatten() {
            target.never_cache |= application.never_cache;
        }
        all.push(targets);
    }
    stacks.iter().flat_map(qcrbox::Stacks::left_out).for_each(|warning| remarks.warn(warning));
    Ok(all)
}

/// The files whose content is part of some build's identity.
pub fn fingerprinted_files(settings: &BackendSettings) -> Vec<FileGlob> {
    let mut fingerprints = Vec::from_iter(&settings.sbml.fingerprint);
    let mut implied: Vec<_> = settings.sbml.simulator.iter().flat_map(Simulator::files).collect();
    for application in settings.applications.values() {
        fingerprints.extend(&application.fingerprint);
        match &application.backend {
            BackendChoice::Local(local) => implied.extend(local.implied_files()),
            BackendChoice::Container(container) => {
                implied.extend(container.sources().map(Into::into))
            }
            BackendChoice::Qcrbox => {}
        }
    }
    let listed = fingerprints.into_iter().flat_map(|fingerprint| {
        fingerprint.files.iter().filter_map(|pattern| FileGlob::new(&fingerprint.folder, pattern))
    });
    listed.chain(implied.iter().map(|path| FileGlob::all_of(path))).collect()
}

/// To be called before any HTTP client is made.
#[expect(deprecated, reason = "the only other provider takes a quarter of the build time")]
pub(crate) fn use_tls() {
    // It fails only if it has been done already.
    let _ = rustls::crypto::ring::default_provider().install_default();
}
