//! The three ways to get an SBML simulator's output.

mod outputs;
mod simulator;

use super::target::named_files;
use super::{Fingerprint, RunError, Target};
use crate::outcome::{Blob, IoContext, IoError, Produced};
use crate::process::{CommandLine, Launcher};
use plan::{Action, Digest, Recipe, Simulation};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

#[derive(Clone)]
pub struct Sbml {
    pub simulator: Option<Simulator>,
    pub fingerprint: Option<Fingerprint>,
    /// The number of runs behind a stochastic result.
    pub repeats: u64,
    pub seed: u64,
}

#[derive(Clone)]
pub enum Simulator {
    Wrapper(CommandLine),
    Worker(CommandLine),
    Outputs(PathBuf),
}

#[derive(Debug, thiserror::Error)]
pub enum SimulatorError {
    #[error(
        "SBML cases need a simulator: pass --wrapper, --worker or --outputs, or set one under `sbml` in qcrbox-suite.yaml"
    )]
    Missing,
    #[error(transparent)]
    Outputs(#[from] IoError),
}

impl Simulator {
    /// The program and the files among its arguments, or the folder of outputs.
    pub fn files(&self) -> Vec<PathBuf> {
        match self {
            Simulator::Wrapper(line) | Simulator::Worker(line) => {
                let arguments =
                    named_files(line.arguments().iter().map(String::as_str), &line.folder);
                line.find_program().into_iter().chain(arguments).collect()
            }
            Simulator::Outputs(folder) => vec![folder.clone()],
        }
    }
}

pub(super) fn target(settings: &Sbml, launcher: &Launcher) -> Result<Target, SimulatorError> {
    let sampling =
        Sampling { repeats: settings.repeats, seed: settings.seed, is_used: false.into() };
    let chosen = settings.simulator.as_ref().ok_or(SimulatorError::Missing)?;
    let (line, kind, workers) = match chosen {
        Simulator::Wrapper(line) => (line, "wrapper", None),
        Simulator::Worker(line) => (line, "worker", Some(Default::default())),
        Simulator::Outputs(folder) => {
            let found = outputs::Existing::list(folder, sampling)
                .cannot("list --outputs", folder.display())?;
            return Ok(Target::built_in(Arc::new(found), "outputs"));
        }
    };
    let backend = simulator::Simulator {
        line: line.clone(),
        workers,
        launcher: launcher.clone(),
        sampling,
        observation: Default::default(),
        retried: Default::default(),
    };
    let interface = Digest::of_parts(
        [kind.as_bytes()].into_iter().chain(line.words.iter().map(String::as_bytes)),
    );
    Ok(Target::local(
        Arc::new(backend),
        interface,
        settings.fingerprint.as_ref(),
        || chosen.files(),
        "sbml:",
    ))
}

/// How a stochastic case is sampled.
struct Sampling {
    repeats: u64,
    seed: u64,
    is_used: AtomicBool,
}

impl Sampling {
    fn extend_recipe(&self, action: &Action, recipe: &mut Recipe) {
        if Simulation::of(action).is_some_and(|simulation| simulation.stochastic) {
            recipe.add_setting("repeats", self.repeats);
            recipe.add_setting("seed", self.seed);
            self.is_used.store(true, Relaxed);
        }
    }

    /// For a case that fails with the first. It is far from those that `--repeat` counts through.
    fn second_seed(&self) -> u64 {
        self.seed.wrapping_add(1_000_000)
    }

    fn settings(&self, simulator: String) -> Vec<(String, String)> {
        let own = [("repeats", self.repeats), ("seed", self.seed)]
            .into_iter()
            .filter(|_| self.is_used.load(Relaxed));
        own.map(|(name, value)| (name.into(), value.to_string()))
            .chain([("simulator".into(), simulator)])
            .collect()
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the plan's action is not an SBML case")]
struct NotASimulation;

fn simulation(action: &Action) -> Result<Simulation<'_>, RunError> {
    Simulation::of(action).ok_or(RunError::other(NotASimulation))
}

fn add_result(produced: &mut Produced, case: &str, blob: Blob) {
    produced.add_output(Simulation::RESULTS, &format!("{case}.csv"), true, blob);
}
