//! Counts for each document, as flat arrays.

use numpy::PyArray1;
use pyo3::prelude::*;
use quickbag_core::jobs::statistics;

use crate::input::source::Source;
use crate::output::array::into_array;
use crate::pipeline::TextPipeline;

#[pyfunction]
pub fn count_character_classes<'py>(
    py: Python<'py>,
    source: &Source,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    let (mut context, mut counts) = (source.make_context(py), Vec::new());
    source.read(&mut context, |texts, workers| {
        statistics::append_character_counts(texts, &mut counts, workers)
    })?;
    into_array(py, counts)
}

#[pyfunction]
pub fn measure_terms<'py>(
    py: Python<'py>,
    pipeline: &TextPipeline,
    source: &Source,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    let mut counts = Vec::new();
    source.read(&mut source.make_context(py), |texts, workers| {
        statistics::append_term_counts(&pipeline.0, texts, &mut counts, workers)
    })?;
    into_array(py, counts)
}
