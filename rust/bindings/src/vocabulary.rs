//! A vocabulary, without a Python string for each term until a user requests those.

use std::sync::{Arc, OnceLock};

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use quickbag_core::analyze::utf8;
use quickbag_core::base::alloc;
use quickbag_core::base::buffer::Buffer;
use quickbag_core::base::ragged::Strings;
use quickbag_core::columns::TermIndex;
use quickbag_core::tables::TermLookup;

use crate::errors::IntoPyResult;
use crate::gil::{CallContext, ThreadLimit};
use crate::input::strings::{for_each_item, make_bytes, make_str, write_term};
use crate::output::array::into_array;

/// The first byte of the placeholder for a term that is not a string. UTF-8 never uses it.
pub const PLACEHOLDER_PREFIX: u8 = 0xFE;

#[pyclass(frozen, module = "quickbag._native")]
pub struct TermList {
    pub index: TermIndex,
    /// Created on first use, and then shared by the feature names and `vocabulary_`.
    objects: OnceLock<Vec<Py<PyAny>>>,
}

impl From<Arc<Strings>> for TermList {
    fn from(strings: Arc<Strings>) -> Self {
        Self { index: TermIndex::new(strings, None), objects: OnceLock::new() }
    }
}

impl TermList {
    fn make_objects<'py>(
        &self,
        py: Python<'py>,
    ) -> impl Iterator<Item = PyResult<Bound<'py, PyAny>>> {
        self.index.terms.rows().map(move |term| match term.first() {
            Some(&PLACEHOLDER_PREFIX) => make_bytes(py, term),
            _ => make_str(py, term).map(Bound::into_any),
        })
    }

    fn get_objects(&self, py: Python) -> PyResult<&[Py<PyAny>]> {
        if let Some(objects) = self.objects.get() {
            return Ok(objects);
        }
        let mut objects = Vec::new();
        alloc::reserve(&mut objects, self.index.terms.len()).into_py_result()?;
        for object in self.make_objects(py) {
            objects.push(object?.unbind());
        }
        Ok(self.objects.get_or_init(|| objects))
    }
}

#[pymethods]
impl TermList {
    #[new]
    #[pyo3(signature = (terms, convert=None, columns=None))]
    fn new<'py>(
        terms: &Bound<'py, PyAny>,
        convert: Option<&Bound<'py, PyAny>>,
        columns: Option<PyReadonlyArray1<u32>>,
    ) -> PyResult<Self> {
        let mut strings = Strings::default();
        for_each_item(terms, |term| {
            let convert = || convert.map_or(Ok(term.clone()), |convert| convert.call1((&term,)));
            write_term(&term, false, convert, &mut strings.items)?;
            strings.end_row().into_py_result()
        })?;
        let columns = match columns {
            Some(columns) => {
                Some(alloc::collect(columns.as_slice()?.iter().copied()).into_py_result()?)
            }
            None => None,
        };
        Ok(Self { index: TermIndex::new(strings.into(), columns), objects: OnceLock::new() })
    }

    #[staticmethod]
    fn unpack(text: PyReadonlyArray1<u8>, lengths: PyReadonlyArray1<u32>) -> PyResult<Self> {
        let text = text.as_slice()?;
        let mut end = 0;
        let ends = lengths.as_slice()?.iter().map(|&len| {
            end += len as usize;
            end
        });
        let ends = Buffer::from(alloc::collect(ends).into_py_result()?);
        if end != text.len() {
            let message = format!("sum(lengths) is {end}, but len(text) is {}.", text.len());
            return Err(PyValueError::new_err(message));
        }
        let items = alloc::collect(text.iter().copied()).into_py_result()?.into();
        Ok(Arc::new(Strings { items, ends }).into())
    }

    fn get_text<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        make_bytes(py, &self.index.terms.items)
    }

    fn get_lengths<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<u32>>> {
        let lengths = alloc::collect(self.index.terms.ranges().map(|term| term.len() as u32));
        into_array(py, lengths.into_py_result()?)
    }

    fn find_columns<'py>(
        &self,
        py: Python<'py>,
        terms: &Self,
        thread_limit: ThreadLimit,
    ) -> PyResult<Bound<'py, PyArray1<u32>>> {
        let terms = &terms.index.terms;
        let columns = CallContext::new(py, thread_limit).run(usize::MAX, |workers| {
            self.index.get_vocabulary(workers)?.lookup_all(&mut terms.select(0..terms.len())?)
        })?;
        into_array(py, columns)
    }

    fn __len__(&self) -> usize {
        self.index.terms.len()
    }

    fn select(&self, py: Python, indices: PyReadonlyArray1<isize>) -> PyResult<Self> {
        let indices = indices.as_slice()?;
        let select = |_: &_| self.index.terms.select(indices.iter().map(|&index| index as usize));
        Ok(Arc::new(CallContext::new(py, None).run(indices.len(), select)?).into())
    }

    fn is_sorted(&self, py: Python, thread_limit: ThreadLimit) -> PyResult<bool> {
        CallContext::new(py, thread_limit)
            .run(self.index.terms.len(), |workers| self.index.is_sorted(workers))
    }

    fn is_valid_utf8(&self) -> bool {
        utf8::is_valid_utf8(&self.index.terms)
    }

    /// With `cache`, the strings are kept for later calls.
    #[pyo3(signature = (cache=false))]
    fn to_list<'py>(&self, py: Python<'py>, cache: bool) -> PyResult<Bound<'py, PyList>> {
        let list = PyList::empty(py);
        if cache || self.objects.get().is_some() {
            self.get_objects(py)?.iter().try_for_each(|term| list.append(term))?;
        } else {
            self.make_objects(py).try_for_each(|term| list.append(term?))?;
        }
        Ok(list)
    }

    fn fill_dict(&self, mapping: &Bound<PyDict>) -> PyResult<()> {
        // Each insertion is a cache miss. The misses overlap only if nothing is allocated in between.
        const BATCH_SIZE: usize = 64;
        let py = mapping.py();
        let (mut terms, mut batch) =
            (self.get_objects(py)?.iter().enumerate(), Vec::with_capacity(BATCH_SIZE));
        loop {
            for (column, term) in terms.by_ref().take(BATCH_SIZE) {
                // SAFETY: the call returns a new integer or null.
                let column = unsafe {
                    Bound::from_owned_ptr_or_err(py, pyo3::ffi::PyLong_FromSize_t(column))
                };
                batch.push((term, column?));
            }
            if batch.is_empty() {
                return Ok(());
            }
            batch.drain(..).try_for_each(|(term, column)| mapping.set_item(term, column))?;
        }
    }
}
