//! Sharing data and work between threads.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const MAX_WAITING: usize = 1024;

/// A panic in one thread must not take the others with it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A thread for work that may be slow, or may never end, and that nobody should wait for.
/// It starts with its first job, so a process that has none pays nothing.
pub struct Worker<T> {
    /// The way in, and a channel that closes when the thread ends.
    running: Mutex<Option<(SyncSender<T>, Receiver<()>)>>,
}

impl<T> Default for Worker<T> {
    fn default() -> Self {
        Self { running: Mutex::new(None) }
    }
}

impl<T: Send + 'static> Worker<T> {
    /// Returns whether there was room. `start` makes the thread's body, the first time only.
    pub fn send<F: FnOnce(Receiver<T>) + Send + 'static>(&self, job: T, start: impl FnOnce() -> F) -> bool {
        let mut running = lock(&self.running);
        let (jobs, _) = running.get_or_insert_with(|| {
            let ((jobs, waiting), (alive, ended)) = (mpsc::sync_channel(MAX_WAITING), mpsc::channel());
            let body = start();
            // If no thread can be had, the channel is closed and every job is refused.
            let _ = std::thread::Builder::new().spawn(move || {
                body(waiting);
                drop(alive);
            });
            (jobs, ended)
        });
        jobs.try_send(job).is_ok()
    }

    /// Gives the waiting jobs this long to get done, and returns whether they did.
    pub fn finish(&self, patience: Duration) -> bool {
        let ended = lock(&self.running).take().map(|(_, ended)| ended);
        ended.is_none_or(|ended| ended.recv_timeout(patience) != Err(mpsc::RecvTimeoutError::Timeout))
    }
}
