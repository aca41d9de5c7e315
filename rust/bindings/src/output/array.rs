//! Vectors as NumPy arrays.

use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

/// Moves `values` into an array that keeps at most 1.2 times its size resident.
///
/// The allocator rounds a block up to huge pages. Where that wastes more, NumPy copies the values,
/// which is quicker than splitting the page, and the page is reused by the next call.
pub fn into_array<T: Element>(py: Python, mut values: Vec<T>) -> PyResult<Bound<PyArray1<T>>> {
    values.shrink_to_fit();
    #[cfg(target_os = "linux")]
    {
        let size = size_of_val(&*values);
        if quickbag_core::base::allocator::get_resident_size(size) > size + size / 5 {
            return Ok(values.into_pyarray(py).call_method0("copy")?.cast_into()?);
        }
    }
    Ok(values.into_pyarray(py))
}

/// Loads NumPy's C API. On first use that happens under locks, with the GIL released, so a child
/// that is forked meanwhile would deadlock.
pub fn initialize_numpy(py: Python) -> PyResult<()> {
    numpy::npyffi::is_numpy_2(py);
    into_array(py, vec![0u8])?.as_any().extract::<PyReadonlyArray1<u8>>()?;
    Ok(())
}

/// A NumPy array of either of two types. A derived conversion would build an exception each time
/// it tried the wrong one first.
pub enum EitherArray<'py, A: Element, B: Element> {
    First(PyReadonlyArray1<'py, A>),
    Second(PyReadonlyArray1<'py, B>),
}

impl<'py, A: Element, B: Element> FromPyObject<'_, 'py> for EitherArray<'py, A, B> {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(match array.is_instance_of::<PyArray1<A>>() {
            true => Self::First(array.extract()?),
            false => Self::Second(array.extract()?),
        })
    }
}
