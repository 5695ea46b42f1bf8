//! Format 2. What the cases of a suite share is stored once, and referred to by its index.

use super::codec;
use crate::model::{Action, Assertion, Body, Call, Case, Check, FollowUp, Notes, Run, Step, Work};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
struct StoredBody<'a> {
    actions: Cow<'a, [Action]>,
    notes: Vec<Arc<Notes>>,
    steps: Vec<Arc<Step>>,
    checks: Vec<Arc<Check>>,
    cases: Vec<StoredCase>,
}

#[derive(Serialize, Deserialize)]
struct StoredCase {
    notes: Option<usize>,
    tags: Vec<String>,
    known_failure: Option<String>,
    work: StoredWork,
}

#[derive(Serialize, Deserialize)]
enum StoredWork {
    /// With the label of each follow-up.
    Run(StoredRun, Vec<(Option<String>, StoredRun)>),
    Skip(String),
}

#[derive(Serialize, Deserialize)]
struct StoredRun {
    steps: Vec<usize>,
    call: Call,
    checks: Vec<usize>,
}

/// Gives each shared value one index.
struct Table<T> {
    values: Vec<Arc<T>>,
    indices: HashMap<*const T, usize>,
}

impl<T> Table<T> {
    fn new() -> Self {
        Table { values: Vec::new(), indices: HashMap::default() }
    }

    fn index(&mut self, value: &Arc<T>) -> usize {
        *self.indices.entry(Arc::as_ptr(value)).or_insert_with(|| {
            self.values.push(value.clone());
            self.values.len() - 1
        })
    }
}

pub fn encode(body: &Body) -> Vec<u8> {
    let (mut notes, mut steps, mut checks) = (Table::new(), Table::new(), Table::new());
    let mut store_run = |run: &Run| StoredRun {
        steps: run.steps.iter().map(|step| steps.index(step)).collect(),
        call: run.call,
        checks: run.checks.iter().map(|check| checks.index(check)).collect(),
    };
    let store = |case: &Case| StoredCase {
        notes: case.notes.as_ref().map(|own| notes.index(own)),
        tags: case.tags.clone(),
        known_failure: case.known_failure.clone(),
        work: match &case.work {
            Work::Skip(reason) => StoredWork::Skip(reason.clone()),
            Work::Run(run) => StoredWork::Run(
                store_run(run),
                run.follow_ups
                    .iter()
                    .map(|part| (part.label.clone(), store_run(&part.run)))
                    .collect(),
            ),
        },
    };
    let cases = body.cases.iter().map(store).collect();
    codec::encode(&StoredBody {
        actions: Cow::Borrowed(&body.actions),
        notes: notes.values,
        steps: steps.values,
        checks: checks.values,
        cases,
    })
}

pub fn decode(bytes: &[u8]) -> Option<Body> {
    fn pick<T>(table: &[Arc<T>], indices: &[usize]) -> Option<Vec<Arc<T>>> {
        indices.iter().map(|&index| table.get(index).cloned()).collect()
    }
    let mut stored: StoredBody = codec::decode(bytes)?;
    share_equal_questions(&mut stored.checks);
    let restore_run = |StoredRun { steps, call, checks }, follow_ups| {
        let (steps, checks) = (pick(&stored.steps, &steps)?, pick(&stored.checks, &checks)?);
        Some(Run { steps, call, checks, follow_ups })
    };
    let restore = |case: StoredCase| {
        let notes = match case.notes {
            Some(index) => Some(stored.notes.get(index)?.clone()),
            None => None,
        };
        let work = match case.work {
            StoredWork::Skip(reason) => Work::Skip(reason),
            StoredWork::Run(run, follow_ups) => {
                let follow_up =
                    |(label, run)| Some(FollowUp { label, run: restore_run(run, Vec::new())? });
                Work::Run(restore_run(
                    run,
                    follow_ups.into_iter().map(follow_up).collect::<Option<_>>()?,
                )?)
            }
        };
        Some(Case { notes, tags: case.tags, known_failure: case.known_failure, work })
    };
    let cases = stored.cases.into_iter().map(restore).collect::<Option<_>>()?;
    Some(Body { actions: stored.actions.into_owned(), cases })
}

/// Cases that are written out one by one mostly repeat the checks of the case before.
fn share_equal_questions(checks: &mut [Arc<Check>]) {
    const LOOK_BACK: usize = 8;
    for index in 1..checks.len() {
        let (earlier, [check, ..]) = checks.split_at_mut(index) else { continue };
        let mut recent = earlier.iter().rev().take(LOOK_BACK).map(|other| &other.assertion);
        if matches!(check.assertion, Assertion::Cif(_))
            && let Some(equal) = recent.find(|other| **other == check.assertion)
        {
            Arc::make_mut(check).assertion = equal.clone();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Digest, Status};

    fn body(cases: usize) -> Body {
        let call = Call { action: Digest([7; 32]), timeout: Call::DEFAULT_TIMEOUT, cache: true };
        let (span, focus) = Default::default();
        let check = Check { span, focus, assertion: Assertion::Status(Status::Failed) };
        let case = Case {
            notes: Some(
                Notes { description: Some("x".repeat(1000)), preconditions: vec![] }.into(),
            ),
            tags: Vec::new(),
            known_failure: None,
            work: Work::Run(Run {
                steps: vec![Step { id: "first".into(), call }.into()],
                call,
                checks: vec![check.into()],
                follow_ups: Vec::new(),
            }),
        };
        Body { actions: Vec::new(), cases: vec![case; cases] }
    }

    #[test]
    fn what_cases_share_is_stored_once_and_shared_again() {
        let bytes = encode(&body(100));
        assert!(bytes.len() < 1000 + 100 * 50, "{}", bytes.len());
        let decoded = decode(&bytes).unwrap();
        assert_eq!(decoded, body(100));
        assert_eq!(Arc::strong_count(&decoded.cases[0].run().unwrap().checks[0]), 100);
    }

    #[test]
    fn the_encoding_is_pinned() {
        assert_eq!(Digest::of(&encode(&body(2))).short(), "c76a969c60b4");
    }

    #[test]
    fn an_index_past_its_table_is_damage() {
        let mut bytes = encode(&body(1));
        let last_check = bytes.len() - 2;
        bytes[last_check] = 1;
        assert_eq!(decode(&bytes), None);
    }
}
