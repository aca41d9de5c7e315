//! Sparse matrices as NumPy arrays.

use numpy::PyArray1;
use pyo3::prelude::*;
use quickbag_core::base::alloc;
use quickbag_core::matrix::builder::CsrBuilder;
use quickbag_core::matrix::weights::Weighting;
use quickbag_core::matrix::{self, CsrMatrix, SparseIndex, Values};

use super::array::{EitherArray, into_array};
use super::weights::Weights;
use crate::errors::{IntoPyResult, parse_choice};
use crate::gil::{CallContext, ThreadLimit};

#[pyclass(frozen, get_all, module = "quickbag._native")]
pub struct CsrArrays {
    pub data: Py<PyAny>,
    pub indices: Py<PyAny>,
    pub indptr: Py<PyAny>,
    pub column_count: usize,
}

#[pymethods]
impl CsrArrays {
    #[new]
    fn new(data: Py<PyAny>, indices: Py<PyAny>, indptr: Py<PyAny>, column_count: usize) -> Self {
        Self { data, indices, indptr, column_count }
    }
}

#[pyclass(frozen, module = "quickbag._native")]
pub struct OutputOptions {
    make_values: fn() -> Values,
    binary: bool,
    weights: Option<Py<Weights>>,
}

#[pymethods]
impl OutputOptions {
    #[new]
    fn new(dtype: &str, binary: bool, weights: Option<Py<Weights>>) -> PyResult<Self> {
        let dtypes: [(_, fn() -> Values); _] = [
            ("float64", || Values::F64(Vec::new())),
            ("float32", || Values::F32(Vec::new())),
            ("int64", || Values::I64(Vec::new())),
        ];
        Ok(Self { make_values: parse_choice("dtype", dtype, &dtypes)?, binary, weights })
    }
}

impl OutputOptions {
    /// Returns the matrix that `build` makes with a builder for these options.
    pub fn build_arrays(
        &self,
        py: Python,
        column_count: usize,
        build: impl FnOnce(CsrBuilder) -> PyResult<CsrMatrix>,
    ) -> PyResult<CsrArrays> {
        let build = |weighting: Weighting| {
            build(CsrBuilder::new((self.make_values)(), self.binary, weighting))
        };
        let matrix = match &self.weights {
            Some(weights) => weights.get().with_weighting(py, build),
            None => build(Weighting::default()),
        }?;
        let data = match matrix.values {
            Values::F32(values) => into_array(py, values)?.into_any(),
            Values::F64(values) => into_array(py, values)?.into_any(),
            Values::I64(values) => into_array(py, values)?.into_any(),
        };
        // With one dtype for both index arrays, neither is copied by a later step.
        let indptr = match i32::try_from(matrix.indices.len()) {
            Ok(_) => {
                let offsets = matrix.indptr.iter().map(|&offset| offset as i32);
                into_array(py, alloc::collect(offsets).into_py_result()?)?.into_any()
            }
            Err(_) => into_array(py, matrix.indptr)?.into_any(),
        };
        let indices = into_array(py, matrix.indices)?;
        Ok(CsrArrays::new(data.into(), indices.into(), indptr.into(), column_count))
    }
}

#[pyfunction]
pub fn count_column_nonzeros<'py>(
    py: Python<'py>,
    indices: EitherArray<'py, i32, i64>,
    column_count: usize,
    thread_limit: ThreadLimit,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    fn count(
        mut context: CallContext,
        indices: &[impl SparseIndex],
        len: usize,
    ) -> PyResult<Vec<i64>> {
        context.run(indices.len(), |workers| matrix::count_column_nonzeros(indices, len, workers))
    }
    let context = CallContext::new(py, thread_limit);
    let counts = match indices {
        EitherArray::First(indices) => count(context, indices.as_slice()?, column_count),
        EitherArray::Second(indices) => count(context, indices.as_slice()?, column_count),
    };
    into_array(py, counts?)
}
