//! `--update-references`: writes the references that fail, and then checks their cases anew.

use super::context::Context;
use super::judge;
use super::task::Task;
use crate::check::{Detail, files};
use crate::outcome::{
    Blobs, CaseReport, CaseResult, Meaning, NoOutput, Outcome, ReferenceChange, Remarks, Verdict,
};
use crate::schedule::CaseId;
use foldhash::{HashMap, HashSet};
use plan::file::PlanError;
use plan::{Assertion, Digest, Reference};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A reference file, and every check that compares against it.
#[derive(Clone)]
pub struct ReferenceUpdate {
    pub path: PathBuf,
    /// What it held when the run began.
    pub content: Option<Digest>,
    /// Some case takes it as an input, so it is left alone.
    pub is_input: bool,
    /// A suite that is not in this run compares against it too.
    pub is_shared: bool,
    pub checks: Vec<CheckAddress>,
}

impl ReferenceUpdate {
    /// `None` for a file that cannot be read.
    pub fn content_of(path: &Path) -> Option<Digest> {
        plan::disk::read(path).ok().map(|bytes| Digest::of(&bytes))
    }
}

/// Which of the references that could be written are.
#[derive(Clone, Copy)]
pub enum Consent {
    All,
    None,
    Ask(fn(&ReferenceChange) -> bool),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CheckAddress {
    pub suite: usize,
    pub case: usize,
    pub check: usize,
}

/// A case whose command has ended, and whose report waits for the references.
pub struct Deferred {
    pub case: CaseId,
    pub task: Task,
    pub outcome: Arc<Outcome>,
    /// Against the references as they were.
    pub report: CaseReport,
    pub has_warning: bool,
    pub is_in_time: bool,
    pub has_failed_follow_up: bool,
}

#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("a case uses it as input")]
    Input,
    #[error("another case that uses it did not run")]
    NotRun,
    #[error("a suite outside this run uses it too; run them together")]
    Shared,
    #[error(transparent)]
    NoOutput(#[from] NoOutput),
    #[error("two cases would write it differently; give each a reference of its own")]
    Disagreement,
    #[error("a CIF conversion failed in `{0}`, so its output may lack most of the structure")]
    Conversion(String),
    #[error("`{0}` would fail even so; mend its output or its other checks first")]
    StillFails(String),
    #[error(
        "its block `{0}` is not compared, and would be lost; give this block a reference of its own"
    )]
    OtherBlock(String),
    #[error("it has been changed since this run began; run again")]
    Changed,
    #[error("its cases are known failures; remove `known_failure` once the output is right")]
    KnownFailure,
    #[error("it is read-only")]
    ReadOnly,
    #[error(transparent)]
    Unreadable(#[from] PlanError),
    #[error(transparent)]
    Unwritable(#[from] io::Error),
}

struct Updater<'a> {
    context: &'a Context,
    /// By suite and case.
    cases: HashMap<(usize, usize), &'a Deferred>,
    /// The known failures that have become errors, as they do for want of a reference.
    marked_errors: HashSet<(usize, usize)>,
    /// The new content of each check's reference.
    new: HashMap<CheckAddress, Digest>,
}

pub fn update(
    context: &Context,
    deferred: Vec<Deferred>,
    remarks: &mut Remarks,
) -> (Vec<(CaseId, CaseReport)>, Vec<ReferenceChange>) {
    let place = |done: &Deferred| {
        let address = context.workload.cases[done.case].address;
        (address.suite, address.case)
    };
    let is_marked =
        |done: &&Deferred| context.workload.cases[done.case].case.known_failure.is_some();
    let has_verdict = |done: &&Deferred| {
        // The output of a known failure is no model for a reference.
        !is_marked(done)
            && done.is_in_time
            && matches!(done.outcome.ending.meaning(), Meaning::Status(_))
    };
    let cases = deferred.iter().filter(has_verdict).map(|done| (place(done), done)).collect();
    let marked = deferred.iter().filter(is_marked);
    let marked_errors =
        marked.filter(|done| done.report.result == CaseResult::Error).map(place).collect();
    let mut updater = Updater { context, cases, marked_errors, new: HashMap::default() };
    let changes =
        if context.stop.reason().is_none() { updater.write_all(remarks) } else { Vec::new() };
    let judged = |done: &Deferred| match updater.cases.get(&place(done)) {
        Some(done) => (
            done.case,
            CaseReport {
                cached: done.report.cached,
                seconds: done.report.seconds,
                ..updater.report(done)
            },
        ),
        None => (done.case, done.report.clone()),
    };
    (deferred.iter().map(judged).collect(), changes)
}

impl Updater<'_> {
    fn write_all(&mut self, remarks: &mut Remarks) -> Vec<ReferenceChange> {
        let mut refused = Vec::new();
        let mut planned = Vec::new();
        for update in &self.context.options.reference_updates {
            match self.new_content(update) {
                Ok(None) => {}
                Ok(Some(digest)) => planned.push((update, digest)),
                Err(refusal) => refused.push((update, refusal)),
            }
        }
        self.new = planned
            .iter()
            .flat_map(|(update, digest)| update.checks.iter().map(|check| (*check, *digest)))
            .collect();
        // Leaving one reference alone can fail a case, whose other references must then stay too.
        while let Some((index, name)) = planned
            .iter()
            .enumerate()
            .find_map(|(index, (update, _))| Some((index, self.failing_case(update)?)))
        {
            let (update, _) = planned.remove(index);
            self.forget(update);
            refused.push((update, Refusal::StillFails(name)));
        }
        let mut changes = Vec::new();
        for (update, digest) in planned {
            match self.write(update, &digest) {
                Ok(change) if change.is_written => changes.push(change),
                Ok(change) => {
                    self.forget(update);
                    changes.push(change);
                }
                Err(refusal) => {
                    self.forget(update);
                    refused.push((update, refusal));
                }
            }
        }
        for (update, refusal) in refused {
            remarks
                .warn(format!("did not write the reference {}: {refusal}", update.path.display()));
        }
        changes
    }

    fn forget(&mut self, update: &ReferenceUpdate) {
        for check in &update.checks {
            self.new.remove(check);
        }
    }

    /// `None` if the reference passes as it is, or none of its cases ran.
    fn new_content(&self, update: &ReferenceUpdate) -> Result<Option<Digest>, Refusal> {
        let ran: Vec<_> = update
            .checks
            .iter()
            .filter_map(|check| Some((*self.cases.get(&(check.suite, check.case))?, check.check)))
            .collect();
        let is_marked =
            |check: &CheckAddress| self.marked_errors.contains(&(check.suite, check.case));
        if ran.is_empty() && update.content.is_none() && update.checks.iter().any(is_marked) {
            return Err(Refusal::KnownFailure);
        } else if ran.iter().all(|(done, check)| self.passes(done, *check)) {
            return Ok(None);
        }
        let mut outputs = Vec::new();
        for (done, check) in &ran {
            let entry = &self.context.workload.cases[done.case];
            let Some((place, reference)) = entry.run().checks[*check].assertion.compared() else {
                continue;
            };
            let output = done.outcome.output(place.output.as_deref())?.content.digest;
            let is_of_structure =
                matches!(entry.run().checks[*check].assertion, Assertion::StructureCompare(_));
            if let Some(old) =
                reference.content().filter(|_| is_of_structure || place.block.is_some())
            {
                let [old, new] = [self.context.read(&old)?, self.context.read(&output)?];
                if let Some(block) = lost_block(&old, &new, place.block.as_deref()) {
                    return Err(Refusal::OtherBlock(block));
                }
            }
            outputs.push(output);
            if done.has_warning {
                return Err(Refusal::Conversion(entry.name.clone()));
            } else if done.has_failed_follow_up {
                return Err(Refusal::StillFails(entry.name.clone()));
            }
        }
        outputs.dedup();
        match outputs[..] {
            _ if update.is_input => Err(Refusal::Input),
            _ if update.is_shared => Err(Refusal::Shared),
            _ if ran.len() < update.checks.len() => Err(Refusal::NotRun),
            _ if update.path.metadata().is_ok_and(|file| file.permissions().readonly()) => {
                Err(Refusal::ReadOnly)
            }
            [only] => Ok(Some(only)),
            _ => Err(Refusal::Disagreement),
        }
    }

    fn passes(&self, done: &Deferred, check: usize) -> bool {
        let checks = &self.context.workload.cases[done.case].run().checks[check..=check];
        let verdicts =
            judge::verdicts(self.context, &done.task, &[checks], &done.outcome, &Blobs::default());
        matches!(verdicts.distinct[..], [Verdict::Passed(_)])
    }

    /// The name of a case of this reference that does not pass against the new references.
    fn failing_case(&self, update: &ReferenceUpdate) -> Option<String> {
        let reports =
            update.checks.iter().map(|check| self.report(self.cases[&(check.suite, check.case)]));
        reports.into_iter().find(|report| report.result.is_red()).map(|report| report.name)
    }

    fn report(&self, done: &Deferred) -> CaseReport {
        let entry = &self.context.workload.cases[done.case];
        let mut checks = entry.run().checks.clone();
        let mut has_changed = false;
        for (index, check) in checks.iter_mut().enumerate() {
            if let Some(digest) = self.new.get(&CheckAddress {
                suite: entry.address.suite,
                case: entry.address.case,
                check: index,
            }) && let Some(Reference::File { content, .. }) =
                Arc::make_mut(check).assertion.reference_mut()
            {
                (*content, has_changed) = (Some(*digest), true);
            }
        }
        if !has_changed {
            return done.report.clone();
        }
        judge::judge_by(
            self.context,
            &done.task,
            &[done.case],
            &[&checks],
            &done.outcome,
            &Blobs::default(),
        )
        .reports
        .remove(0)
        .1
    }

    fn write(&self, update: &ReferenceUpdate, digest: &Digest) -> Result<ReferenceChange, Refusal> {
        let (new, old) = (self.context.read(digest)?, plan::disk::read(&update.path).ok());
        let compare = |old: &Vec<u8>| {
            files::of_any([old, &new], &files::Criteria::default(), Detail::FOR_TERMINAL.rows).ok()
        };
        let mut change = ReferenceChange {
            path: update.path.display().to_string(),
            is_new: old.is_none(),
            is_written: false,
            differences: old.as_ref().and_then(compare).map(|changes| changes.differences),
        };
        change.is_written = match self.context.options.consent {
            Consent::All => true,
            Consent::None => false,
            Consent::Ask(ask) => {
                self.context.stop.check().is_ok()
                    && ask(&change)
                    && self.context.stop.check().is_ok()
            }
        };
        if change.is_written {
            // Asking may have taken a while, so this comes last.
            if ReferenceUpdate::content_of(&update.path) != update.content {
                return Err(Refusal::Changed);
            }
            plan::disk::write_output(&update.path, |file| file.write_all(&new))?;
        }
        Ok(change)
    }
}

/// One that the old reference has beside those compared, and the new one lacks. Those are the
/// `named` one, or else all with a structure.
fn lost_block(old: &[u8], new: &[u8], named: Option<&str>) -> Option<String> {
    let (old, new) = (cif::Document::parse(old).ok()?, cif::Document::parse(new).ok()?);
    let compared = match named {
        Some(name) => Vec::from_iter(old.block(name)),
        None => crystal::structure_blocks(old.blocks()),
    };
    let compared: foldhash::HashSet<_> = compared.into_iter().map(cif::Block::name).collect();
    let names = old.blocks().iter().map(cif::Block::name);
    let mut others = names.filter(|name| old.blocks().len() > 1 && !compared.contains(name));
    others.find(|name| new.block(name).is_none()).map(String::from)
}
