//! Feature mappings to a matrix.

mod numbers;
mod plain_rows;
mod reader;

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};
use quickbag_core::jobs::mappings::{FeatureFit, FeatureMatrix};

use crate::gil::{CallContext, ThreadLimit};
use crate::output::array::into_array;
use crate::output::matrix::CsrArrays;
use crate::vocabulary::TermList;
use reader::RowReader;

#[pyclass(frozen, module = "quickbag._native")]
pub struct MappingSource {
    rows: Py<PyAny>,
    separator: Py<PyString>,
    convert_name: Py<PyAny>,
    boxed_values: Py<PyList>,
    thread_limit: ThreadLimit,
}

#[pymethods]
impl MappingSource {
    #[new]
    fn new(
        rows: Py<PyAny>,
        separator: Py<PyString>,
        convert_name: Py<PyAny>,
        boxed_values: Py<PyList>,
        thread_limit: ThreadLimit,
    ) -> Self {
        Self { rows, separator, convert_name, boxed_values, thread_limit }
    }

    fn fit(
        &self,
        py: Python,
        sorts_names: bool,
        builds_matrix: bool,
    ) -> PyResult<(TermList, Option<CsrArrays>)> {
        let mut context = CallContext::new(py, self.thread_limit);
        let mut fit = FeatureFit::new(sorts_names, builds_matrix);
        let work = RowReader::new(self, &mut context, builds_matrix, &mut |chunks, workers| {
            fit.append(chunks, workers)
        })?
        .read()?;
        let (names, matrix) = context.run(work, |workers| fit.finish(workers))?;
        let arrays = matrix.map(|matrix| into_arrays(py, matrix, names.len())).transpose()?;
        Ok((Arc::new(names).into(), arrays))
    }

    fn transform(&self, py: Python, names: &TermList) -> PyResult<CsrArrays> {
        let mut context = CallContext::new(py, self.thread_limit);
        let (mut matrix, column_count) = (FeatureMatrix::default(), names.index.terms.len());
        let work = RowReader::new(self, &mut context, true, &mut |chunks, workers| {
            matrix.append_known(chunks, names.index.get_vocabulary(workers)?, workers)
        })?
        .read()?;
        context.run(work, |workers| matrix.sort_rows(column_count, |_, column| column, workers))?;
        into_arrays(py, matrix, column_count)
    }
}

fn into_arrays(py: Python, matrix: FeatureMatrix, column_count: usize) -> PyResult<CsrArrays> {
    Ok(CsrArrays {
        data: into_array(py, matrix.values)?.into(),
        indices: into_array(py, matrix.indices)?.into(),
        indptr: into_array(py, matrix.indptr)?.into(),
        column_count,
    })
}
