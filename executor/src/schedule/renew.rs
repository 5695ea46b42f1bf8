//! `--update-references`: writes reference files, and then checks their cases against them.

use super::coordinator::Coordinator;
use super::judge;
use super::task::Shared;
use super::workload::CaseId;

use crate::outcome::{Blobs, Outcome};
use crate::report::{CaseResult, RunFacts};
use crate::settings::Renewal;
use foldhash::HashMap;
use plan::{Assertion, Digest};
use std::io::Write;
use std::sync::Arc;

/// A case whose command has completed, and whose verdict waits for the references.
pub struct Deferred {
    pub case: CaseId,
    pub outcome: Arc<Outcome>,
    pub cached: bool,
}

/// By suite and case.
type Completions<'a> = HashMap<(usize, usize), &'a Deferred>;

impl Coordinator<'_, '_> {
    pub(super) fn renew_references(&mut self, facts: &mut RunFacts) {
        let (shared, deferred) = (self.shared.clone(), std::mem::take(&mut self.deferred));
        if shared.stop.reason().is_some() {
            return;
        }
        let place = |case| (shared.entry(case).address.suite, shared.entry(case).address.case);
        let completions: Completions =
            deferred.iter().map(|done| (place(done.case), done)).collect();
        let mut renewed = HashMap::default();
        for renewal in &shared.settings.renewals {
            let path = renewal.path.display();
            match renew(&shared, renewal, &completions) {
                Ok(None) => {}
                Ok(Some((digest, was_written))) => {
                    facts.notes.extend(was_written.then(|| format!("wrote the reference {path}")));
                    renewed.extend(
                        renewal
                            .checks
                            .iter()
                            .map(|check| (((check.suite, check.case), check.check), digest)),
                    );
                }
                Err(reason) => {
                    facts.warnings.push(format!("did not write the reference {path}: {reason}"))
                }
            }
        }
        for Deferred { case, outcome, cached } in &deferred {
            let mut assertions: Vec<_> = shared
                .entry(*case)
                .run()
                .checks
                .iter()
                .map(|check| check.assertion.clone())
                .collect();
            for (index, assertion) in assertions.iter_mut().enumerate() {
                if let (Assertion::Compare(comparison), Some(digest)) =
                    (assertion, renewed.get(&(place(*case), index)))
                {
                    comparison.reference = Some(*digest);
                }
            }
            let mut report = match outcome
                .digests()
                .map(|digest| Ok((digest, shared.kept(&digest)?)))
                .collect::<Result<Blobs, _>>()
            {
                Ok(blobs) => judge::reports(
                    &shared,
                    &[*case],
                    &[assertions.iter().collect()],
                    outcome,
                    &blobs,
                )
                .remove(0),
                Err(problem) => shared.entry(*case).report(CaseResult::Error, Some(problem)),
            };
            report.cached = *cached;
            self.conclude(*case, report, Some(outcome.clone()));
        }
    }
}

/// The reference's new content and whether it had to be written, or `None` if none of its cases ran.
fn renew(
    shared: &Shared,
    renewal: &Renewal,
    completions: &Completions,
) -> Result<Option<(Digest, bool)>, String> {
    let output = |check: &crate::settings::CheckAddress| {
        let done = completions.get(&(check.suite, check.case))?;
        let Assertion::Compare(comparison) =
            &shared.entry(done.case).run().checks.get(check.check)?.assertion
        else {
            return None;
        };
        Some(done.outcome.output(comparison.place.output.as_deref()).map(|output| output.digest))
    };
    let outputs: Vec<_> = renewal.checks.iter().map(output).collect();
    let Some(first) = outputs.iter().flatten().next().cloned() else { return Ok(None) };
    let digest = first?;
    if plan::disk::read(&renewal.path).is_ok_and(|current| Digest::of(&current) == digest) {
        return Ok(Some((digest, false)));
    }
    if renewal.is_input {
        return Err("a case uses it as input".into());
    }
    if outputs.iter().any(|output| !matches!(output, Some(Ok(_)))) {
        return Err("another case that uses it did not run, or gave no output".into());
    }
    if outputs.iter().flatten().flatten().any(|other| *other != digest) {
        return Err("two cases would write it differently; give each a reference of its own".into());
    }
    let bytes = shared.kept(&digest)?;
    cif::Document::parse_nonempty(&bytes)
        .map_err(|fault| format!("the output is not a valid CIF: {fault}"))?;
    plan::disk::replace(&renewal.path, |file| file.write_all(&bytes))
        .map_err(|error| error.to_string())?;
    Ok(Some((digest, true)))
}
