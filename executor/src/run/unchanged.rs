//! One record answers a whole suite that has not changed since every case in it passed.

use super::Settings;
use super::connect::Connected;
use super::selection::Selected;
use crate::outcome::{CaseReport, CaseResult};
use crate::reuse::{History, Observer, SuiteRecord, checker};
use crate::runtime::{Context, KeptOutputs, Reports, SuiteBases};
use plan::file::Plan;
use plan::{Digest, Suite, System};
use std::collections::BTreeMap;
use std::sync::Arc;

/// For each suite, a digest of all that its verdicts depend on, where that is known up front.
pub struct SuiteKeys(Vec<Option<Digest>>);

/// Where the state of a suite is looked up.
pub struct Past<'a> {
    pub records: &'a [SuiteRecord],
    pub observer: &'a Observer,
}

impl SuiteKeys {
    pub fn new(
        plan: &Plan,
        connected: &Connected,
        settings: &Settings,
        history: &History,
        is_whole_plan: bool,
    ) -> Self {
        let Settings { cache, selection, options, adjustments, .. } = settings;
        let needs_results = history.0.publishes()
            || !options.reference_updates.is_empty()
            || options.foreground.is_some()
            || options.kept_outputs == KeptOutputs::All;
        if !is_whole_plan || !cache.enabled || selection.rerun_failed || needs_results {
            return SuiteKeys(vec![None; plan.suites().len()]);
        }
        let state_of = |system: &System| {
            let places = &connected.places[connected.systems.get(system)?.clone().ok()?];
            let mut parts = Vec::new();
            for place in places {
                let is_plain = !place.target.never_cache && !place.target.backend.extends_recipes();
                parts.push(place.tracker.identity().confirmed().filter(|_| is_plain)?);
            }
            parts.push(history.epoch(system, !options.dry_run)?);
            Some(Digest::of_parts(parts.iter().map(|part| &part.0[..])))
        };
        let states: BTreeMap<_, _> =
            connected.systems.keys().map(|system| (system, state_of(system))).collect();
        let timeout = adjustments.timeout.map_or(0, |timeout| timeout.as_nanos()).to_le_bytes();
        let key = |suite: &Suite| {
            let states =
                suite.systems.iter().map(|system| states[system]).collect::<Option<Vec<_>>>()?;
            let parts = [checker(), suite.body].into_iter().chain(states).collect::<Vec<_>>();
            (!suite.systems.is_empty()).then(|| {
                Digest::of_parts(parts.iter().map(|part| &part.0[..]).chain([&timeout[..]]))
            })
        };
        SuiteKeys(plan.suites().iter().map(key).collect())
    }

    /// Concludes the unchanged suites, and says which they are.
    pub fn answer(
        &self,
        plan: &Plan,
        selected: &Selected,
        Past { records, observer }: Past,
        connected: &Connected,
        settings: &Settings,
        reports: &mut Reports,
    ) -> Vec<bool> {
        let answered: Vec<_> = self
            .0
            .iter()
            .zip(records)
            .map(|(key, record)| {
                // A record does not say what a suite's commands left.
                !settings.options.is_detailed
                    && key.is_some()
                    && *key == record.passed_as
                    && observer.change(&record.observed).is_none()
            })
            .collect();
        for suite in (0..answered.len()).filter(|&suite| answered[suite]) {
            let outline = &plan.suites()[suite];
            let path: Arc<str> = outline.path.as_str().into();
            for address in selected.of_suite(suite) {
                let name = outline.case_names[address.case].clone();
                let report = CaseReport::new(path.clone(), name, address.index, CaseResult::Passed);
                reports.add(address.position, CaseReport { cached: true, ..report }, None);
            }
            observer.note_used(&records[suite].observed);
            let targets = plan.suites()[suite]
                .systems
                .iter()
                .flat_map(|system| connected.systems[system].clone())
                .flatten();
            targets.for_each(|target| connected.places[target].target.backend.reused());
        }
        answered
    }

    /// Notes how each suite stands now.
    pub fn record(
        &self,
        context: &Context,
        selected: &Selected,
        cases: &[CaseReport],
        bases: &SuiteBases,
    ) {
        let is_steady = !context.cache.has_lost_a_write()
            && !context.places.iter().any(|place| place.tracker.has_changed());
        for (index, (suite, before)) in
            context.plan.suites().iter().zip(&context.suite_records).enumerate()
        {
            let reports =
                || selected.of_suite(index).iter().map(|address| &cases[address.position]);
            let mut now = before.clone();
            for case in reports() {
                if case.result.is_red() {
                    now.failed.insert(case.name.clone());
                    now.passed_as = None;
                } else if !now.failed.is_empty() {
                    now.failed.remove(&case.name);
                }
            }
            if let Some(key) = self.0[index] {
                let is_clean = |case: &CaseReport| {
                    case.result == CaseResult::Passed && case.details().warnings.is_empty()
                };
                now.passed_as =
                    (is_steady && !bases.unrepeatable.contains(&index) && reports().all(is_clean))
                        .then_some(key);
                // A suite that its record answered has no entry here.
                if let Some(observed) = bases.observed.get(&index) {
                    now.observed = observed.iter().copied().collect();
                }
            }
            if now != *before {
                context.history.set_suite(&suite.path, &now);
            }
        }
    }
}
