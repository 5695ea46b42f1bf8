//! Slots, and the threads behind them.

use super::sites::SiteState;
use super::task::Shared;
use plan::ActionIndex;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::cell::OnceCell;

/// Look-ups in a shared cache wait on the network, not on a core.
const SHARED_LOOKUPS: usize = 32;

/// How many finished commands of one site may still be downloading or being checked.
pub const BACKLOG: usize = 2;

/// Slots and threads. Threads start with the first work, so that a cached run starts none.
pub struct Pools {
    /// What each slot runs. One for each site comes first, and then this machine's.
    pub slots: Vec<Option<ActionIndex>>,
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
