//! Runs a backend's programs observed, for as long as they allow that.

use super::{Job, RunError};
use crate::outcome::Produced;
use crate::process::{Doubt, Trace};
use std::sync::{Arc, OnceLock};

#[derive(Default)]
pub struct Observation {
    /// Given once a program has turned out not to work while it is observed.
    obstacle: OnceLock<Arc<Trace>>,
}

impl Observation {
    pub fn has_been_given_up(&self) -> bool {
        self.obstacle.get().is_some()
    }

    /// `attempt` is told whether to observe. It hands its traces to the job.
    pub fn run(
        &self,
        job: &Job,
        attempt: impl Fn(bool) -> Result<Produced, RunError>,
    ) -> Result<Produced, RunError> {
        if !job.is_observed {
            return attempt(false);
        }
        let obstacle = match self.obstacle.get() {
            Some(obstacle) => obstacle,
            None => {
                let produced = attempt(true);
                let Some(why) = job.obstacle() else { return produced };
                self.obstacle.get_or_init(|| Trace::doubtful(Doubt::Unobserved(why)).into())
            }
        };
        job.saw([obstacle.clone()]);
        attempt(false)
    }
}
