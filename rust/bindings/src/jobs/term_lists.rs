//! Documents as lists of Python strings.

use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};
use quickbag_core::base::alloc;
use quickbag_core::base::ragged::Strings;
use quickbag_core::jobs::term_lists::TermLists;

use crate::errors::IntoPyResult;
use crate::input::source::Source;
use crate::input::strings::make_str;
use crate::pipeline::TextPipeline;

#[pyfunction]
pub fn list_terms<'py>(
    py: Python<'py>,
    pipeline: &TextPipeline,
    source: &Source,
) -> PyResult<Bound<'py, PyList>> {
    let mut lists = TermLists::default();
    source.read(&mut source.make_context(py), |texts, workers| {
        lists.add_texts(&pipeline.0, texts, workers)
    })?;
    let strings: Vec<_> =
        lists.iter_terms().map(|terms| make_strings(py, terms)).collect::<PyResult<_>>()?;
    let rows = PyList::empty(py);
    for (worker, ids) in lists.iter_rows() {
        py.check_signals()?;
        rows.append(PyList::new(py, ids.iter().map(|&id| &strings[worker][id as usize]))?)?;
    }
    Ok(rows)
}

fn make_strings<'py>(py: Python<'py>, terms: &Strings) -> PyResult<Vec<Bound<'py, PyString>>> {
    let mut strings = Vec::new();
    alloc::reserve(&mut strings, terms.len()).into_py_result()?;
    for term in terms.rows() {
        strings.push(make_str(py, term)?);
    }
    Ok(strings)
}
