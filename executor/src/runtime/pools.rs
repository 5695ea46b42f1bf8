//! The threads of a run. They start with the first work, so that a cached run starts none.

use super::context::Context;
use crate::backend::{RunError, Slots};
use crate::schedule::BACKLOG;
use plan::sync::lock;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::cell::OnceCell;
use std::sync::Mutex;

/// Look-ups in a remote cache wait on the network, not on a core.
const REMOTE_LOOKUPS: usize = 32;
/// What all cores together may hold in memory for checks, apart from one large outcome.
const LIGHT_BYTES: u64 = 512 << 20;

pub struct Pools {
    io: LazyPool,
    remote_lookups: Option<LazyPool>,
}

struct LazyPool {
    threads: usize,
    pool: OnceCell<ThreadPool>,
}

impl Pools {
    pub fn new(context: &Context) -> Self {
        // Each target's running and finishing jobs, its prefetch, its fingerprint and its release.
        let of_target = |slots| match slots {
            Slots::Local(_) => BACKLOG + 2,
            Slots::Own(slots) => slots + BACKLOG + 3,
        };
        let threads = context.local_slots()
            + context.places.iter().map(|place| of_target(place.target.slots)).sum::<usize>();
        Pools {
            io: LazyPool::new(threads),
            remote_lookups: context.cache.has_remote().then(|| LazyPool::new(REMOTE_LOOKUPS)),
        }
    }

    /// For work that mostly waits.
    pub fn on_io(&self, work: impl FnOnce() + Send + 'static) {
        self.io.spawn(work);
    }

    pub fn for_lookups(&self, work: impl FnOnce() + Send + 'static) {
        match &self.remote_lookups {
            Some(pool) => pool.spawn(work),
            None => on_cpu(work),
        }
    }
}

impl LazyPool {
    fn new(threads: usize) -> Self {
        LazyPool { threads, pool: OnceCell::new() }
    }

    fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        let start = || {
            ThreadPoolBuilder::new()
                .num_threads(self.threads)
                .build()
                .expect("threads can be started")
        };
        self.pool.get_or_init(start).spawn_fifo(work);
    }
}

pub fn on_cpu(work: impl FnOnce() + Send + 'static) {
    rayon::spawn_fifo(work);
}

/// Whether work on this many bytes is too much for every core to do at once.
pub fn is_heavy(weight: u64) -> bool {
    weight > LIGHT_BYTES / 4 / rayon::current_num_threads() as u64
}

/// Heavy work takes turns. It waits on a thread of its own, since one of a pool could take up more
/// such work while it has its turn.
pub fn in_turn(work: impl FnOnce() + Send + 'static) {
    static TURN: Mutex<()> = Mutex::new(());
    std::thread::spawn(|| {
        let _turn = lock(&TURN);
        work();
    });
}

#[derive(Debug, thiserror::Error)]
#[error("qcrbox-suite hit a bug on this case; please report it")]
struct Bug;

/// Turns a panic into an error, so that a worker always reports.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, RunError> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).map_err(|_| RunError::other(Bug))
}
