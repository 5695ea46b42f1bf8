//! A simulator as a wrapper, started once per case, or as a worker, which takes many.

use super::outputs::Listing;
use super::{Sampling, add_result, simulation};
use crate::backend::{Backend, Job};
use crate::outcome::{Completed, Trouble, with_tail};
use crate::process::worker::Workers;
use crate::process::{self, Launcher};
use crate::settings::CommandLine;
use plan::spec::Spec;
use plan::{Action, Recipe, Simulation};
use serde_json::json;
use std::path::Path;

pub(super) struct Program {
    pub line: CommandLine,
    /// `None` for a wrapper.
    pub workers: Option<Workers>,
    pub launcher: Launcher,
    pub sampling: Sampling,
}

impl Backend for Program {
    fn interface(&self) -> Option<&Spec> {
        None
    }

    fn run(&self, job: &Job) -> Result<Completed, Trouble> {
        let simulation = simulation(job.action)?;
        let root = tempfile::Builder::new().prefix("qcrbox-suite-").tempdir()?;
        let (case_folder, output_folder) =
            (root.path().join(simulation.case), root.path().join("output"));
        std::fs::create_dir(&case_folder)?;
        std::fs::create_dir(&output_folder)?;
        job.stage(&case_folder)?;
        let mut completed = match &self.workers {
            Some(workers) => {
                self.ask_worker(workers, job, simulation, &case_folder, &output_folder)?
            }
            None => self.run_wrapper(job, simulation, root.path(), &output_folder)?,
        };
        job.free_slot();
        if completed.succeeded() {
            let printed =
                completed.outcome.last_words().map_or(&[][..], |stream| &completed.blobs[&stream]);
            let bytes = Listing::of(&output_folder)?.read(simulation.case);
            let bytes = bytes.map_err(|cause| {
                Trouble::Error(with_tail(
                    format!("the simulator reported success, but {cause}"),
                    printed,
                ))
            })?;
            add_result(&mut completed, simulation.case, bytes);
        }
        Ok(completed)
    }

    fn extend_recipe(&self, action: &Action, recipe: &mut Recipe) {
        self.sampling.extend_recipe(action, recipe);
    }

    fn close(&self) -> Vec<String> {
        self.workers.iter().for_each(Workers::close);
        Vec::new()
    }
}

impl Program {
    fn run_wrapper(
        &self,
        job: &Job,
        simulation: Simulation,
        cases: &Path,
        output: &Path,
    ) -> Result<Completed, Trouble> {
        let value = |letter| match letter {
            "d" => Some(cases.to_string_lossy().into_owned()),
            "n" => Some(simulation.case.into()),
            "o" => Some(output.to_string_lossy().into_owned()),
            "l" => Some(simulation.level.to_string()),
            "v" => Some(simulation.version.to_string()),
            _ => None,
        };
        let fill = |word| {
            let mut parts = str::split(word, '%');
            let first = parts.next().unwrap_or_default().to_owned();
            parts.fold(first, |filled, part| match part.get(..1).and_then(value) {
                Some(value) => filled + &value + &part[1..],
                None => filled + "%" + part,
            })
        };
        let written = &self.line.words[1..];
        let mut arguments: Vec<_> = written.iter().map(|word| fill(word)).collect();
        if arguments == written {
            arguments.extend(["d", "n", "o", "l", "v"].into_iter().filter_map(value));
        }
        let mut command = self.launcher.command(&self.line, &arguments)?;
        if simulation.stochastic {
            command
                .env("SBML_REPEATS", self.sampling.repeats.to_string())
                .env("SBML_SEED", self.sampling.seed.to_string());
        }
        let finished = process::run(&mut command, job.start())?;
        Ok(Completed::ended(finished.failure()?).with_streams(finished.streams))
    }

    fn ask_worker(
        &self,
        workers: &Workers,
        job: &Job,
        simulation: Simulation,
        folder: &Path,
        output: &Path,
    ) -> Result<Completed, Trouble> {
        let Simulation { case, level, version, stochastic } = simulation;
        let mut request = json!({
            "case": case,
            "level": level,
            "version": version,
            "model": folder.join(simulation.model_name()).to_string_lossy(),
            "settings": folder.join(format!("{case}-settings.txt")).to_string_lossy(),
            "output": output.join(format!("{case}.csv")).to_string_lossy(),
        });
        if stochastic {
            (request["repeats"], request["seed"]) =
                (self.sampling.repeats.into(), self.sampling.seed.into());
        }
        let start = || self.launcher.command(&self.line, &self.line.words[1..]);
        let reply = workers.with(job.revision, start, |worker| worker.ask(request, job.start()))?;
        let error =
            (!reply.ok).then(|| reply.error.unwrap_or_else(|| "the worker gave no reason".into()));
        Ok(Completed::ended(error).with_streams(reply.streams))
    }
}
