//! Cooperative cancellation. Long loops call [`check_interrupt`].
//!
//! The state is thread-local so that a kernel deep in the pipeline can poll without a parameter in
//! every signature above it.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// The minimum time between two calls of an [`InterruptCallback`].
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Returns an error if the call must stop. It runs only on the caller's thread.
pub type InterruptCallback = fn() -> Result<()>;

enum InterruptSource {
    Disabled,
    Callback { callback: InterruptCallback, last_poll: Instant },
    Flag(Arc<AtomicBool>),
}

thread_local! {
    static SOURCE: RefCell<InterruptSource> = const { RefCell::new(InterruptSource::Disabled) };
}

/// Runs `work` with `callback` as this thread's source of interrupts, or with no source.
pub fn with_interrupt_callback<R>(
    callback: Option<InterruptCallback>,
    work: impl FnOnce() -> R,
) -> R {
    let to_source = |callback| InterruptSource::Callback { callback, last_poll: Instant::now() };
    with_source(callback.map_or(InterruptSource::Disabled, to_source), work)
}

/// Runs `work` on a worker thread, which is interrupted once `is_cancelled` is set.
pub(super) fn with_cancellation_flag<R>(
    is_cancelled: Arc<AtomicBool>,
    work: impl FnOnce() -> R,
) -> R {
    with_source(InterruptSource::Flag(is_cancelled), work)
}

fn with_source<R>(source: InterruptSource, work: impl FnOnce() -> R) -> R {
    /// Restores the source of an enclosing call, also on a panic.
    struct RestoreGuard(InterruptSource);
    impl Drop for RestoreGuard {
        fn drop(&mut self) {
            SOURCE.with_borrow_mut(|source| std::mem::swap(source, &mut self.0));
        }
    }
    let _guard = RestoreGuard(SOURCE.replace(source));
    work()
}

/// Returns an error if the current call must stop. It costs one read of the clock.
#[inline(never)]
pub(crate) fn check_interrupt() -> Result<()> {
    // The callback may start a nested call, so it runs after the borrow has ended.
    let due_callback = SOURCE.with_borrow_mut(|source| match source {
        InterruptSource::Flag(is_cancelled) if is_cancelled.load(Relaxed) => Err(Error::Cancelled),
        InterruptSource::Callback { callback, last_poll }
            if last_poll.elapsed() >= POLL_INTERVAL =>
        {
            *last_poll = Instant::now();
            Ok(Some(*callback))
        }
        _ => Ok(None),
    })?;
    due_callback.map_or(Ok(()), |callback| callback())
}

/// Calls [`check_interrupt`] once per `INTERVAL` units of work, for loops whose steps are too short
/// to read the clock.
#[derive(Default)]
pub(crate) struct InterruptCounter<const INTERVAL: usize>(usize);

impl<const INTERVAL: usize> InterruptCounter<INTERVAL> {
    #[inline(always)]
    pub fn add_work(&mut self, work: usize) -> Result<()> {
        self.0 += work;
        if self.0 < INTERVAL {
            return Ok(());
        }
        self.0 = 0;
        check_interrupt()
    }
}
