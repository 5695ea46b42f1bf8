//! The application `builtin`, whose `read_cif` returns its input.

use super::{Backend, Candidate, Job};
use crate::outcome::{Completed, Trouble};
use plan::spec::Spec;
use std::sync::Arc;

struct Builtin(Spec);

pub(super) fn site() -> Candidate {
    Candidate::built_in(Arc::new(Builtin(Spec::builtin())))
}

impl Backend for Builtin {
    fn interface(&self) -> Option<&Spec> {
        Some(&self.0)
    }

    fn run(&self, job: &Job) -> Result<Completed, Trouble> {
        let (command, _) = self.0.bind(job.action).map_err(Trouble::Error)?;
        job.start();
        let mut completed = Completed::ended(None).with_streams(Default::default());
        for (output, (_, source)) in command.outputs.iter().zip(job.action.files()) {
            completed.add_output(&output.name, &output.filename, true, job.host.read(source)?);
        }
        Ok(completed)
    }

    /// The plan has them, or the step that made them does.
    fn caches_outputs(&self) -> bool {
        false
    }
}
