//! Python strings, read in place and made without panics.

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::string::PyStringData;
use pyo3::types::{PyBytes, PyList, PyString};
use quickbag_core::Error;
use quickbag_core::analyze::utf8;
use quickbag_core::base::buffer::Buffer;
use quickbag_core::base::prefetch::SHORT_PREFETCH_DISTANCE;
use quickbag_core::base::text::Text;

use super::borrowed::BorrowedObject;
use crate::errors::{IntoPyResult, to_python_error};

/// Unlike `PyString::to_str`, this leaves no UTF-8 copy on the string, and allows lone surrogates.
#[inline]
pub fn borrow_text<'a>(string: &'a Bound<'_, PyString>) -> PyResult<Text<'a>> {
    // SAFETY: PyO3 knows the layout of a string in each CPython that it builds for.
    Ok(match unsafe { string.data() }? {
        PyStringData::Ucs1(units) => Text::Latin1(units),
        PyStringData::Ucs2(units) => Text::Ucs2(units),
        PyStringData::Ucs4(units) => Text::Ucs4(units),
    })
}

/// Appends a term: a string, or else the bytes that `convert` gives for it. With `rejects_surrogates`, a lone
/// surrogate is an error.
#[inline(always)]
pub fn write_term<'py>(
    term: &Bound<'py, PyAny>,
    rejects_surrogates: bool,
    convert: impl FnOnce() -> PyResult<Bound<'py, PyAny>>,
    output: &mut Buffer<u8>,
) -> PyResult<()> {
    let Ok(string) = term.cast::<PyString>() else {
        return output.append(convert()?.cast::<PyBytes>()?.as_bytes()).into_py_result();
    };
    let (text, start) = (borrow_text(string)?, output.len());
    if utf8::encode(text, output).into_py_result()? && rejects_surrogates {
        return Err(to_python_error(Error::Surrogate(output[start..].to_vec())));
    }
    Ok(())
}

pub fn make_str<'py>(py: Python<'py>, utf8: &[u8]) -> PyResult<Bound<'py, PyString>> {
    let (start, len) = (utf8.as_ptr().cast(), utf8.len() as ffi::Py_ssize_t);
    // SAFETY: the pointer and length are a slice's, and the call returns a new string or null.
    unsafe {
        let string = ffi::PyUnicode_DecodeUTF8(start, len, c"surrogatepass".as_ptr());
        Ok(Bound::from_owned_ptr_or_err(py, string)?.cast_into_unchecked())
    }
}

pub fn make_bytes<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    let (start, len) = (bytes.as_ptr().cast(), bytes.len() as ffi::Py_ssize_t);
    // SAFETY: the pointer and length are a slice's, and the call returns a new object or null.
    unsafe { Bound::from_owned_ptr_or_err(py, ffi::PyBytes_FromStringAndSize(start, len)) }
}

/// Calls `visit` with each item. A list, the common case, needs no iterator object.
#[inline]
pub fn for_each_item<'py>(
    items: &Bound<'py, PyAny>,
    mut visit: impl FnMut(Bound<'py, PyAny>) -> PyResult<()>,
) -> PyResult<()> {
    match items.cast_exact::<PyList>() {
        Ok(list) => list.iter().enumerate().try_for_each(|(index, item)| {
            prefetch_items_after(list, index);
            visit(item)
        }),
        Err(_) => items.try_iter()?.try_for_each(|item| visit(item?)),
    }
}

/// Prefetches the objects that come after `list[index]`.
#[inline(always)]
fn prefetch_items_after(list: &Bound<PyList>, index: usize) {
    // SAFETY: the items are only a hint to the cache, and are not used after this function.
    let items =
        unsafe { BorrowedObject::new(list) }.and_then(BorrowedObject::items).unwrap_or_default();
    let upcoming = if index == 0 { 1 } else { index + 2 * SHORT_PREFETCH_DISTANCE }
        ..items.len().min(index + 2 * SHORT_PREFETCH_DISTANCE + 1);
    items.get(upcoming).unwrap_or_default().iter().for_each(|item| item.prefetch());
}
