//! Keeps every slot busy: queues, sites, and the threads that run commands.

use super::confirm::Watch;
use super::coordinator::{Coordinator, State};
use super::explain::Cause;
use super::task::{Message, Shared, SiteId, Task, Venue, guarded};
use crate::backend::{Host, Job, Site};
use crate::cache::history::LastInbox;
use crate::identity::Basis;
use crate::outcome::{Completed, Trouble};
use crate::report::{CaseReport, CaseResult, Event, Stint};
use plan::{ActionIndex, Digest, Source, System};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

/// A container that someone else keeps busy is waited for as long as the case's timeout, or this.
const LEAST_BUSY_WAIT: Duration = Duration::from_secs(10);
/// Look-ups in a shared cache wait on the network, not on a core.
const SHARED_LOOKUPS: usize = 32;
/// How many finished commands of one site may still be downloading or being checked.
const BACKLOG: usize = 2;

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
    label: String,
    /// It has one slot of its own. Other sites share this machine's.
    pub is_remote: bool,
    pub in_flight: usize,
    pub is_prefetching: bool,
    prefetched: Option<ActionIndex>,
    /// Since when it has been refusing as busy, and when to ask again.
    busy: Option<(Instant, Instant)>,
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

/// Slots and threads. Threads start with the first work, so that a cached run starts none.
pub struct Pools {
    /// What each slot runs. One for each site comes first, and then this machine's.
    slots: Vec<Option<ActionIndex>>,
    io: (usize, OnceCell<ThreadPool>),
    cpu: (usize, OnceCell<ThreadPool>),
}

impl Pools {
    pub fn new(shared: &Shared, sites: &[SiteState]) -> Self {
        let local = shared.settings.jobs.min(shared.workload.graph.indices().len());
        // Each site's running and finishing jobs, its prefetch, and its fingerprint.
        let threads = local + sites.len() * (BACKLOG + 3);
        let cpu = if shared.cache.is_shared() { SHARED_LOOKUPS } else { 0 };
        Pools {
            slots: vec![None; sites.len() + local],
            io: (threads, OnceCell::new()),
            cpu: (cpu, OnceCell::new()),
        }
    }

    pub fn on_io(&self, work: impl FnOnce() + Send + 'static) {
        Self::pool(&self.io).spawn_fifo(work);
    }

    pub fn on_cpu(&self, work: impl FnOnce() + Send + 'static) {
        if self.cpu.0 == 0 {
            rayon::spawn_fifo(work)
        } else {
            Self::pool(&self.cpu).spawn_fifo(work)
        }
    }

    fn pool((threads, pool): &(usize, OnceCell<ThreadPool>)) -> &ThreadPool {
        pool.get_or_init(|| {
            ThreadPoolBuilder::new().num_threads(*threads).build().expect("threads can be started")
        })
    }
}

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

    fn troubled(&mut self, task: Arc<Task>, id: SiteId, trouble: Trouble) {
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

    fn inbox_seen(&mut self, id: SiteId, inbox: &str) {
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

/// What a worker thread needs for one task at one site.
struct Errand {
    shared: Arc<Shared>,
    task: Arc<Task>,
    venue: Venue,
    sender: Sender<Message>,
}

impl Errand {
    fn job(&self) -> Job<'_> {
        Job {
            action: self.shared.action(self.task.action),
            timeout: self.task.timeout,
            stop: &self.shared.stop,
            revision: self.venue.identity.reading().map(|reading| reading.revision),
            host: self,
            started: Cell::new(None),
            ended: Cell::new(None),
        }
    }

    fn send(&self, message: Message) {
        self.sender.send(message).expect("the coordinator waits for every errand");
    }
}

impl Host for Errand {
    fn digest(&self, source: &Source) -> Digest {
        self.task.digest(source).expect("a task's inputs are all known")
    }

    fn read(&self, source: &Source) -> Result<Vec<u8>, Trouble> {
        self.shared.kept(&self.digest(source)).map_err(Trouble::Error)
    }

    fn command_started(&self) {
        self.send(Message::Started { action: self.task.action, at: Instant::now() });
    }

    fn slot_freed(&self) {
        self.send(Message::SlotFreed { action: self.task.action, at: Instant::now() });
    }
}
