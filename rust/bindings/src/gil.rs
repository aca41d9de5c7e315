//! Runs the core's work with or without the GIL, on the threads of one call.

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use quickbag_core::Result;
use quickbag_core::base::parallel::{InterruptCallback, Workers, with_interrupt_callback};

use crate::errors::IntoPyResult;
use crate::shutdown;

/// Below this size, in characters or entries, reacquiring the GIL could outlast the work.
const MIN_DETACH_SIZE: usize = 1 << 12;

/// The maximum number of threads, or `None` for one per core.
pub type ThreadLimit = Option<NonZeroUsize>;

pub struct CallContext<'py> {
    pub py: Python<'py>,
    workers: Workers,
}

/// The threads of a call that returns to Python between its steps. The lock only makes it `Sync`.
pub struct SuspendedContext(Mutex<Workers>);

impl SuspendedContext {
    pub fn resume(self, py: Python<'_>) -> CallContext<'_> {
        CallContext { py, workers: self.0.into_inner().unwrap_or_else(PoisonError::into_inner) }
    }
}

impl<'py> CallContext<'py> {
    pub fn new(py: Python<'py>, thread_limit: ThreadLimit) -> Self {
        // Workers cannot run callbacks during exit, so an `atexit` handler's call uses none.
        let limit = if shutdown::is_exiting() { Some(NonZeroUsize::MIN) } else { thread_limit };
        Self { py, workers: Workers::new(limit) }
    }

    pub fn suspend(self) -> SuspendedContext {
        SuspendedContext(self.workers.into())
    }

    pub fn max_threads(&self) -> usize {
        self.workers.max_threads()
    }

    /// Runs `work` without the GIL, or on this thread alone if `size` is small.
    pub fn run<R: Send>(
        &mut self,
        size: usize,
        work: impl FnOnce(&Workers) -> Result<R> + Send,
    ) -> PyResult<R> {
        let check_signals: InterruptCallback = || shutdown::call_python(|py| py.check_signals());
        let run = |workers: &Workers| catch_panic(Some(check_signals), || work(workers));
        // Workers may need the GIL for a callback, so none starts while this thread holds it.
        let workers = &mut self.workers;
        to_result(match size {
            ..MIN_DETACH_SIZE => run(&Workers::single_threaded()),
            _ => self.py.detach(move || run(workers)),
        })
    }

    /// Runs `work`, which may use workers, while this thread holds the GIL and runs no Python code.
    pub fn run_with_gil<R>(&mut self, work: impl FnOnce(&Workers) -> Result<R>) -> PyResult<R> {
        to_result(catch_panic(None, || work(&self.workers)))
    }
}

fn catch_panic<R>(
    interrupt: Option<InterruptCallback>,
    work: impl FnOnce() -> R,
) -> std::thread::Result<R> {
    with_interrupt_callback(interrupt, || catch_unwind(AssertUnwindSafe(work)))
}

fn to_result<R>(result: std::thread::Result<Result<R>>) -> PyResult<R> {
    let to_error = |_| PyRuntimeError::new_err("A bug in quickbag caused a panic; see stderr.");
    result.map_err(to_error)?.into_py_result()
}
