//! Keeps threads from attaching to an interpreter that is being finalized.
//!
//! CPython safely blocks a daemon thread that has a thread state, but creating one during
//! finalization crashes. A worker creates one for each callback. So from `atexit` on, only the
//! finalizing thread may attach, and every other call ends with `SystemExit`.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use pyo3::exceptions::PySystemExit;
use pyo3::prelude::*;
use quickbag_core::Result;

use crate::errors::to_core_error;

/// A forked child inherits `ATTACHING_COUNT` without the threads, so the wait must be bounded.
const ATTACH_TIMEOUT: Duration = Duration::from_secs(1);

static IS_EXITING: AtomicBool = AtomicBool::new(false);
/// The threads that have passed the check of `IS_EXITING` and do not hold the GIL yet.
static ATTACHING_COUNT: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_FINALIZING_THREAD: Cell<bool> = const { Cell::new(false) };
}

pub fn is_exiting() -> bool {
    IS_EXITING.load(SeqCst)
}

/// Runs `callback` attached to the interpreter, from any thread.
pub fn call_python<R>(callback: impl FnOnce(Python) -> PyResult<R>) -> Result<R> {
    ATTACHING_COUNT.fetch_add(1, SeqCst);
    if is_exiting() && !IS_FINALIZING_THREAD.get() {
        ATTACHING_COUNT.fetch_sub(1, SeqCst);
        return Err(to_core_error(PySystemExit::new_err(())));
    }
    Python::attach(|py| {
        ATTACHING_COUNT.fetch_sub(1, SeqCst);
        callback(py).map_err(to_core_error)
    })
}

#[pyfunction]
fn stop_callbacks(py: Python) {
    IS_FINALIZING_THREAD.set(true);
    IS_EXITING.store(true, SeqCst);
    let start = Instant::now();
    while ATTACHING_COUNT.load(SeqCst) > 0 && start.elapsed() < ATTACH_TIMEOUT {
        py.detach(|| std::thread::sleep(Duration::from_millis(1)));
    }
}

pub fn register_exit_handler(module: &Bound<PyModule>) -> PyResult<()> {
    let handler = wrap_pyfunction!(stop_callbacks, module)?;
    module.py().import("atexit")?.call_method1("register", (handler,)).map(drop)
}
