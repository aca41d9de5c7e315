//! A thread pool whose workers spin between the parallel steps of a call.
//!
//! Unparking a thread, above all on a virtual machine, takes longer than many steps do.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError, TryRecvError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::interrupt::POLL_INTERVAL;

/// Spin duration before an idle thread parks.
const SPIN_TIMEOUT: Duration = Duration::from_micros(500);

/// Fields drop in order: `threads` tells the workers to exit, and `_handles` then joins them.
pub struct Pool {
    threads: ThreadPool,
    _handles: JoinGuard,
    /// The number of steps that have started. It only ends spinning, and guards no data.
    step_count: Arc<AtomicUsize>,
}

/// Rayon detaches its threads, which would still be exiting when the caller forks.
#[derive(Default)]
struct JoinGuard(Vec<JoinHandle<()>>);

impl Drop for JoinGuard {
    fn drop(&mut self) {
        // A job's panic has already been resumed on the caller's thread.
        self.0.drain(..).for_each(|handle| drop(handle.join()));
    }
}

impl Pool {
    /// Returns `None` if the system cannot start `thread_count` threads.
    pub fn new(thread_count: usize) -> Option<Self> {
        let mut handles = JoinGuard::default();
        let builder = ThreadPoolBuilder::new().num_threads(thread_count).spawn_handler(|worker| {
            handles.0.push(thread::Builder::new().spawn(|| worker.run())?);
            Ok(())
        });
        let threads = builder.build().ok()?;
        Some(Self { threads, _handles: handles, step_count: Arc::default() })
    }

    /// Runs `caller_job` on this thread and `worker_jobs` on the pool, and waits for them all.
    /// While it waits, this thread calls `poll` periodically.
    pub fn run_parallel(
        &self,
        caller_job: impl FnOnce(),
        worker_jobs: impl Iterator<Item = impl FnOnce() + Send>,
        poll: impl Fn(),
    ) {
        let step = self.step_count.load(Relaxed) + 1;
        // Nothing is sent. The channel disconnects when the last job returns or panics.
        let (sender, receiver) = mpsc::channel::<Infallible>();
        self.threads.in_place_scope(move |scope| {
            for job in worker_jobs {
                let (step_count, sender) = (self.step_count.clone(), sender.clone());
                scope.spawn(move |_| {
                    job();
                    rayon_core::spawn(move || spin_until(|| step_count.load(Relaxed) > step));
                    drop(sender);
                });
            }
            drop(sender);
            self.step_count.store(step, Relaxed);
            caller_job();
            spin_until(|| receiver.try_recv() == Err(TryRecvError::Disconnected));
            while receiver.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                poll();
            }
        });
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.step_count.store(usize::MAX, Relaxed);
    }
}

/// Yields the CPU until `is_done` returns true or [`SPIN_TIMEOUT`] has passed.
fn spin_until(is_done: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_done() && start.elapsed() < SPIN_TIMEOUT {
        thread::yield_now();
    }
}
