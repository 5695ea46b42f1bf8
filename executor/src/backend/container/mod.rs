//! Runs an application straight from its image, in one container for each slot.

mod agent;
mod engine;
mod fleet;
mod overlay;

pub(super) use fleet::Fleet;

use super::command::{Call, REVISION, Runner};
use super::{
    Backend, Build, BuildSource, Fingerprint, FingerprintSource, Job, NoTarget, RunError, Slots,
    Target,
};
use crate::outcome::{IoContext, Meaning, Produced, Remarks};
use crate::process::{CommandLine, Launcher, Stop, temp};
use agent::{Container, ContainerSite};
use engine::{Engine, Image};
use overlay::Overlay;
use plan::Digest;
use plan::spec::Spec;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

#[derive(Clone)]
pub struct ContainerApplication {
    pub image: String,
    /// `docker`, or a program that takes the same arguments.
    pub engine: CommandLine,
    /// Absolute. Without it, the spec is read from the image.
    pub spec_path: Option<PathBuf>,
    /// Whether the files beside `spec_path` are laid over those in the image.
    pub overlays_sources: bool,
    /// The real paths of what this run writes, which is none of those files.
    pub outputs: Vec<PathBuf>,
    /// Whether a file or folder beside the spec belongs to the tests, and not to the application.
    pub is_of_tests: fn(&Path) -> bool,
    pub has_network: bool,
    pub max_containers: Option<NonZeroUsize>,
    /// The error says what is wrong with the file.
    pub read_spec: fn(&Path) -> Result<Spec, String>,
}

struct Application {
    settings: ContainerApplication,
    id: (String, String),
    engine: Engine,
    image: Image,
    overlay: Overlay,
    fleet: Arc<Fleet>,
    /// Read in the first container, so that a cached run needs none.
    described: OnceLock<Described>,
}

struct Described {
    spec: Spec,
    /// In the container.
    path: PathBuf,
    runner: Runner,
}

pub(super) fn target(
    settings: &ContainerApplication,
    (slug, version): (&str, &str),
    fingerprint: Option<&Fingerprint>,
    launcher: &Launcher,
    fleet: &Arc<Fleet>,
) -> Result<Target, NoTarget> {
    let engine = Engine { line: settings.engine.clone(), launcher: launcher.clone() };
    let image = engine.inspect(&settings.image).map_err(|error| NoTarget(error.to_string()))?;
    let overlay = Overlay::read(settings).map_err(|error| NoTarget(error.to_string()))?;
    let interface = Digest::of_parts([
        b"container",
        REVISION.as_bytes(),
        &image.content.0,
        &overlay.digest().0,
    ]);
    let id = (slug.into(), version.into());
    Ok(Target {
        backend: Arc::new(Application {
            settings: settings.clone(),
            id,
            engine,
            image,
            overlay,
            fleet: fleet.clone(),
            described: OnceLock::new(),
        }),
        server: None,
        slots: Slots::Local(settings.max_containers.map(usize::from)),
        interface,
        build: BuildSource::Known(Build::default()),
        fingerprint: fingerprint.map(|configured| FingerprintSource {
            configured: configured.clone(),
            implied_files: Vec::new(),
            variables: Vec::new(),
        }),
        never_cache: settings.has_network,
        observes: None,
    })
}

impl ContainerApplication {
    /// The files of the checkout that count in its identity, or their folder.
    pub(super) fn sources(&self) -> Option<&Path> {
        let spec = self.spec_path.as_deref()?;
        Some(if self.overlays_sources { plan::disk::folder_of(spec) } else { spec })
    }
}

impl Backend for Application {
    fn interface(&self) -> Option<&Spec> {
        None
    }

    fn run(&self, job: &Job) -> Result<Produced, RunError> {
        let mut container = self.fleet.take(&self.id, || self.start(job.stop))?;
        let Described { spec, runner, .. } =
            self.described.get().expect("its first container has read it");
        let (command, bound) = match spec.bind(job.action) {
            Ok(fitting) => fitting,
            Err(misfits) => {
                container.put_back();
                return Err(misfits.into());
            }
        };
        let staged = temp::Folder::new("inputs-")?;
        job.stage(staged.path())?;
        let work = self.image.work_folder();
        for (filename, _) in job.action.files() {
            let input =
                std::fs::File::open(staged.path().join(filename)).cannot("read", filename)?;
            container
                .put(&work.join(filename), input, false, job.stop)
                .map_err(|error| error.into_run_error())?;
        }
        let call = Call::new(command, bound, &work, staged.path());
        let produced = runner.run(call, &mut ContainerSite::new(&mut container, job.stop), job)?;
        if let Some(folder) = job.foreground {
            container.copy_out(&work, folder).map_err(|error| error.into_run_error())?;
        }
        // After a crash or a kill, a service may be in no better state than the command.
        if matches!(produced.outcome.ending.meaning(), Meaning::Status(_))
            && container.reset(job.stop)
        {
            container.put_back();
        }
        Ok(produced)
    }

    fn can_debug(&self) -> bool {
        true
    }

    fn settings(&self) -> Vec<(String, String)> {
        vec![(format!("image of {}", self.id.0), self.settings.image.clone())]
    }

    fn release(&self) {
        self.fleet.dismiss(&self.id);
    }

    fn close(&self) -> Remarks {
        self.release();
        let note = self.described.get().and_then(|described| described.runner.note(&self.id.0));
        Remarks { notes: Vec::from_iter(note), warnings: Vec::new() }
    }
}

impl Application {
    /// What keeps one container from starting would keep them all.
    fn start(&self, stop: &Stop) -> Result<Container, RunError> {
        let prepare = || {
            let mut container =
                Container::start(&self.engine, &self.image, self.settings.has_network)?;
            for folder in &self.overlay.folders {
                container.make_folder(&self.overlay.folder(&self.image).join(folder), stop)?;
            }
            for file in &self.overlay.files {
                container.put(
                    &self.overlay.folder(&self.image).join(&file.path),
                    &file.content[..],
                    file.is_executable,
                    stop,
                )?;
            }
            if self.settings.overlays_sources {
                container
                    .match_checkout(self.overlay.files.iter().map(|file| &*file.path), stop)?;
            }
            let described = match self.described.get() {
                Some(described) => described,
                None => {
                    let described = self.describe(&mut container, stop)?;
                    self.described.get_or_init(|| described)
                }
            };
            container.start_services(&described.path, stop)?;
            Ok(container)
        };
        prepare().map_err(|error: agent::AgentError| match error.into_run_error() {
            RunError::Cancelled(cancelled) => cancelled.into(),
            other => RunError::Unavailable(format!(
                "a container of {} cannot be used: {other}",
                self.settings.image
            )),
        })
    }

    fn describe(
        &self,
        container: &mut Container,
        stop: &Stop,
    ) -> Result<Described, agent::AgentError> {
        let given = self
            .settings
            .spec_path
            .as_deref()
            .and_then(Path::file_name)
            .map(|name| self.overlay.folder(&self.image).join(name));
        let candidates = given.map_or_else(|| container.specs(stop), |path| Ok(vec![path]))?;
        let (folder, mut others) = (temp::Folder::new("spec-")?, Vec::new());
        for path in candidates {
            let copy = folder.path().join(path.file_name().unwrap_or_default());
            let Some(blob) = container.get(&path, stop)? else { continue };
            std::fs::File::create(&copy)
                .and_then(|mut file| blob.copy(&mut file))
                .cannot("write", copy.display())?;
            match (self.settings.read_spec)(&copy) {
                Ok(spec) if (&spec.slug, &spec.version) == (&self.id.0, &self.id.1) => {
                    return Ok(Described { runner: Runner::new(&spec), spec, path });
                }
                Ok(spec) => others.push(format!(
                    "{} describes {} {}",
                    path.display(),
                    spec.slug,
                    spec.version
                )),
                Err(problem) => others.push(format!("{}: {problem}", path.display())),
            }
        }
        let (slug, version) = &self.id;
        let found = if others.is_empty() {
            format!("{} has no config_*.yaml", self.image.home.display())
        } else {
            others.join("\n")
        };
        Err(agent::AgentError::Refused(format!(
            "it has no spec of {slug} {version}; correct the suite or `image`, or give `spec`\n{found}"
        )))
    }
}
