//! Column factors and row norms.

use numpy::{Element, PyArray1, PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;
use quickbag_core::matrix::weights::{Idf, Norm, Weighting};
use quickbag_core::matrix::{SparseIndex, Value};

use super::array::EitherArray::{self, First, Second};
use super::matrix::CsrArrays;
use crate::errors::parse_choice;
use crate::gil::{CallContext, ThreadLimit};

#[pyclass(frozen, module = "quickbag._native")]
pub struct Weights {
    idf: Option<Py<PyAny>>,
    norm: Option<Norm>,
}

#[pymethods]
impl Weights {
    #[new]
    fn new(idf: Option<Py<PyAny>>, norm: Option<&str>) -> PyResult<Self> {
        Ok(Self { idf, norm: parse_norm(norm)? })
    }
}

pub fn parse_norm(name: Option<&str>) -> PyResult<Option<Norm>> {
    name.map(|name| parse_choice("norm", name, &[("l1", Norm::L1), ("l2", Norm::L2)])).transpose()
}

impl Weights {
    /// Calls `work` while the idf array is borrowed.
    pub fn with_weighting<R>(
        &self,
        py: Python,
        work: impl FnOnce(Weighting) -> PyResult<R>,
    ) -> PyResult<R> {
        let array: Option<EitherArray<f64, f32>> =
            self.idf.as_ref().map(|idf| idf.extract(py)).transpose()?;
        let idf = match &array {
            Some(First(idf)) => Some(Idf::F64(idf.as_slice()?)),
            Some(Second(idf)) => Some(Idf::F32(idf.as_slice()?)),
            None => None,
        };
        work(Weighting { idf, norm: self.norm })
    }
}

#[pyfunction]
pub fn apply_weights(
    py: Python,
    arrays: &CsrArrays,
    weights: &Weights,
    thread_limit: ThreadLimit,
) -> PyResult<()> {
    let is_f32 = arrays.data.bind(py).is_instance_of::<PyArray1<f32>>();
    let apply = match (is_f32, arrays.indices.bind(py).is_instance_of::<PyArray1<i32>>()) {
        (true, true) => apply_typed_weights::<f32, i32>,
        (true, false) => apply_typed_weights::<f32, i64>,
        (false, true) => apply_typed_weights::<f64, i32>,
        (false, false) => apply_typed_weights::<f64, i64>,
    };
    weights.with_weighting(py, |weighting| {
        apply(CallContext::new(py, thread_limit), weighting, arrays)
    })
}

fn apply_typed_weights<T: Value + Element, I: SparseIndex + Element>(
    mut context: CallContext,
    weighting: Weighting,
    arrays: &CsrArrays,
) -> PyResult<()> {
    let mut data: PyReadwriteArray1<T> = arrays.data.extract(context.py)?;
    let indices: PyReadonlyArray1<I> = arrays.indices.extract(context.py)?;
    let indptr: PyReadonlyArray1<I> = arrays.indptr.extract(context.py)?;
    let (data, indices, indptr) = (data.as_slice_mut()?, indices.as_slice()?, indptr.as_slice()?);
    context.run(data.len(), |workers| weighting.apply_to_matrix(indptr, indices, data, workers))
}
