//! The two threads that keep the disk off the request path. Both sleep until there is work.
//!
//! The writer serialises, hashes and appends. The keeper does the slower chores: summaries and eviction.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, Thread};
use std::time::Duration;

use super::slot::Slot;
use crate::threads::lock;

/// Lets a request, its reply and any quick turns after them share one write.
const BATCH_DELAY: Duration = Duration::from_millis(10);
/// Each queued session holds one open file. Past this, callers do their own writing, which also slows them down.
const MAX_QUEUED: usize = 96;

#[derive(Default)]
pub struct Background {
    queue: Mutex<Vec<Arc<Slot>>>,
    writer: OnceLock<Thread>,
    keeper: OnceLock<Thread>,
    is_stopped: AtomicBool,
}

impl Background {
    /// Whether the writer took it on.
    pub fn enqueue(&self, slot: &Arc<Slot>) -> bool {
        let Some(writer) = self.writer.get() else { return false };
        let mut queue = lock(&self.queue);
        let has_room = queue.len() < MAX_QUEUED && !self.is_stopped();
        if has_room {
            queue.push(Arc::clone(slot));
            writer.unpark();
        }
        has_room
    }

    /// Those being written are still among them.
    pub fn queued(&self) -> Vec<Arc<Slot>> {
        lock(&self.queue).clone()
    }

    /// Whether there is a keeper.
    pub fn wake_keeper(&self) -> bool {
        self.keeper.get().map(Thread::unpark).is_some()
    }

    pub fn stop(&self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        [&self.writer, &self.keeper].into_iter().filter_map(OnceLock::get).for_each(Thread::unpark);
    }

    fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::SeqCst)
    }

    /// Gives the writer's queue to `flush`. Returns when to do so again, or `None` if it is empty.
    pub fn write_batch(&self, flush: impl Fn(&Slot)) -> Option<Duration> {
        if !lock(&self.queue).is_empty() {
            thread::sleep(BATCH_DELAY);
            let batch = self.queued();
            batch.iter().for_each(|slot| flush(slot));
            lock(&self.queue).drain(..batch.len());
        }
        (!lock(&self.queue).is_empty()).then_some(Duration::ZERO)
    }

    pub fn start(self: &Arc<Self>, write: impl Round, tend: impl Round) -> io::Result<()> {
        self.spawn("writer", &self.writer, write)?;
        self.spawn("keeper", &self.keeper, tend)
    }

    fn spawn(self: &Arc<Self>, name: &str, handle: &OnceLock<Thread>, round: impl Round) -> io::Result<()> {
        let background = Arc::clone(self);
        let thread = thread::Builder::new().name(name.to_owned()).spawn(move || {
            while !background.is_stopped() {
                match catch_unwind(AssertUnwindSafe(&round)) {
                    Ok(Some(wait)) => thread::park_timeout(wait),
                    Ok(None) | Err(_) => thread::park(),
                }
            }
        })?;
        handle.get_or_init(|| thread.thread().clone());
        Ok(())
    }
}

/// A thread's work. It says how long to sleep, or `None` to sleep until woken.
pub trait Round: Fn() -> Option<Duration> + Send + 'static {}

impl<F: Fn() -> Option<Duration> + Send + 'static> Round for F {}
