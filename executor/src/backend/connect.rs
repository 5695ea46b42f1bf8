//! Chooses the backend of each system, and reads the identities of its sites.

use super::{Backend, Site, Sites, builtin, local, qcrbox, sbml};
use crate::Error;
use crate::identity::{Basis, Identity, Probe};
use crate::process::Launcher;
use crate::settings::{Application, BackendChoice, Fingerprint, Settings, Simulator};
use plan::System;
use plan::glob::FileGlob;
use plan::spec::BUILTIN_SLUG;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::ScopedJoinHandle;
use std::time::Instant;

/// Finds the sites of each system and reads their identities. Runs no command under test.
pub fn connect(
    systems: &[System],
    settings: &Settings,
    notes: &mut Vec<String>,
) -> Result<Vec<Sites>, Error> {
    let unconfigured = Application::default();
    let launcher = Launcher { secret_variables: settings.server.secret_variables.clone() };
    let mut stacks = None;
    let mut all = Vec::new();
    for system in systems {
        let Some((slug, version)) = system.application() else {
            all.push(Ok(vec![sbml::site(&settings.sbml, launcher.clone())?]));
            continue;
        };
        let application = settings.applications.get(slug).unwrap_or(&unconfigured);
        let fingerprint = application.fingerprint.as_ref();
        let mut sites = match &application.backend {
            _ if slug == BUILTIN_SLUG => Ok(vec![builtin::site()]),
            BackendChoice::Local(local) => {
                local::site(local, (slug, version), fingerprint, launcher.clone())
                    .map(|site| vec![site])
            }
            BackendChoice::Qcrbox => match &stacks {
                Some(stacks) => stacks,
                None => stacks.insert(qcrbox::Stacks::connect(&settings.server)?),
            }
            .sites(slug, version, fingerprint),
        };
        for site in sites.iter_mut().flatten().filter(|_| application.never_cache) {
            (site.site.identity.basis, site.probe) = (Basis::Absent(None), None);
        }
        all.push(sites);
    }
    notes.extend(stacks.iter().flat_map(qcrbox::Stacks::notes));
    read_fingerprints(systems, all, settings.cache.enabled)
}

/// A site whose fingerprint has yet to be read.
pub(super) struct Candidate {
    pub site: Site,
    pub probe: Option<Probe>,
}

impl Candidate {
    /// A site on this machine, which has an identity only if a fingerprint is configured.
    pub fn fingerprinted(
        backend: Arc<dyn Backend>,
        constant: &impl serde::Serialize,
        fingerprint: Option<&Fingerprint>,
        implied_files: Vec<PathBuf>,
        section: &str,
    ) -> Self {
        let advice = || {
            Basis::Absent(Some(format!(
                "add a `fingerprint` under `{section}` in qcrbox-suite.yaml"
            )))
        };
        let identity =
            Identity::new(constant, fingerprint.map_or_else(advice, |_| Basis::Sufficient));
        let probe = fingerprint.map(|fingerprint| Probe {
            fingerprint: fingerprint.clone(),
            implied_files,
            url: None,
        });
        Candidate { site: Site { backend, identity, stack: None }, probe }
    }

    /// A site that is part of this program.
    pub fn built_in(backend: Arc<dyn Backend>) -> Self {
        let identity = Identity::new(&crate::identity::checker(), Basis::Sufficient);
        Candidate { site: Site { backend, identity, stack: None }, probe: None }
    }
}

/// All at once, since each may run a slow command.
fn read_fingerprints(
    systems: &[System],
    all: Vec<Result<Vec<Candidate>, String>>,
    needed: bool,
) -> Result<Vec<Sites>, Error> {
    let began = Instant::now();
    std::thread::scope(|scope| {
        let start = |Candidate { site, probe }| {
            (
                site,
                probe.filter(|_| needed).map(|probe| {
                    scope.spawn(|| probe.read().map(|reading| (Arc::new(probe), reading)))
                }),
            )
        };
        let started: Vec<Result<Vec<_>, String>> =
            all.into_iter().map(|sites| Ok(sites?.into_iter().map(start).collect())).collect();
        let finish =
            |system: &System,
             (mut site, thread): (Site, Option<ScopedJoinHandle<Result<_, String>>>)| {
                let reading = thread
                    .map(|thread| thread.join().expect("reading a fingerprint does not panic"))
                    .transpose();
                site.identity.fingerprint = reading.map_err(|cause| {
                    Error::Setup(format!("the fingerprint of {system}: {cause}"))
                })?;
                site.identity.reading_time = began.elapsed();
                Ok(site)
            };
        let connected = systems.iter().zip(started).map(|(system, sites)| match sites {
            Ok(sites) => {
                sites.into_iter().map(|site| finish(system, site)).collect::<Result<_, _>>().map(Ok)
            }
            Err(cause) => Ok(Err(cause)),
        });
        connected.collect()
    })
}

/// The files whose content is part of some identity.
pub fn fingerprinted_files(settings: &Settings) -> Vec<FileGlob> {
    let applications = settings.applications.values();
    let listed = applications
        .clone()
        .map(|application| &application.fingerprint)
        .chain([&settings.sbml.fingerprint])
        .flatten();
    let listed = listed.flat_map(|fingerprint| {
        fingerprint.files.iter().filter_map(|pattern| FileGlob::new(&fingerprint.folder, pattern))
    });
    let local = applications.flat_map(|application| match &application.backend {
        BackendChoice::Local(local) => local::implied_files(local),
        BackendChoice::Qcrbox => Vec::new(),
    });
    let simulator = settings.sbml.simulator.iter().flat_map(|simulator| match simulator {
        Simulator::Wrapper(line) | Simulator::Worker(line) => sbml::implied_files(line),
        Simulator::Outputs(folder) => vec![folder.clone()],
    });
    listed.chain(local.chain(simulator).map(|path| FileGlob::all_of(&path))).collect()
}

/// The words of a command line that name files, also after `=`. Those count towards an identity.
pub(super) fn named_files<'a>(
    words: impl IntoIterator<Item = &'a str>,
    folder: &Path,
) -> Vec<PathBuf> {
    let candidates = words
        .into_iter()
        .flat_map(|word| [word].into_iter().chain(word.split_once('=').map(|(_, value)| value)));
    candidates.map(|word| folder.join(word)).filter(|path| path.is_file()).collect()
}
