//! One record answers a whole suite that has not changed since every case in it passed.

use super::judge::passed_checks;
use super::results::Results;
use super::selection::{Address, Selected};
use super::task::Shared;
use crate::backend::Sites;
use crate::cache::history::Standing;
use crate::identity::checker;
use crate::report::{CaseReport, CaseResult};
use crate::settings::Settings;
use foldhash::HashSet;
use plan::file::{Plan, PlanError, codec};
use plan::{Digest, Suite, System};
use rayon::prelude::*;
use std::sync::Arc;

/// For each suite, a digest of all that its verdicts depend on, where that is known up front.
pub fn keys(
    plan: &Plan,
    systems: &[System],
    sites: &[Sites],
    settings: &Settings,
    allowed: bool,
) -> Vec<Option<Digest>> {
    let allowed = allowed
        && settings.cache.enabled
        && !settings.selection.rerun_failed
        && settings.renewals.is_empty();
    let builds = |system: &System| {
        // An SBML result also depends on the seed, the tags and the files scored.
        system.application().filter(|_| allowed)?;
        let sites = sites[systems.binary_search(system).ok()?].as_ref().ok()?;
        sites.iter().map(|site| site.identity.confirmed()).collect::<Option<Vec<_>>>()
    };
    let key = |suite: &Suite| {
        let builds = suite
            .systems
            .iter()
            .map(builds)
            .collect::<Option<Vec<_>>>()
            .filter(|builds| !builds.is_empty())?;
        Some(Digest::of(&codec::encode(&(checker(), suite.body, builds, settings.timeout))))
    };
    plan.suites().iter().map(key).collect()
}

/// Concludes the unchanged suites, and says which they are.
pub fn answer(
    plan: &Plan,
    selected: &Selected,
    keys: &[Option<Digest>],
    standings: &[Standing],
    settings: &Settings,
    results: &mut Results,
) -> Result<Vec<bool>, PlanError> {
    let answered: Vec<_> = keys
        .iter()
        .zip(standings)
        .map(|(key, standing)| key.is_some() && *key == standing.passed_as)
        .collect();
    let suites: Vec<_> = (0..answered.len())
        .filter(|&suite| answered[suite])
        .map(|suite| (&plan.suites()[suite], &selected.cases[suite]))
        .collect();
    let reports = |&(suite, addresses): &(&Suite, &Vec<Address>)| {
        let path: Arc<str> = suite.path.as_str().into();
        let body = settings.wanted.passed_checks.then(|| plan.body(suite)).transpose()?;
        let report = |address: &Address| CaseReport {
            cached: true,
            checks: body
                .iter()
                .filter_map(|body| body.cases[address.case].run())
                .flat_map(passed_checks)
                .collect(),
            ..CaseReport::passed(&path, &suite.case_names[address.case], *address)
        };
        Ok::<Vec<_>, PlanError>(addresses.iter().map(report).collect())
    };
    // Without the checks there is less to do than starting threads takes.
    let all: Vec<_> = if settings.wanted.passed_checks {
        suites.par_iter().map(reports).collect()
    } else {
        suites.iter().map(reports).collect()
    };
    for ((_, addresses), reports) in suites.iter().zip(all) {
        addresses
            .iter()
            .zip(reports?)
            .for_each(|(address, report)| results.conclude(address.position, report, None));
    }
    Ok(answered)
}

/// Notes how each suite stands now. `unrepeatable` holds those with a result that was not stored.
pub fn record(
    shared: &Shared,
    selected: &Selected,
    cases: &[CaseReport],
    keys: &[Option<Digest>],
    standings: Vec<Standing>,
    unrepeatable: &HashSet<usize>,
) {
    for (index, before) in standings.into_iter().enumerate() {
        let (suite, addresses) = (&shared.plan.suites()[index], &selected.cases[index]);
        let reports = || addresses.iter().map(|address| &cases[address.position]);
        let mut now = before.clone();
        for case in reports().filter(|case| !case.details().cancelled) {
            if case.result.is_trouble() {
                now.failed.insert(case.name.clone());
                now.passed_as = None;
            } else if !now.failed.is_empty() {
                now.failed.remove(&case.name);
            }
        }
        if keys[index].is_some() {
            let is_clean = |case: &CaseReport| {
                case.result == CaseResult::Passed && case.details().warnings.is_empty()
            };
            now.passed_as =
                keys[index].filter(|_| !unrepeatable.contains(&index) && reports().all(is_clean));
        }
        if now != before {
            shared.cache.remember(&suite.path, &now);
        }
    }
}
