//! Documents as sequences of term indices.

use numpy::{PyArray1, PyReadwriteArray1};
use pyo3::prelude::*;
use quickbag_core::jobs::sequences;
use quickbag_core::jobs::sequences::SequenceOptions;
use quickbag_core::tables::ABSENT;

use crate::errors::IntoPyResult;
use crate::gil::{CallContext, ThreadLimit};
use crate::input::source::Source;
use crate::output::array::into_array;
use crate::pipeline::TextPipeline;
use crate::vocabulary::TermList;

#[pyclass(frozen, module = "quickbag._native")]
pub struct Sequences {
    rows: sequences::Sequences,
    thread_limit: ThreadLimit,
}

#[pymethods]
impl Sequences {
    #[new]
    #[pyo3(signature = (pipeline, source, terms, *, first_index, unknown_index, max_length, truncate_left))]
    fn new(
        pipeline: PyRef<TextPipeline>,
        source: &Source,
        terms: &TermList,
        first_index: u32,
        unknown_index: Option<u32>,
        max_length: usize,
        truncate_left: bool,
    ) -> PyResult<Self> {
        let options = SequenceOptions {
            first_id: first_index,
            unknown_id: unknown_index.unwrap_or(ABSENT),
            max_length,
            truncate_left,
        };
        let (mut context, pipeline) = (source.make_context(pipeline.py()), &pipeline.0);
        let mut rows = sequences::Sequences::default();
        source.read(&mut context, |texts, workers| {
            rows.add_texts(pipeline, texts, terms.index.get_vocabulary(workers)?, options, workers)
        })?;
        Ok(Self { rows, thread_limit: source.thread_limit })
    }

    fn get_lengths<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<i64>>> {
        into_array(py, self.rows.get_lengths().into_py_result()?)
    }

    #[pyo3(signature = (output, *, padded_length=None, pad_left=false))]
    fn write_indices(
        &self,
        mut output: PyReadwriteArray1<i64>,
        padded_length: Option<usize>,
        pad_left: bool,
    ) -> PyResult<()> {
        let mut context = CallContext::new(output.py(), self.thread_limit);
        let output = output.as_slice_mut()?;
        context
            .run(output.len(), |workers| self.rows.write(output, padded_length, pad_left, workers))
    }
}
