//! The containers of all applications, of which there are never more than `--jobs`.

use super::agent::Container;
use crate::backend::RunError;
use plan::sync::lock;
use std::sync::Mutex;

/// An application's slug and version.
type Owner = (String, String);

pub struct Fleet {
    most: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The one that was used last comes last.
    idle: Vec<(Owner, Container)>,
    /// In use, or being started or removed. The scheduler's slots keep these under the limit.
    taken: usize,
}

/// Dropping it removes the container.
pub struct Lease<'a> {
    container: Container,
    place: Place<'a>,
}

/// Counts as taken until it is dropped.
struct Place<'a> {
    fleet: &'a Fleet,
    owner: &'a Owner,
}

impl Fleet {
    pub fn new(most: usize) -> Self {
        Fleet { most, state: Mutex::default() }
    }

    pub(super) fn take<'a>(
        &'a self,
        owner: &'a Owner,
        start: impl FnOnce() -> Result<Container, RunError>,
    ) -> Result<Lease<'a>, RunError> {
        let mut state = lock(&self.state);
        state.taken += 1;
        let place = Place { fleet: self, owner };
        if let Some(index) = state.idle.iter().rposition(|(other, _)| other == owner) {
            return Ok(Lease { container: state.idle.remove(index).1, place });
        }
        let is_full = !state.idle.is_empty() && state.taken + state.idle.len() > self.most;
        let oldest = is_full.then(|| state.idle.remove(0));
        drop(state);
        drop(oldest);
        Ok(Lease { container: start()?, place })
    }

    /// Removes an application's containers, all at once since each takes a while.
    pub(super) fn dismiss(&self, owner: &Owner) {
        let own: Vec<_> =
            lock(&self.state).idle.extract_if(.., |(other, _)| other == owner).collect();
        std::thread::scope(|scope| {
            own.into_iter().for_each(|container| _ = scope.spawn(|| drop(container)))
        });
    }
}

impl Lease<'_> {
    pub fn put_back(self) {
        lock(&self.place.fleet.state).idle.push((self.place.owner.clone(), self.container));
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        lock(&self.fleet.state).taken -= 1;
    }
}

impl std::ops::Deref for Lease<'_> {
    type Target = Container;

    fn deref(&self) -> &Container {
        &self.container
    }
}

impl std::ops::DerefMut for Lease<'_> {
    fn deref_mut(&mut self) -> &mut Container {
        &mut self.container
    }
}
