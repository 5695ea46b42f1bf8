//! A simulator as a wrapper, started once per case, or as a worker, which takes many.

use super::outputs::Listing;
use super::{Sampling, add_result, simulation};
use crate::backend::observation::Observation;
use crate::backend::{Backend, Job, RunError};
use crate::outcome::{Ending, IoContext, Produced, Remarks};
use crate::process::temp::{self, Folder};
use crate::process::worker::{Answer, Limits, Worker};
use crate::process::{self, CommandLine, Launcher, ProcessError, Program};
use plan::limits::FILE_BYTES;
use plan::spec::Spec;
use plan::sync::lock;
use plan::{Action, Digest, Recipe, Simulation};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// Idle workers, each with the revision of the fingerprint that it was started under.
type Workers = Mutex<Vec<(Worker, Option<Digest>)>>;

pub(super) struct Simulator {
    pub line: CommandLine,
    /// `None` for a wrapper.
    pub workers: Option<Workers>,
    pub launcher: Launcher,
    pub sampling: Sampling,
    pub observation: Observation,
    /// The cases that a used worker died on, and a fresh one did not.
    pub retried: Mutex<Vec<String>>,
}

/// Where and how one case is simulated.
struct Sample {
    cases: Folder,
    case: PathBuf,
    output: PathBuf,
    result: PathBuf,
    seed: u64,
}

impl Backend for Simulator {
    fn interface(&self) -> Option<&Spec> {
        None
    }

    fn run(&self, job: &Job) -> Result<Produced, RunError> {
        let simulation = simulation(job.action)?;
        let mut first = self.simulate(job, simulation, self.sampling.seed)?;
        if !simulation.stochastic || !job.fails_by_chance(&first) {
            return Ok(first);
        }
        let mut second = self.simulate(job, simulation, self.sampling.second_seed())?;
        let failed = first
            .outcome
            .output(None)
            .ok()
            .and_then(|output| first.blobs.remove(&output.content.digest));
        if let Some(blob) = failed.filter(|_| second.outcome.succeeded()) {
            second.add_output(Simulation::FIRST_SAMPLE, "first-seed.csv", false, blob);
        }
        Ok(second)
    }

    fn settings(&self) -> Vec<(String, String)> {
        self.sampling.settings(self.line.words.join(" "))
    }

    fn extend_recipe(&self, action: &Action, recipe: &mut Recipe) {
        self.sampling.extend_recipe(action, recipe);
    }

    fn extends_recipes(&self) -> bool {
        true
    }

    fn close(&self) -> Remarks {
        self.workers.iter().for_each(|workers| lock(workers).clear());
        let mut retried = lock(&self.retried);
        retried.sort();
        let warning = format!(
            "a worker that had run other cases died on {}, and a fresh one did not",
            retried.join(", ")
        );
        Remarks {
            warnings: Vec::from_iter((!retried.is_empty()).then_some(warning)),
            notes: Vec::new(),
        }
    }
}

impl Simulator {
    fn simulate(&self, job: &Job, simulation: Simulation, seed: u64) -> Result<Produced, RunError> {
        let cases = Folder::new("sbml-")?;
        let (case, output) = (cases.path().join(simulation.case), cases.path().join("output"));
        std::fs::create_dir(&case)
            .and(std::fs::create_dir(&output))
            .cannot("make a folder in", cases.path().display())?;
        job.stage(&case)?;
        let sample = Sample {
            result: output.join(format!("{}.csv", simulation.case)),
            cases,
            case,
            output,
            seed,
        };
        let mut produced = self.observation.run(job, |is_observed| {
            Ok(match &self.workers {
                Some(workers) => self.ask_worker(workers, job, simulation, &sample, is_observed)?,
                None => self.run_wrapper(job, simulation, &sample, is_observed)?,
            })
        })?;
        if produced.outcome.succeeded() {
            match Listing::of(&sample.output)
                .cannot("list", sample.output.display())?
                .open(simulation.case)
            {
                Ok(blob) => add_result(&mut produced, simulation.case, blob),
                Err(cause) => produced.overrule(Ending::Unfinished(format!(
                    "the simulator reported success, but {cause}"
                ))),
            }
        }
        Ok(produced)
    }

    fn program(&self, is_observed: bool) -> Result<Program, ProcessError> {
        let mut program = self.launcher.program(&self.line)?;
        if is_observed {
            program.observe(&self.line, None)?;
        }
        Ok(program)
    }

    fn run_wrapper(
        &self,
        job: &Job,
        simulation: Simulation,
        sample: &Sample,
        is_observed: bool,
    ) -> Result<Produced, ProcessError> {
        let mut program = self.program(is_observed)?;
        let values =
            WrapperValues { simulation, cases: sample.cases.path(), output: &sample.output };
        program.arguments =
            values.arguments(self.line.arguments()).into_iter().map(Into::into).collect();
        if simulation.stochastic {
            program.set("SBML_REPEATS", self.sampling.repeats);
            program.set("SBML_SEED", sample.seed);
        }
        let (produced, trace) =
            process::run_observed(program, job.start(), std::slice::from_ref(&sample.result))?;
        job.saw(is_observed.then(|| trace.into()));
        Ok(produced)
    }

    /// A worker that crashes, hangs or is cancelled is ended.
    fn ask_worker(
        &self,
        workers: &Workers,
        job: &Job,
        simulation: Simulation,
        sample: &Sample,
        is_observed: bool,
    ) -> Result<Produced, ProcessError> {
        let Simulation { case, level, version, stochastic } = simulation;
        let mut request = json!({
            "case": case,
            "level": level,
            "version": version,
            "model": sample.case.join(simulation.model_name()).to_string_lossy(),
            "settings": sample.case.join(format!("{case}-settings.txt")).to_string_lossy(),
            "output": sample.result.to_string_lossy(),
        });
        if stochastic {
            request["repeats"] = self.sampling.repeats.into();
            request["seed"] = sample.seed.into();
        }
        let mut idle = lock(workers).pop();
        idle.take_if(|(worker, revision)| {
            *revision != job.revision || worker.is_observed() != is_observed || !worker.is_usable()
        });
        let limits = Limits(vec![(&sample.result, FILE_BYTES)]);
        let ask = |mut worker: Worker| {
            Ok::<_, ProcessError>((worker.ask(request.clone(), job.start(), &limits)?, worker))
        };
        // An earlier case may have done the damage that it dies of.
        let has_died = |answer: &Answer| {
            answer.reply.as_ref().is_err_and(|ending| {
                !matches!(ending, Ending::TimedOut { .. } | Ending::Flooded(_))
            })
        };
        let (Answer { reply, stdout, stderr }, mut worker) =
            match idle.map(|(worker, _)| ask(worker)).transpose()? {
                Some(answered) if !has_died(&answered.0) => answered,
                died => {
                    let was_tried = died.map(drop).is_some();
                    // Half a result must not pass for the next one's.
                    let _ = std::fs::remove_file(&sample.result);
                    let fresh = ask(Worker::start(self.program(is_observed)?)?)?;
                    lock(&self.retried)
                        .extend((was_tried && !has_died(&fresh.0)).then(|| case.to_owned()));
                    fresh
                }
            };
        job.saw(worker.traces(true, job.stop)?);
        if worker.is_usable() {
            lock(workers).push((worker, job.revision));
        }
        let ending = match reply {
            _ if temp::is_full() => Ending::OutOfDisk,
            Ok(reply) if reply.ok => Ending::Succeeded,
            Ok(reply) => Ending::failure(
                reply.error.unwrap_or_else(|| "the worker gave no reason".into()),
                b"",
            ),
            Err(ending) => ending,
        };
        Ok(Produced::new(ending).with_streams(stdout, stderr))
    }
}

/// What `%d`, `%n`, `%o`, `%l` and `%v` stand for.
struct WrapperValues<'a> {
    simulation: Simulation<'a>,
    cases: &'a Path,
    output: &'a Path,
}

impl WrapperValues<'_> {
    /// Without any of the five, all are appended.
    fn arguments(&self, written: &[String]) -> Vec<String> {
        let mut arguments: Vec<_> = written.iter().map(|word| self.fill(word)).collect();
        if arguments == written {
            arguments.extend(["%d", "%n", "%o", "%l", "%v"].map(|word| self.fill(word)));
        }
        arguments
    }

    fn fill(&self, word: &str) -> String {
        let mut parts = word.split('%');
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            filled += &match part.split_at_checked(1) {
                Some(("d", rest)) => format!("{}{rest}", self.cases.display()),
                Some(("n", rest)) => format!("{}{rest}", self.simulation.case),
                Some(("o", rest)) => format!("{}{rest}", self.output.display()),
                Some(("l", rest)) => format!("{}{rest}", self.simulation.level),
                Some(("v", rest)) => format!("{}{rest}", self.simulation.version),
                Some(_) | None => format!("%{part}"),
            };
        }
        filled
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrapper_gets_the_values_that_it_names_or_else_all_five() {
        let simulation = Simulation { case: "00007", level: 3, version: 2, stochastic: false };
        let values = WrapperValues { simulation, cases: Path::new("in"), output: Path::new("out") };
        let arguments = |words: [&str; 2]| values.arguments(&words.map(String::from)).join(" ");
        assert_eq!(arguments(["%d/%n-l%lv%v", "50%é"]), "in/00007-l3v2 50%é");
        assert_eq!(arguments(["-q", "100%"]), "-q 100% in 00007 out 3 2");
    }
}
