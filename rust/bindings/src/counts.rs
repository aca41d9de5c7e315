//! Document and collection frequencies of sorted terms.

use numpy::ndarray::ArrayView1;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use quickbag_core::base::alloc;
use quickbag_core::jobs::fit;

use crate::errors::IntoPyResult;
use crate::gil::{CallContext, ThreadLimit};
use crate::vocabulary::TermList;

#[pyclass(frozen, module = "quickbag._native")]
pub struct TermCounts(pub fit::TermCounts);

impl TermCounts {
    fn view_field<'py>(
        this: Bound<'py, Self>,
        get_field: fn(&fit::TermCounts) -> &[i64],
    ) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let view = ArrayView1::from(get_field(&this.get().0));
        // SAFETY: the class is frozen, and the array keeps this instance alive.
        let array = unsafe { PyArray1::borrow_from_array(&view, this.clone().into_any()) };
        // `make_nonwriteable` needs an exclusive borrow, which two threads cannot both have.
        array.call_method1("setflags", (false,))?;
        Ok(array)
    }
}

#[pymethods]
impl TermCounts {
    #[new]
    fn new(
        document_count: usize,
        terms: &TermList,
        document_frequencies: PyReadonlyArray1<i64>,
        collection_frequencies: PyReadonlyArray1<i64>,
    ) -> PyResult<Self> {
        let terms = terms.index.terms.clone();
        let copy = |name: &str, counts: PyReadonlyArray1<i64>| match counts.as_slice()? {
            counts if counts.len() == terms.len() => {
                alloc::collect(counts.iter().copied()).into_py_result()
            }
            counts => Err(PyValueError::new_err(format!(
                "len({name}) is {}, but len(terms) is {}.",
                counts.len(),
                terms.len()
            ))),
        };
        Ok(Self(fit::TermCounts {
            document_count,
            document_frequencies: copy("document_frequencies", document_frequencies)?,
            collection_frequencies: copy("collection_frequencies", collection_frequencies)?,
            terms,
        }))
    }

    #[staticmethod]
    fn merge(py: Python, counts: Vec<Bound<Self>>, thread_limit: ThreadLimit) -> PyResult<Self> {
        let counts: Vec<_> = counts.iter().map(|counts| &counts.get().0).collect();
        let size = counts.iter().map(|counts| counts.terms.len()).sum();
        let mut context = CallContext::new(py, thread_limit);
        context.run(size, |workers| fit::TermCounts::merge(&counts, workers)).map(Self)
    }

    #[getter]
    fn document_count(&self) -> usize {
        self.0.document_count
    }

    #[getter]
    fn terms(&self) -> TermList {
        self.0.terms.clone().into()
    }

    #[getter]
    fn document_frequencies(this: Bound<'_, Self>) -> PyResult<Bound<'_, PyArray1<i64>>> {
        Self::view_field(this, |counts| &counts.document_frequencies)
    }

    #[getter]
    fn collection_frequencies(this: Bound<'_, Self>) -> PyResult<Bound<'_, PyArray1<i64>>> {
        Self::view_field(this, |counts| &counts.collection_frequencies)
    }
}
