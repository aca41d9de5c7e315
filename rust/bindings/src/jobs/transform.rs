//! Documents to a matrix, when the columns are already known.

use pyo3::prelude::*;
use quickbag_core::jobs::transform::{OutputColumns, Transform};

use super::hashing::FeatureHashing;
use crate::input::source::Source;
use crate::output::matrix::{CsrArrays, OutputOptions};
use crate::pipeline::TextPipeline;
use crate::vocabulary::TermList;

pub enum Columns {
    Terms(Py<TermList>),
    Hashed(Py<FeatureHashing>),
}

// A derived conversion would build an exception each time it tried the wrong variant first.
impl FromPyObject<'_, '_> for Columns {
    type Error = PyErr;

    fn extract(columns: Borrowed<PyAny>) -> PyResult<Self> {
        Ok(match columns.is_instance_of::<TermList>() {
            true => Self::Terms(columns.extract()?),
            false => Self::Hashed(columns.extract()?),
        })
    }
}

impl Columns {
    pub fn column_count(&self) -> usize {
        match self {
            Self::Terms(terms) => terms.get().index.terms.len(),
            Self::Hashed(hashing) => hashing.get().column_count.get(),
        }
    }

    pub fn get_output_columns(&self, text_only: bool) -> OutputColumns<'_> {
        match self {
            Self::Terms(terms) => OutputColumns::Terms(&terms.get().index),
            Self::Hashed(hashing) => OutputColumns::Hashed(hashing.get().make_hasher(text_only)),
        }
    }
}

#[pyfunction]
pub fn transform(
    py: Python,
    pipeline: &TextPipeline,
    source: &Source,
    columns: Columns,
    output: &OutputOptions,
) -> PyResult<CsrArrays> {
    let target = columns.get_output_columns(!source.has_features());
    let mut context = source.make_context(py);
    output.build_arrays(py, columns.column_count(), |builder| {
        let mut transform = Transform::new(&pipeline.0, target, builder);
        source.read(&mut context, |texts, workers| transform.add_texts(texts, workers))?;
        Ok(transform.finish())
    })
}
