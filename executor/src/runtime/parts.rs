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
        for (part, report) in reports {
            // One that never ran says nothing new of a case that has failed already.
            if let (Role::FollowUp { label, .. }, true) =
                (&entries[part].role, was_green || report.result != CaseResult::Blocked)
            {
                absorb(&mut whole, report, label.as_deref());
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

fn absorb(whole: &mut CaseReport, mut part: CaseReport, label: Option<&str>) {
    let is_error = |report: &CaseReport| {
        report.details().has_error
            || matches!(report.result, CaseResult::Error | CaseResult::Blocked)
    };
    let was_error = is_error(whole);
    let labelled = |text: &str| label.map_or(text.into(), |label| format!("in {label}: {text}"));
    part.checks.extend(unreached(&part).map(Arc::new));
    for check in part.checks.iter_mut().map(Arc::make_mut) {
        check.message = labelled(&check.message);
        check.failure.iter_mut().for_each(|failure| failure.claim = labelled(&failure.claim));
    }
    if part.result > whole.result {
        (whole.result, whole.message) = (part.result, part.message.as_deref().map(labelled));
    }
    if is_error(&part) || was_error {
        whole.details_mut().has_error = true;
    }
    whole.cached &= part.cached;
    whole.seconds += part.seconds;
    whole.checks.append(&mut part.checks);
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

/// Stands for a follow-up that is red though none of its checks is, as after a crash. Another
/// failure of its case would hide that.
fn unreached(part: &CaseReport) -> Option<CheckReport> {
    let has_ended_badly = matches!(part.result, CaseResult::Failed | CaseResult::Error)
        && !part.details().cancelled
        && part.failed_checks().next().is_none();
    let message = part.message.as_deref().filter(|_| has_ended_badly)?.lines().next()?.into();
    let failure =
        CheckFailure { claim: "the command ends as expected".into(), ..Default::default() };
    Some(CheckReport { message, failure: Some(failure.into()), ..CheckReport::default() })
}
