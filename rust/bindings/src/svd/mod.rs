//! The sparse products of the truncated SVD.

use numpy::{
    Element, PyArray2, PyArrayMethods, PyReadonlyArray2, PyReadwriteArray2, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use quickbag_core::matrix::SparseIndex;
use quickbag_core::matrix::transpose::transpose;
use quickbag_core::svd::{self, Float};

use crate::gil::{CallContext, ThreadLimit};
use crate::input::csr::{BorrowedCsr, select_for_dtypes};
use crate::output::array::into_array;
use crate::output::matrix::CsrArrays;

#[derive(Clone, Copy)]
enum Product {
    /// `A @ dense`.
    Dense,
    /// `dense @ A.T @ A`.
    Gram,
}

#[pyfunction]
pub fn multiply_sparse_dense<'py>(
    arrays: &CsrArrays,
    dense: &Bound<'py, PyAny>,
    thread_limit: ThreadLimit,
) -> PyResult<Bound<'py, PyAny>> {
    let multiply = select_for_dtypes!(dense.py(), arrays, compute_product);
    multiply(Product::Dense, arrays, dense, thread_limit)
}

#[pyfunction]
pub fn multiply_gram<'py>(
    arrays: &CsrArrays,
    vectors: &Bound<'py, PyAny>,
    thread_limit: ThreadLimit,
) -> PyResult<Bound<'py, PyAny>> {
    let multiply = select_for_dtypes!(vectors.py(), arrays, compute_product);
    multiply(Product::Gram, arrays, vectors, thread_limit)
}

fn compute_product<'py, T: Float + Element, I: SparseIndex + Element>(
    product: Product,
    arrays: &CsrArrays,
    dense: &Bound<'py, PyAny>,
    thread_limit: ThreadLimit,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, mut context) = (dense.py(), CallContext::new(dense.py(), thread_limit));
    let (matrix, dense) = (BorrowedCsr::<T, I>::new(py, arrays)?, dense.extract()?);
    let (values, [row_count, column_count]) = read_row_major::<T>(&dense)?;
    let matrix = matrix.validate(&mut context)?;
    let (inner_len, shape) = match product {
        Product::Dense => (row_count, [matrix.row_count(), column_count]),
        Product::Gram => (column_count, [row_count, column_count]),
    };
    if inner_len != matrix.column_count() {
        return Err(PyValueError::new_err(format!(
            "The sparse matrix has {} columns, but the dense vectors have length {inner_len}.",
            matrix.column_count()
        )));
    }
    let size = matrix.entry_count().saturating_add(shape[0].saturating_mul(shape[1]));
    let result = context.run(size, |workers| match product {
        Product::Dense => svd::multiply_dense(matrix, values, column_count, workers),
        Product::Gram => svd::multiply_gram(matrix, values, workers),
    })?;
    Ok(into_array(py, result)?.reshape(shape)?.into_any())
}

#[pyfunction]
pub fn transpose_csr(
    py: Python,
    arrays: &CsrArrays,
    thread_limit: ThreadLimit,
) -> PyResult<CsrArrays> {
    select_for_dtypes!(py, arrays, transpose_typed_csr)(CallContext::new(py, thread_limit), arrays)
}

fn transpose_typed_csr<T: Float + Element, I: SparseIndex + Element>(
    mut context: CallContext,
    arrays: &CsrArrays,
) -> PyResult<CsrArrays> {
    let (py, matrix) = (context.py, BorrowedCsr::<T, I>::new(context.py, arrays)?);
    let matrix = matrix.validate(&mut context)?;
    let size = matrix.entry_count() + matrix.column_count();
    let transposed = context.run(size, |workers| transpose(matrix, workers))?;
    Ok(CsrArrays {
        data: into_array(py, transposed.values)?.into(),
        indices: into_array(py, transposed.indices)?.into(),
        indptr: into_array(py, transposed.indptr)?.into(),
        column_count: matrix.row_count(),
    })
}

#[pyfunction]
pub fn normalize_signs<'py>(
    vectors: &Bound<'py, PyAny>,
    thread_limit: ThreadLimit,
) -> PyResult<Bound<'py, PyAny>> {
    let context = CallContext::new(vectors.py(), thread_limit);
    match vectors.is_instance_of::<PyArray2<f32>>() {
        true => normalize_typed_signs::<f32>(context, vectors.extract()?),
        false => normalize_typed_signs::<f64>(context, vectors.extract()?),
    }
}

fn normalize_typed_signs<'py, T: Float + Element>(
    mut context: CallContext<'py>,
    mut vectors: PyReadwriteArray2<T>,
) -> PyResult<Bound<'py, PyAny>> {
    let (_, [_, column_count]) = read_row_major(&vectors)?;
    let values = vectors.as_slice_mut()?;
    let signs =
        context.run(values.len(), |workers| svd::normalize_signs(values, column_count, workers))?;
    Ok(into_array(context.py, signs)?.into_any())
}

/// Returns the values and the shape. `as_slice` alone would also accept column-major order.
fn read_row_major<'a, T: Element>(
    array: &'a PyReadonlyArray2<T>,
) -> PyResult<(&'a [T], [usize; 2])> {
    if !array.is_c_contiguous() {
        return Err(PyValueError::new_err("The dense matrix must be C-contiguous."));
    }
    Ok((array.as_slice()?, [array.shape()[0], array.shape()[1]]))
}
