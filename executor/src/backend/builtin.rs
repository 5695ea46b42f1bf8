//! The application `builtin`, whose `read_cif` returns its input. It also gathers the files of a
//! check that reads a step.

use super::{Backend, Job, RunError, Target};
use crate::outcome::{Ending, Output, Produced};
use plan::Value;
use plan::spec::{BUILTIN_SLUG, GATHER, Spec};
use std::sync::Arc;

struct Builtin(Spec);

pub fn target() -> Target {
    Target::built_in(Arc::new(Builtin(Spec::builtin())), BUILTIN_SLUG)
}

impl Backend for Builtin {
    fn interface(&self) -> Option<&Spec> {
        None
    }

    fn run(&self, job: &Job) -> Result<Produced, RunError> {
        let (name, filename) = match job.action.argument(GATHER) {
            Some(Value::Str(name)) if job.action.command == GATHER => (name, name),
            _ => {
                let declared = &self.0.bind(job.action)?.0.outputs[0];
                (&declared.name, &declared.filename)
            }
        };
        job.start();
        let mut produced =
            Produced::new(Ending::Succeeded).with_streams(Vec::new().into(), Vec::new().into());
        produced.outcome.outputs.extend(job.action.files().next().map(|(_, source)| Output {
            name: name.clone(),
            filename: filename.clone(),
            main: true,
            content: job.content(source),
        }));
        Ok(produced)
    }

    fn is_pure(&self) -> bool {
        true
    }

    fn is_instant(&self) -> bool {
        true
    }
}
