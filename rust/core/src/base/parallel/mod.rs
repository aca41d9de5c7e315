//! Parallel loops. No other module starts threads or chooses their number.
//!
//! Threads start when a call first has enough work for them, and end with the call. No pool
//! outlives a call, so there is none for a forked child to inherit.

mod interrupt;
mod pool;

use std::cell::OnceCell;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

pub use interrupt::{InterruptCallback, with_interrupt_callback};
pub(crate) use interrupt::{InterruptCounter, check_interrupt};
use pool::Pool;

use crate::Result;
use crate::base::alloc;

/// The minimum work, in terms or units of similar cost, that amortizes waking a thread.
const WORK_PER_THREAD: usize = 8192;

static PARALLEL_NANOS: AtomicU64 = AtomicU64::new(0);

/// Returns the time that this process has spent in steps with enough work for several threads,
/// whether or not it used several. The remaining time of a call is serial.
pub fn get_parallel_time() -> Duration {
    Duration::from_nanos(PARALLEL_NANOS.load(Relaxed))
}

pub struct Workers {
    thread_limit: Option<NonZeroUsize>,
    core_count: OnceCell<usize>,
    pool: OnceCell<Option<Pool>>,
}

impl Workers {
    /// Uses at most `thread_limit` threads, including the caller's. The default is one per core.
    pub fn new(thread_limit: Option<NonZeroUsize>) -> Self {
        Self { thread_limit, core_count: OnceCell::new(), pool: OnceCell::new() }
    }

    /// Uses only the caller's thread.
    pub fn single_threaded() -> Self {
        Self::new(Some(NonZeroUsize::MIN))
    }

    /// Returns the maximum number of threads in any step.
    pub fn max_threads(&self) -> usize {
        let core_count = || std::thread::available_parallelism().map_or(1, usize::from);
        self.thread_limit.map_or_else(|| *self.core_count.get_or_init(core_count), usize::from)
    }

    /// Returns the number of threads to use for `work`.
    pub fn choose_thread_count(&self, work: usize) -> usize {
        match work / WORK_PER_THREAD {
            0 | 1 => 1,
            useful_count => useful_count.min(self.max_threads()),
        }
    }

    /// Calls `run` with the worker's index, its state and a task, for every task. `work` determines
    /// the number of threads, and `states` grows to one per thread.
    pub fn for_each_with<S: Default + Send, T: Send>(
        &self,
        states: &mut Vec<S>,
        work: usize,
        mut tasks: impl Iterator<Item = T>,
        run: impl Fn(usize, &mut S, T) -> Result<()> + Sync,
    ) -> Result<()> {
        let mut task_list = Vec::new();
        tasks.try_for_each(|task| alloc::push(&mut task_list, Some(task)))?;
        let thread_count = self.choose_thread_count(work).min(task_list.len()).max(1);
        if states.len() < thread_count {
            states.resize_with(thread_count, S::default);
        }
        let start = (work >= 2 * WORK_PER_THREAD).then(Instant::now);
        let queue = Mutex::new(Ok(TaskQueue::new(task_list, thread_count)));
        let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        let pop_task = |worker| lock().as_mut().ok()?.pop(worker);
        let is_cancelled = Arc::new(AtomicBool::new(false));
        // The first error is kept, so `Error::Cancelled` never hides its cause.
        let cancel_on_error = |result: Result<()>| {
            if let Err(error) = result
                && let queue @ Ok(_) = &mut *lock()
            {
                *queue = Err(error);
                is_cancelled.store(true, Relaxed);
            }
        };
        let drain = |worker: usize, state_slot: &mut S| {
            // Moving the state to this thread's stack avoids false sharing with the adjacent
            // states.
            let mut state = std::mem::take(state_slot);
            while let Some(task) = pop_task(worker) {
                cancel_on_error(run(worker, &mut state, task).and_then(|()| check_interrupt()));
            }
            *state_slot = state;
        };
        let (caller_state, worker_states) =
            states[..thread_count].split_first_mut().expect("thread_count is at least 1");
        let mut caller_job = || drain(0, caller_state);
        match (thread_count > 1).then(|| self.get_pool()).flatten() {
            Some(pool) => {
                let make_job = |(worker, state)| {
                    let flag = is_cancelled.clone();
                    move || interrupt::with_cancellation_flag(flag, || drain(worker, state))
                };
                let poll = || cancel_on_error(check_interrupt());
                pool.run_parallel(caller_job, (1..).zip(worker_states).map(make_job), poll);
            }
            None => caller_job(),
        }
        if let Some(start) = start {
            PARALLEL_NANOS.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        }
        queue.into_inner().unwrap_or_else(PoisonError::into_inner).map(drop)
    }

    /// [`Self::for_each_with`] for tasks that need no scratch space.
    pub fn for_each<T: Send>(
        &self,
        work: usize,
        tasks: impl Iterator<Item = T>,
        run: impl Fn(T) -> Result<()> + Sync,
    ) -> Result<()> {
        self.for_each_with(&mut Vec::new(), work, tasks, |_, (), task| run(task))
    }

    /// [`Self::for_each_with`], with the result of every task, in order.
    pub fn map_with<S: Default + Send, T: Send, R: Default + Send>(
        &self,
        states: &mut Vec<S>,
        work: usize,
        tasks: impl ExactSizeIterator<Item = T>,
        run: impl Fn(usize, &mut S, T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let mut results = alloc::collect((0..tasks.len()).map(|_| R::default()))?;
        self.for_each_with(
            states,
            work,
            tasks.zip(&mut results),
            |worker, state, (task, result)| {
                *result = run(worker, state, task)?;
                Ok(())
            },
        )?;
        Ok(results)
    }

    /// [`Self::map_with`] for tasks that need no scratch space.
    pub fn map<T: Send, R: Default + Send>(
        &self,
        work: usize,
        tasks: impl ExactSizeIterator<Item = T>,
        run: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.map_with(&mut Vec::new(), work, tasks, |_, (), task| run(task))
    }

    /// Returns `None` if the system cannot start threads. The caller's thread then does all the
    /// work.
    fn get_pool(&self) -> Option<&Pool> {
        self.pool.get_or_init(|| Pool::new(self.max_threads() - 1)).as_ref()
    }
}

/// A work-stealing queue. Each thread starts on a fixed partition of the tasks, so consecutive
/// steps tend to reuse the data in its cache. An idle thread steals from the end of the longest
/// partition.
struct TaskQueue<T> {
    tasks: Vec<Option<T>>,
    partitions: Vec<Range<usize>>,
}

impl<T> TaskQueue<T> {
    fn new(tasks: Vec<Option<T>>, thread_count: usize) -> Self {
        Self { partitions: split_evenly(tasks.len(), thread_count).collect(), tasks }
    }

    fn pop(&mut self, worker: usize) -> Option<T> {
        let local_index = self.partitions[worker].next();
        let index = local_index.or_else(|| {
            self.partitions.iter_mut().max_by_key(|remaining| remaining.len())?.next_back()
        })?;
        self.tasks[index].take()
    }
}

/// Splits `0..len` into `partition_count` ranges of nearly equal length.
pub fn split_evenly(
    len: usize,
    partition_count: usize,
) -> impl ExactSizeIterator<Item = Range<usize>> + Clone + Send {
    (0..partition_count).map(move |partition| {
        len * partition / partition_count..len * (partition + 1) / partition_count
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    #[test]
    fn interrupt_cancels_a_worker_while_the_caller_waits() {
        let (workers, worker_started) = (Workers::new(2.try_into().ok()), AtomicBool::new(false));
        let run = |worker, (): &mut (), _| {
            worker_started.fetch_or(worker > 0, Relaxed);
            while worker > 0 || !worker_started.load(Relaxed) {
                if worker > 0 {
                    check_interrupt()?;
                }
                std::thread::yield_now();
            }
            Ok(())
        };
        let result = with_interrupt_callback(Some(|| Err(Error::OutOfMemory)), || {
            workers.for_each_with(&mut Vec::new(), usize::MAX, 0..2, run)
        });
        assert!(matches!(result, Err(Error::OutOfMemory)));
    }
}
