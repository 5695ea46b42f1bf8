//! The reports of checks that are known to pass without being judged.

use crate::check::describe;
use crate::outcome::CheckReport;
use foldhash::HashMap;
use plan::Check;
use plan::sync::lock;
use std::sync::{Arc, Mutex};

/// Cases that share a check share its report. Each check is kept, so that its address stays its own.
#[derive(Default)]
pub struct PassedChecks(Mutex<HashMap<usize, Reported>>);

type Reported = (Arc<Check>, Arc<CheckReport>);

impl PassedChecks {
    pub fn of<'c>(&self, checks: impl Iterator<Item = &'c Arc<Check>>) -> Vec<Arc<CheckReport>> {
        let report = |check: &Arc<Check>| {
            if Arc::strong_count(check) == 1 {
                return Arc::new(passed(check));
            }
            let mut known = lock(&self.0);
            known
                .entry(Arc::as_ptr(check).addr())
                .or_insert_with(|| (check.clone(), Arc::new(passed(check))))
                .1
                .clone()
        };
        checks.map(report).collect()
    }
}

pub fn passed(check: &Check) -> CheckReport {
    CheckReport { passed: true, message: describe(&check.assertion), ..CheckReport::default() }
}
