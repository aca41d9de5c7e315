//! `top_k` and `group_duplicates`.

use numpy::{Element, PyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use quickbag_core::matrix::{SparseIndex, Value};
use quickbag_core::search::product::{self, Float};
use quickbag_core::search::{Limits, Matches, groups};

use crate::gil::{CallContext, ThreadLimit};
use crate::input::csr::{BorrowedCsr, select_for_dtypes};
use crate::output::array::into_array;
use crate::output::matrix::CsrArrays;
use crate::shutdown::call_python;

#[pyfunction]
pub fn validate_csr(py: Python, arrays: &CsrArrays, thread_limit: ThreadLimit) -> PyResult<bool> {
    fn validate<T: Value + Element, I: SparseIndex + Element>(
        mut context: CallContext,
        arrays: &CsrArrays,
    ) -> PyResult<bool> {
        let matrix = BorrowedCsr::<T, I>::new(context.py, arrays)?;
        let view = matrix.validate(&mut context)?;
        context.run(view.entry_count(), |_| Ok(view.is_canonical()))
    }
    select_for_dtypes!(py, arrays, validate)(CallContext::new(py, thread_limit), arrays)
}

#[pyfunction]
pub fn find_top_k(
    py: Python,
    queries: Option<&CsrArrays>,
    targets: &CsrArrays,
    k: usize,
    threshold: f64,
    progress: Option<Py<PyAny>>,
    thread_limit: ThreadLimit,
) -> PyResult<CsrArrays> {
    let (context, limits) = (CallContext::new(py, thread_limit), Limits { k, threshold });
    select_for_dtypes!(py, targets, find_typed_top_k)(context, queries, targets, limits, progress)
}

fn find_typed_top_k<T: Float + Element, I: SparseIndex + Element>(
    mut context: CallContext,
    queries: Option<&CsrArrays>,
    targets: &CsrArrays,
    limits: Limits,
    progress: Option<Py<PyAny>>,
) -> PyResult<CsrArrays> {
    let py = context.py;
    let queries = queries.map(|arrays| BorrowedCsr::<T, I>::new(py, arrays)).transpose()?;
    let queries = queries.as_ref().map(|matrix| matrix.validate(&mut context)).transpose()?;
    let targets = BorrowedCsr::<T, I>::new(py, targets)?;
    let targets = targets.validate(&mut context)?;
    let report_progress = |row_count: usize| match &progress {
        Some(progress) => call_python(|py| progress.call1(py, (row_count,)).map(drop)),
        None => Ok(()),
    };
    let size = queries.unwrap_or(targets).row_count().saturating_mul(targets.entry_count() + 1);
    let Matches { indptr, rows, scores } = context.run(size, |workers| {
        product::find_top_k(queries, targets, limits, &report_progress, workers)
    })?;
    Ok(CsrArrays {
        data: into_array(py, scores)?.into_any().unbind(),
        indices: into_array(py, rows)?.into_any().unbind(),
        indptr: into_array(py, indptr)?.into_any().unbind(),
        column_count: targets.row_count(),
    })
}

#[pyfunction]
pub fn find_groups<'py>(
    py: Python<'py>,
    matches: &CsrArrays,
    thread_limit: ThreadLimit,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    fn find<T: Value + Element, I: SparseIndex + Element>(
        mut context: CallContext,
        matches: &CsrArrays,
    ) -> PyResult<Vec<i64>> {
        let matrix = BorrowedCsr::<T, I>::new(context.py, matches)?;
        let view = matrix.validate(&mut context)?;
        if view.row_count() != view.column_count() {
            return Err(PyValueError::new_err(format!(
                "matches must be square, as from top_k(A) without B; got the shape ({}, {}).",
                view.row_count(),
                view.column_count()
            )));
        }
        context.run(view.entry_count(), |_| groups::find_groups(view))
    }
    let context = CallContext::new(py, thread_limit);
    into_array(py, select_for_dtypes!(py, matches, find)(context, matches)?)
}
