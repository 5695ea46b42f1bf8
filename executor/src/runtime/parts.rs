//! Joins the reports of a case's own command and of its follow-ups.

use super::workload::{Entry, Role};
use crate::outcome::{CaseReport, CaseResult, CheckFailure, CheckReport};
use crate::schedule::CaseId;
use foldhash::HashMap;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The reports of the cases that still lack one.
#[derive(Default)]
pub struct Parts(HashMap<CaseId, BTreeMap<CaseId, CaseReport>>);

impl Parts {
    /// Returns the whole case and its report, once this is the last of its parts.
    pub fn add(
        &mut self,
        entries: &[Entry],
        part: CaseId,
        report: CaseReport,
    ) -> Option<(CaseId, CaseReport)> {
        let case = entries[part].whole(part);
        let count = entries[case].run().parts().count();
        if count == 1 {
            return Some((case, report));
        }
        let reports = self.0.entry(case).or_default();
        reports.insert(part, report);
        if reports.len() < count {
            return None;
        }
        let mut reports = self.0.remove(&case)?.into_iter();
        let (_, mut whole) = reports.next()?;
        let was_green = !whole.result.is_red();
        let has_output =
            !whole.checks.is_empty() && whole.checks.iter().all(|check| !check.is_moot);
        for (part, mut report) in reports {
            let Role::FollowUp { label, .. } = &entries[part].role else { continue };
            report.checks.extend(unreached(&report).map(Arc::new));
            if was_green || report.result != CaseResult::Blocked {
                absorb(&mut whole, report, label.as_deref());
            } else if has_output {
                // The case has failed already, but that is not what kept this from running.
                add_checks(&mut whole, report.checks, label.as_deref());
            }
        }
        Some((case, whole))
    }

    /// Whether a follow-up that has ended keeps its case from passing.
    pub fn has_failed(&self, case: CaseId) -> bool {
        self.0
            .get(&case)
            .is_some_and(|reports| reports.values().any(|report| report.result.is_red()))
    }
}

fn absorb(whole: &mut CaseReport, part: CaseReport, label: Option<&str>) {
    let is_error = |report: &CaseReport| {
        report.details().has_error
            || matches!(report.result, CaseResult::Error | CaseResult::Blocked)
    };
    let was_error = is_error(whole);
    let labelled = |text: &str| labelled(text, label);
    if part.result > whole.result {
        (whole.result, whole.message) = (part.result, part.message.as_deref().map(labelled));
    }
    if is_error(&part) || was_error {
        whole.details_mut().has_error = true;
    }
    whole.cached &= part.cached;
    whole.seconds += part.seconds;
    add_checks(whole, part.checks, label);
    if let Some(details) = part.details {
        let own = whole.details_mut();
        own.warnings.extend(details.warnings.iter().map(|warning| labelled(warning)));
        own.why.extend(details.why.iter().map(|why| labelled(why)));
        own.notes.extend(details.notes);
        own.description = own.description.take().or(details.description);
        own.cancelled |= details.cancelled;
        own.would_run |= details.would_run;
    }
}

fn add_checks(whole: &mut CaseReport, mut checks: Vec<Arc<CheckReport>>, label: Option<&str>) {
    for check in checks.iter_mut().map(Arc::make_mut) {
        check.message = labelled(&check.message, label);
        check
            .failure
            .iter_mut()
            .for_each(|failure| failure.claim = labelled(&failure.claim, label));
    }
    whole.checks.append(&mut checks);
}

fn labelled(text: &str, label: Option<&str>) -> String {
    label.map_or(text.into(), |label| format!("in {label}: {text}"))
}

/// Stands for a follow-up that is red though none of its checks is, as after a crash. Another
/// failure of its case would hide that.
fn unreached(part: &CaseReport) -> Option<CheckReport> {
    let has_ended_badly =
        part.result.is_red() && !part.details().cancelled && part.failed_checks().next().is_none();
    let message = part.message.as_deref().filter(|_| has_ended_badly)?.lines().next()?.into();
    let claim = "the check is reached".into();
    let failure = CheckFailure { claim, is_unreached: true, ..Default::default() };
    Some(CheckReport { message, failure: Some(failure.into()), ..CheckReport::default() })
}
