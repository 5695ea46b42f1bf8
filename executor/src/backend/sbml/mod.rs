//! The three ways to get an SBML simulator's output.

mod outputs;
mod simulator;

use super::{Candidate, named_files};
use crate::Error;
use crate::outcome::{Completed, Trouble};
use crate::process::Launcher;
use crate::settings::{CommandLine, Sbml, Simulator};
use plan::{Action, Recipe, Simulation};
use std::path::PathBuf;
use std::sync::Arc;

pub(super) fn site(settings: &Sbml, launcher: Launcher) -> Result<Candidate, Error> {
    let sampling = Sampling { repeats: settings.repeats, seed: settings.seed };
    let (line, is_worker) = match &settings.simulator {
        Some(Simulator::Wrapper(line)) => (line, false),
        Some(Simulator::Worker(line)) => (line, true),
        Some(Simulator::Outputs(folder)) => {
            let found = outputs::Existing::list(folder, sampling);
            let found = found.map_err(|error| {
                Error::Setup(format!("--outputs {}: {error}", folder.display()))
            })?;
            return Ok(Candidate::built_in(Arc::new(found)));
        }
        None => {
            let advice = "SBML cases need a simulator: pass --wrapper, --worker or --outputs, or set one under `sbml` in qcrbox-suite.yaml";
            return Err(Error::Setup(advice.into()));
        }
    };
    let backend = simulator::Program {
        line: line.clone(),
        workers: is_worker.then(Default::default),
        launcher,
        sampling,
    };
    let constant = (&line.words, is_worker);
    Ok(Candidate::fingerprinted(
        Arc::new(backend),
        &constant,
        settings.fingerprint.as_ref(),
        implied_files(line),
        "sbml:",
    ))
}

/// The program, and the files among its arguments.
pub fn implied_files(line: &CommandLine) -> Vec<PathBuf> {
    line.program()
        .into_iter()
        .chain(named_files(line.words[1..].iter().map(String::as_str), &line.folder))
        .collect()
}

/// How a stochastic case is sampled.
#[derive(Clone, Copy)]
struct Sampling {
    repeats: u64,
    seed: u64,
}

impl Sampling {
    fn extend_recipe(&self, action: &Action, recipe: &mut Recipe) {
        if Simulation::of(action).is_some_and(|simulation| simulation.stochastic) {
            recipe.add("repeats", self.repeats).add("seed", self.seed);
        }
    }
}

fn simulation(action: &Action) -> Result<Simulation<'_>, Trouble> {
    Simulation::of(action)
        .ok_or_else(|| Trouble::Error("the plan's action is not an SBML case".into()))
}

fn add_result(completed: &mut Completed, case: &str, bytes: Vec<u8>) {
    completed.add_output("results", &format!("{case}.csv"), true, bytes);
}
