//! Keeps every slot busy, from one queue for each system.

use super::coordinator::{Coordinator, State};
use super::errand::Errand;
use super::explain::Cause;
use super::pools::BACKLOG;
use super::task::{Message, SiteId, Task, Venue, guarded};
use crate::identity::Basis;
use crate::outcome::{Completed, Trouble};
use crate::report::{CaseReport, CaseResult, Event, Stint};
use plan::ActionIndex;
use std::sync::Arc;
use std::time::Instant;

impl Coordinator<'_, '_> {
    pub(super) fn enqueue(&mut self, task: Arc<Task>) {
        let action = task.action;
        let node = &self.nodes[action];
        if let Some(deaths) = node
            .sites
            .iter()
            .map(|&site| self.sites[site].death.as_deref())
            .collect::<Option<Vec<_>>>()
        {
            return self.fail(action, &deaths.join("\n"));
        }
        self.lanes[self.nodes[action].lane].queue.insert((!task.is_step, action));
        self.nodes[action].state = State::Queued(task);
    }

    pub(super) fn dispatch(&mut self) {
        let mut order: Vec<_> =
            (0..self.sites.len()).filter(|&site| self.sites[site].death.is_none()).collect();
        // Where slots are shared, the longest queue goes first.
        order.sort_by_key(|&site| std::cmp::Reverse(self.lanes[self.sites[site].lane].queue.len()));
        for &site in &order {
            while let Some(slot) = self.free_slot_for(site)
                && let Some(task) = self.next_task(site)
            {
                if self.shared.settings.dry_run {
                    self.rehearse(&task, site)
                } else {
                    self.start(task, site, slot)
                }
            }
        }
        order.into_iter().for_each(|site| self.prefetch(site));
    }

    fn free_slot_for(&self, id: SiteId) -> Option<usize> {
        let site = &self.sites[id];
        let mut slots =
            if site.is_remote { id..id + 1 } else { self.sites.len()..self.pools.slots.len() };
        // A result that reveals the build must be seen before anything else runs there.
        let is_probing = site.is_unconfirmed() && self.shared.settings.cache.enabled;
        let limit = if is_probing { 1 } else { slots.len() + BACKLOG };
        let must_wait = site.in_flight >= limit
            || site.busy.is_some_and(|(_, retry)| retry > Instant::now())
            || site.watch.holds_up(site.is_remote);
        slots.find(|&slot| !must_wait && self.pools.slots[slot].is_none())
    }

    fn first_queued(&self, site: SiteId) -> Option<(bool, ActionIndex)> {
        self.lanes[self.sites[site].lane]
            .queue
            .iter()
            .copied()
            .find(|(_, action)| self.nodes[*action].sites.contains(&site))
    }

    fn next_task(&mut self, site: SiteId) -> Option<Arc<Task>> {
        let lane = self.sites[site].lane;
        loop {
            let action = match self.first_queued(site) {
                Some(entry) => self.lanes[lane].queue.take(&entry)?.1,
                None if self.lanes[lane].lookups > 0 => return None,
                // Nothing has to run here anyway, so the quickest runs to show which build this is.
                None => {
                    let held = &mut self.sites[site].held;
                    let action =
                        held.swap_remove((0..held.len()).min_by_key(|&index| held[index])?).1;
                    self.nodes[action].cause = Cause::Probe;
                    action
                }
            };
            match std::mem::replace(&mut self.nodes[action].state, State::Dropped) {
                State::Queued(task) | State::Held(task)
                    if self.open_users(action).next().is_some() =>
                {
                    return Some(task);
                }
                _ => {}
            }
        }
    }

    /// `--dry-run`: says that an action would run, and takes the site's build to be unchanged.
    fn rehearse(&mut self, task: &Task, site: SiteId) {
        self.nodes[task.action].why.get_or_insert_with(|| super::explain::PROBE.into());
        for (case, _) in self.open_users(task.action).collect::<Vec<_>>() {
            let report = self
                .shared
                .entry(case)
                .report(CaseResult::Skipped, Some(CaseReport::WOULD_RUN.into()));
            self.conclude(case, report, None);
        }
        if let Basis::Unconfirmed(Some(inbox)) = &self.sites[site].venue.identity.basis {
            self.sites[site].venue.identity.basis = Basis::Inbox(inbox.clone());
            self.reconsider(site);
        }
    }

    fn start(&mut self, task: Arc<Task>, site: SiteId, slot: usize) {
        self.pools.slots[slot] = Some(task.action);
        self.sites[site].in_flight += 1;
        self.nodes[task.action].state = State::Running(task.clone());
        let errand = self.errand(task, site);
        self.pools.on_io(move || {
            let run = || {
                let job = errand.job();
                job.stop.check()?;
                let mut completed = errand.venue.backend.run(&job)?;
                job.free_slot();
                // It ended before its timeout, even if we heard of that just after.
                let took =
                    job.started.get().zip(job.ended.get()).map(|(started, ended)| ended - started);
                completed.outcome.duration = took.unwrap_or_default().min(job.timeout);
                Ok(completed)
            };
            let result = guarded(run).unwrap_or_else(|panic| Err(Trouble::Error(panic)));
            errand.send(Message::Ran {
                action: errand.task.action,
                venue: errand.venue.clone().into(),
                result,
            });
        });
    }

    /// Uploads the next action's inputs while a command runs.
    fn prefetch(&mut self, id: SiteId) {
        let site = &self.sites[id];
        let is_due = site.is_remote
            && !site.is_prefetching
            && self.pools.slots[id].is_some()
            && !site.is_unconfirmed();
        let Some((_, action)) = is_due
            .then(|| self.first_queued(id))
            .flatten()
            .filter(|(_, action)| site.prefetched != Some(*action))
        else {
            return;
        };
        let State::Queued(task) = &self.nodes[action].state else { return };
        let errand = self.errand(task.clone(), id);
        (self.sites[id].is_prefetching, self.sites[id].prefetched) = (true, Some(action));
        self.pools.on_io(move || {
            let _ = guarded(|| errand.venue.backend.prefetch(&errand.job()));
            errand.send(Message::Prefetched(id));
        });
    }

    fn errand(&mut self, task: Arc<Task>, site: SiteId) -> Errand {
        self.awaited += 1;
        Errand {
            shared: self.shared.clone(),
            task,
            venue: self.sites[site].venue.clone(),
            sender: self.sender.clone(),
        }
    }

    fn slot_of(&self, action: ActionIndex) -> Option<usize> {
        self.pools.slots.iter().position(|running| *running == Some(action))
    }

    pub(super) fn started(&mut self, action: ActionIndex, at: Instant) {
        let Some(slot) = self.slot_of(action) else { return };
        let slot = match self.sites.get_mut(slot) {
            Some(site) => {
                site.busy = None;
                site.label.clone()
            }
            None => format!("job {}", slot - self.sites.len() + 1),
        };
        let (case, step) = self.nodes[action].users[0];
        let entry = self.shared.entry(case);
        let label = step.map_or_else(
            || entry.name.clone(),
            |step| format!("step {} of {}", entry.run().steps[step].0, entry.name),
        );
        (self.results.observe)(Event::Started { slot: &slot, label: &label });
        self.nodes[action].stint = Some(self.ending.timeline.len());
        self.ending.timeline.push(Stint {
            slot,
            label,
            case: entry.address.index,
            start: (at - self.started).as_secs_f64(),
            seconds: 0.0,
        });
    }

    pub(super) fn free_slot(&mut self, action: ActionIndex, at: Instant) {
        let Some(slot) = self.slot_of(action) else { return };
        self.pools.slots[slot] = None;
        let lane = self.nodes[action].lane;
        self.sites
            .iter_mut()
            .filter(|site| site.lane == lane)
            .for_each(|site| site.watch.command_ended());
        if let Some(stint) = self.nodes[action].stint.map(|stint| &mut self.ending.timeline[stint])
        {
            stint.seconds = (at - self.started).as_secs_f64() - stint.start;
            (self.results.observe)(Event::Ended { slot: &stint.slot });
        }
    }

    pub(super) fn ran(
        &mut self,
        action: ActionIndex,
        venue: Venue,
        result: Result<Completed, Trouble>,
    ) {
        let now = Instant::now();
        self.free_slot(action, now);
        let State::Running(task) = std::mem::replace(&mut self.nodes[action].state, State::Dropped)
        else {
            unreachable!("it was running")
        };
        let id = venue.id;
        let completed = match result {
            Ok(completed) => completed,
            Err(trouble) => {
                self.sites[id].in_flight -= 1;
                return self.troubled(task, id, trouble);
            }
        };
        completed.inbox.iter().for_each(|inbox| self.inbox_seen(id, inbox));
        self.nodes[action].state = State::Judging;
        self.awaited += 1;
        let errand =
            Errand { shared: self.shared.clone(), task, venue, sender: self.sender.clone() };
        self.pools.on_cpu(move || {
            let result = guarded(|| {
                super::judge::fresh(&errand.shared, &errand.task, &errand.venue, completed, now)
            })
            .flatten();
            errand.send(Message::Judged { action, site: id, result });
        });
    }
}
