//! What is known of each site: whether it is busy or dead, and which build it runs.

use super::confirm::Watch;
use super::coordinator::{Coordinator, State};
use super::task::{SiteId, Task, Venue};
use crate::backend::{Site, Sites};
use crate::cache::Cache;
use crate::cache::history::LastInbox;
use crate::identity::Basis;
use crate::outcome::Trouble;
use plan::{ActionIndex, System};
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A container that someone else keeps busy is waited for as long as the case's timeout, or this.
const LEAST_BUSY_WAIT: Duration = Duration::from_secs(10);

/// The one queue of a system, which all its sites take from.
pub struct Lane {
    pub system: System,
    pub sites: Range<SiteId>,
    /// Why it has no site.
    pub absence: Option<String>,
    /// Steps first, since other work waits for them, and then in suite order.
    pub queue: BTreeSet<(bool, ActionIndex)>,
    pub lookups: usize,
}

pub struct SiteState {
    pub venue: Venue,
    pub lane: usize,
    pub label: String,
    /// It has one slot of its own. Other sites share this machine's.
    pub is_remote: bool,
    pub in_flight: usize,
    pub is_prefetching: bool,
    pub prefetched: Option<ActionIndex>,
    /// Since when it has been refusing as busy, and when to ask again.
    pub busy: Option<(Instant, Instant)>,
    pub death: Option<String>,
    /// With how long each took last time.
    pub held: Vec<(Duration, ActionIndex)>,
    pub watch: Watch,
}

impl Site {
    pub(super) fn label(&self, system: &System) -> String {
        self.stack
            .as_ref()
            .map_or_else(|| system.to_string(), |stack| format!("{system} on {stack}"))
    }
}

impl SiteState {
    pub fn is_unconfirmed(&self) -> bool {
        matches!(self.venue.identity.basis, Basis::Unconfirmed(_))
    }

    pub fn new(site: Site, id: SiteId, lane: usize, system: &System) -> Self {
        SiteState {
            label: site.label(system),
            is_remote: site.stack.is_some(),
            watch: Watch::new(site.identity.reading_time),
            venue: Venue { id, backend: site.backend, identity: site.identity },
            lane,
            in_flight: 0,
            is_prefetching: false,
            prefetched: None,
            busy: None,
            death: None,
            held: Vec::new(),
        }
    }
}

impl Coordinator<'_, '_> {
    pub(super) fn troubled(&mut self, task: Arc<Task>, id: SiteId, trouble: Trouble) {
        match trouble {
            Trouble::Cancelled => {}
            Trouble::Error(problem) => self.fail(task.action, &problem),
            Trouble::Busy => {
                let now = Instant::now();
                let since = self.sites[id].busy.map_or(now, |(since, _)| since);
                let waited = now - since;
                let has_other = self.nodes[task.action].sites.iter().any(|&other| {
                    self.sites[other].death.is_none()
                        && self.sites[other].busy.is_none()
                        && other != id
                });
                if waited > task.timeout.max(LEAST_BUSY_WAIT) && !has_other {
                    let label = &self.sites[id].label;
                    return self.fail(task.action, &format!("{label} stayed busy with someone else's work; close its interactive session, or restart its container"));
                }
                self.sites[id].busy = Some((
                    since,
                    now + (waited / 4).clamp(Duration::from_millis(3), Duration::from_secs(1)),
                ));
                self.enqueue(task);
            }
            Trouble::Unavailable(cause) => {
                let lane = self.sites[id].lane;
                if self.sites[id].death.replace(cause.clone()).is_none()
                    && self.lanes[lane].sites.clone().any(|site| self.sites[site].death.is_none())
                {
                    self.warnings.push(format!(
                        "the work of {} moved to other stacks: {cause}",
                        self.sites[id].label
                    ));
                }
                self.enqueue(task);
                self.reconsider(id);
            }
        }
    }

    pub(super) fn inbox_seen(&mut self, id: SiteId, inbox: &str) {
        let site = &mut self.sites[id];
        site.watch.inbox_seen(inbox);
        let seen = Basis::Inbox(inbox.into());
        match &site.venue.identity.basis {
            Basis::Unconfirmed(guess)
                if guess.as_deref() != Some(inbox) && self.shared.settings.cache.enabled =>
            {
                self.shared.cache.remember(&site.label, &LastInbox(Some(inbox.into())));
            }
            Basis::Unconfirmed(_) => {}
            // It was rebuilt or restarted in mid-run.
            known @ Basis::Inbox(_) if *known != seen => {
                self.ending.unrepeatable_suites.extend(0..self.shared.plan.suites().len())
            }
            _ => return,
        }
        site.venue.identity.basis = seen;
        self.reconsider(id);
    }

    /// Looks again at all that waits for a site, once more is known of it.
    pub(super) fn reconsider(&mut self, site: SiteId) {
        let held = std::mem::take(&mut self.sites[site].held).into_iter().map(|(_, action)| action);
        let queued = std::mem::take(&mut self.lanes[self.sites[site].lane].queue)
            .into_iter()
            .map(|(_, action)| action);
        for action in held.chain(queued).collect::<BTreeSet<_>>() {
            if let State::Held(task) | State::Queued(task) = &self.nodes[action].state {
                self.look_up(task.clone());
            }
        }
    }

    pub(super) fn next_retry(&self) -> Option<Instant> {
        self.sites
            .iter()
            .filter_map(|site| site.busy.map(|(_, retry)| retry))
            .filter(|retry| *retry > Instant::now())
            .min()
    }
}
/// A 2025 server probably still runs the container that it ran last time.
pub fn recall_inboxes(systems: &[System], sites: &mut [Sites], cache: &Cache) {
    for (system, sites) in systems.iter().zip(sites) {
        for site in sites
            .iter_mut()
            .flatten()
            .filter(|site| site.identity.basis == Basis::Unconfirmed(None))
        {
            site.identity.basis =
                Basis::Unconfirmed(cache.recall::<LastInbox>(&site.label(system)).0);
        }
    }
}
