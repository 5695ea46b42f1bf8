//! Finds the targets of each system with their builds, and closes them again.

use super::{Error, Settings};
use crate::backend::{self, NoTarget, Target};
use crate::outcome::{Remarks, TestedBuild};
use crate::reuse::{History, Tracker};
use crate::runtime::{Context, Place};
use plan::System;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub struct Connected {
    pub places: Vec<Place>,
    pub systems: BTreeMap<System, Result<Range<usize>, NoTarget>>,
}

pub fn connect(
    systems: Vec<System>,
    settings: &Settings,
    history: &History,
    remarks: &mut Remarks,
) -> Result<Connected, Error> {
    let found = backend::connect(&systems, &settings.backends, remarks)?;
    let (mut ranges, mut targets) = (BTreeMap::new(), Vec::new());
    for (system, own) in systems.iter().zip(found) {
        let first = targets.len();
        let range = own.map(|own| {
            targets.extend(own.into_iter().map(|target| (system, target)));
            first..targets.len()
        });
        ranges.insert(system.clone(), range);
    }
    let place = |system: &System, target: Target| {
        let is_needed = settings.cache.enabled && !target.never_cache;
        let tracker = Tracker::new(system, &target, history, is_needed);
        Ok::<_, Error>(Place {
            tracker: tracker
                .map_err(|cause| Error::Fingerprint { system: system.clone(), cause })?,
            target,
        })
    };
    let places = in_parallel_if(
        targets,
        |(_, target)| target.fingerprint.is_some(),
        |(system, target)| place(system, target),
    );
    let connected =
        Connected { places: places.into_iter().collect::<Result<_, _>>()?, systems: ranges };
    connected
        .systems
        .values()
        .flatten()
        .try_for_each(|range| refuse_different_builds(&connected.places[range.clone()]))?;
    Ok(connected)
}

/// Each case runs on only one of a system's stacks, so a green would stand for neither build.
fn refuse_different_builds(places: &[Place]) -> Result<(), Error> {
    let read: Vec<_> = places
        .iter()
        .filter_map(|place| Some((&place.tracker, place.tracker.printed()?)))
        .collect();
    match read.windows(2).find(|pair| pair[0].1 != pair[1].1) {
        Some(pair) => {
            Err(Error::DifferentBuilds { first: pair[0].0.label(), second: pair[1].0.label() })
        }
        None => Ok(()),
    }
}

/// Stores the results that still wait, cleans up, and returns the builds that were tested.
pub fn close(context: &Context, remarks: &mut Remarks) -> Vec<TestedBuild> {
    let confirm = |place: &Place| place.tracker.confirm(&context.results);
    in_parallel_if(
        context.places.iter().collect(),
        |place| place.tracker.has_unconfirmed(),
        confirm,
    );
    let mut tested = BTreeSet::new();
    for Place { target, tracker } in &context.places {
        let (builds, own) = tracker.finish();
        tested.extend(builds);
        remarks.extend(own);
        tracker
            .advice()
            .filter(|_| context.caches && !target.never_cache)
            .into_iter()
            .for_each(|note| remarks.note(note));
        remarks.extend(target.backend.close());
    }
    tested.into_iter().collect()
}

/// A fingerprint may run a slow command, so each gets a thread. All else is quicker without one.
fn in_parallel_if<T: Send, R: Send>(
    items: Vec<T>,
    is_slow: impl Fn(&T) -> bool,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let wants_threads = items.iter().filter(|item| is_slow(item)).count() > 1;
    if !wants_threads {
        return items.into_iter().map(work).collect();
    }
    std::thread::scope(|scope| {
        let threads: Vec<_> = items.into_iter().map(|item| scope.spawn(|| work(item))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().expect("reading a fingerprint does not panic"))
            .collect()
    })
}

/// What was tested and how, for people.
pub fn describe(context: &Context) -> BTreeMap<String, String> {
    let applications = context.systems.keys().filter(|system| system.application().is_some());
    let applications: Vec<_> = applications.map(ToString::to_string).collect();
    let own =
        (!applications.is_empty()).then(|| ("applications".to_owned(), applications.join(", ")));
    let actions = context.workload.graph.indices().map(|action| context.workload.action(action));
    let levels: BTreeSet<_> = actions
        .filter_map(plan::Simulation::of)
        .map(|simulation| (simulation.level, simulation.version))
        .collect();
    let levels: Vec<_> =
        levels.iter().map(|(level, version)| format!("{level}.{version}")).collect();
    let level = (!levels.is_empty()).then(|| ("level".to_owned(), levels.join(", ")));
    context
        .places
        .iter()
        .flat_map(|place| place.target.backend.settings())
        .chain(own)
        .chain(level)
        .collect()
}
