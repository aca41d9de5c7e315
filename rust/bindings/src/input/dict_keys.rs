//! Detects a change to the keys or items of a `dict` in constant time.

use std::ffi::c_int;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use pyo3::ffi::{PyDict_Watch, PyObject};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyDict;

/// `PyDict_EVENT_MODIFIED`: the value of an existing key was replaced.
const VALUE_MODIFIED: c_int = 1;

type WatchCallback = extern "C" fn(c_int, *mut PyObject, *mut PyObject, *mut PyObject) -> c_int;

// PyO3 does not declare this function.
unsafe extern "C" {
    fn PyDict_AddWatcher(callback: WatchCallback) -> c_int;
}

/// A prime, so that aligned addresses use every slot. Dicts that share a slot also report each
/// other's changes.
const SLOT_COUNT: usize = 1021;

static KEY_REVISION: AtomicU64 = AtomicU64::new(0);
static ITEM_REVISIONS: [AtomicU64; SLOT_COUNT] = [const { AtomicU64::new(0) }; SLOT_COUNT];

fn get_item_revision(dict: *mut PyObject) -> &'static AtomicU64 {
    &ITEM_REVISIONS[dict.addr() % SLOT_COUNT]
}

extern "C" fn count_change(
    event: c_int,
    dict: *mut PyObject,
    _key: *mut PyObject,
    _value: *mut PyObject,
) -> c_int {
    KEY_REVISION.fetch_add((event != VALUE_MODIFIED).into(), SeqCst);
    get_item_revision(dict).fetch_add(1, SeqCst);
    0
}

/// Returns a negative number if CPython has no free watcher ID.
pub fn get_watcher_id(py: Python) -> c_int {
    static WATCHER_ID: PyOnceLock<c_int> = PyOnceLock::new();
    *WATCHER_ID.get_or_init(py, || {
        // SAFETY: this thread is attached, and the callback touches no Python object.
        let watcher_id = unsafe { PyDict_AddWatcher(count_change) };
        PyErr::take(py);
        watcher_id
    })
}

#[pyfunction]
pub fn watch_dict_keys(dict: &Bound<PyDict>) -> u64 {
    watch_dict(dict, &KEY_REVISION)
}

#[pyfunction]
pub fn watch_dict_items(dict: &Bound<PyDict>) -> u64 {
    watch_dict(dict, get_item_revision(dict.as_ptr()))
}

fn watch_dict(dict: &Bound<PyDict>, revision: &AtomicU64) -> u64 {
    let watcher_id = get_watcher_id(dict.py());
    // SAFETY: this thread is attached, and `dict` is a dict.
    let is_watched = watcher_id >= 0 && unsafe { PyDict_Watch(watcher_id, dict.as_ptr()) } == 0;
    if !is_watched {
        // Without a watcher, every call reports a change.
        PyErr::take(dict.py());
        revision.fetch_add(1, SeqCst);
    }
    revision.load(SeqCst)
}
