//! The command's parser of CSV and TSV.

use numpy::PyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use quickbag_core::jobs::delimited::{self, Dialect};

use crate::errors::IntoPyResult;
use crate::output::array::into_array;

type ColumnBuffers<'py> = (Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<u8>>);

#[pyfunction]
pub fn split_rows<'py>(
    py: Python<'py>,
    data: &[u8],
    delimiter: u8,
    has_quotes: bool,
    column_count: usize,
) -> PyResult<(Vec<ColumnBuffers<'py>>, usize)> {
    if column_count == 0 {
        return Err(PyValueError::new_err("column_count must be positive; got 0."));
    }
    let dialect = Dialect { delimiter, has_quotes };
    let (columns, end) =
        py.detach(|| delimited::split_rows(data, dialect, column_count)).into_py_result()?;
    let buffers = columns
        .into_iter()
        .map(|column| Ok((into_array(py, column.offsets)?, into_array(py, column.bytes)?)));
    Ok((buffers.collect::<PyResult<_>>()?, end))
}

#[pyfunction]
pub fn count_lines(data: &[u8]) -> usize {
    delimited::count_lines(data)
}
