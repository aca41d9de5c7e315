//! SciPy's CSR arrays, read in place.

use numpy::{Element, PyReadonlyArray1};
use pyo3::prelude::*;
use quickbag_core::matrix::view::CsrView;
use quickbag_core::matrix::{SparseIndex, Value};

use crate::gil::CallContext;
use crate::output::matrix::CsrArrays;

/// Keeps the arrays of a matrix borrowed. They must be contiguous.
pub struct BorrowedCsr<'py, T: Element, I: Element> {
    data: PyReadonlyArray1<'py, T>,
    indices: PyReadonlyArray1<'py, I>,
    indptr: PyReadonlyArray1<'py, I>,
    column_count: usize,
}

impl<'py, T: Value + Element, I: SparseIndex + Element> BorrowedCsr<'py, T, I> {
    pub fn new(py: Python<'py>, arrays: &CsrArrays) -> PyResult<Self> {
        Ok(Self {
            data: arrays.data.extract(py)?,
            indices: arrays.indices.extract(py)?,
            indptr: arrays.indptr.extract(py)?,
            column_count: arrays.column_count,
        })
    }

    /// Raises `ValueError` for an offset or a column out of range, and for NaN or infinity.
    pub fn validate(&self, context: &mut CallContext) -> PyResult<CsrView<'_, T, I>> {
        let (indptr, indices) = (self.indptr.as_slice()?, self.indices.as_slice()?);
        let (data, column_count) = (self.data.as_slice()?, self.column_count);
        context
            .run(data.len(), |workers| CsrView::new(indptr, indices, data, column_count, workers))
    }
}

/// Evaluates to `function::<T, I>` for the dtypes of `arrays`: `f32` or `f64`, and `i32` or `i64`.
macro_rules! select_for_dtypes {
    ($py:expr, $arrays:expr, $function:ident) => {{
        let is_f32 = $arrays.data.bind($py).is_instance_of::<numpy::PyArray1<f32>>();
        match (is_f32, $arrays.indices.bind($py).is_instance_of::<numpy::PyArray1<i32>>()) {
            (true, true) => $function::<f32, i32>,
            (true, false) => $function::<f32, i64>,
            (false, true) => $function::<f64, i32>,
            (false, false) => $function::<f64, i64>,
        }
    }};
}
pub(crate) use select_for_dtypes;
