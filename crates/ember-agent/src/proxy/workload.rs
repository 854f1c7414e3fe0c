//! Keeps one heavy request from stalling the streams of others.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::limits::HEAVY_BYTES;

static HEAVY_JOBS: AtomicUsize = AtomicUsize::new(0);

/// Runs `work` on this thread. If it is heavy, the thread's other tasks move to a fresh one first.
///
/// While any heavy job runs, light ones do the same, since they may have to wait for a lock that it holds.
pub fn run<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    let _job = (bytes > HEAVY_BYTES).then(HeavyJob::begin);
    if HEAVY_JOBS.load(Ordering::Relaxed) == 0 { work() } else { tokio::task::block_in_place(work) }
}

/// Counts for as long as it lives.
struct HeavyJob;

impl HeavyJob {
    fn begin() -> Self {
        HEAVY_JOBS.fetch_add(1, Ordering::Relaxed);
        Self
    }
}

impl Drop for HeavyJob {
    fn drop(&mut self) {
        HEAVY_JOBS.fetch_sub(1, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;
    use std::time::Duration;

    use super::*;

    #[test]
    fn other_tasks_run_while_heavy_work_holds_the_only_worker() {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).build().unwrap();
        let heavy = runtime.spawn(async {
            let (done, wait) = channel();
            tokio::spawn(async move { done.send(()) });
            run(HEAVY_BYTES + 1, || wait.recv_timeout(Duration::from_secs(30)))
        });
        assert_eq!(runtime.block_on(heavy).unwrap(), Ok(()));
    }
}
