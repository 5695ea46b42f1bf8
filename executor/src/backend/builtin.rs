//! The application `builtin`, whose `read_cif` returns its input.

use super::{Backend, Job, RunError, Target};
use crate::outcome::{Ending, Output, Produced};
use plan::spec::{BUILTIN_SLUG, Spec};
use std::sync::Arc;

struct Builtin(Spec);

pub fn target() -> Target {
    Target::built_in(Arc::new(Builtin(Spec::builtin())), BUILTIN_SLUG)
}

impl Backend for Builtin {
    fn interface(&self) -> Option<&Spec> {
        Some(&self.0)
    }

    fn run(&self, job: &Job) -> Result<Produced, RunError> {
        job.start();
        let mut produced =
            Produced::new(Ending::Succeeded).with_streams(Vec::new().into(), Vec::new().into());
        for (declared, (_, source)) in self.0.commands[0].outputs.iter().zip(job.action.files()) {
            let (name, filename) = (declared.name.clone(), declared.filename.clone());
            produced.outcome.outputs.push(Output {
                name,
                filename,
                main: true,
                content: job.content(source),
            });
        }
        Ok(produced)
    }

    fn is_pure(&self) -> bool {
        true
    }
}
