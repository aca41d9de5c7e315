//! A vectorizer with its weights and coefficients.

use numpy::{Element, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use quickbag_core::analyze::pipeline;
use quickbag_core::base::alloc;
use quickbag_core::jobs::predict::TextScorer;
use quickbag_core::matrix::scores::{ColumnTable, RowScorer, RowWeighting, TermFrequency};

use super::decision::Predictions;
use crate::errors::{IntoPyResult, parse_choice};
use crate::gil::{CallContext, ThreadLimit};
use crate::input::source::Source;
use crate::jobs::transform::Columns;
use crate::output::weights::parse_norm;
use crate::pipeline::TextPipeline;

#[pyclass(frozen, module = "quickbag._native")]
pub struct LinearScorer {
    columns: Columns,
    pub scorer: RowScorer,
}

#[derive(FromPyObject)]
enum TfArgument {
    Saturating(f64, f64, f64),
    Name(String),
}

#[pymethods]
impl LinearScorer {
    #[new]
    fn new(
        columns: Columns,
        idf: &Bound<PyAny>,
        coefficients: &Bound<PyAny>,
        binary: bool,
        tf: TfArgument,
        norm: Option<&str>,
        scale: f64,
    ) -> PyResult<Self> {
        use TermFrequency::*;
        let tf = match tf {
            TfArgument::Saturating(count_factor, length_factor, constant) => {
                Saturating { count_factor, length_factor, constant }
            }
            TfArgument::Name(name) => parse_choice("tf", &name, &[("count", Count), ("log", Log)])?,
        };
        let (score_count, column_count) = (coefficients.len()?, columns.column_count());
        let table = match coefficients.is_instance_of::<PyArray2<f32>>() {
            true => {
                ColumnTable::F32(interleave(idf.extract()?, coefficients.extract()?, column_count)?)
            }
            false => {
                ColumnTable::F64(interleave(idf.extract()?, coefficients.extract()?, column_count)?)
            }
        };
        let weighting = RowWeighting { binary, tf, norm: parse_norm(norm)?, scale };
        Ok(Self { columns, scorer: RowScorer::new(table, score_count, weighting) })
    }

    fn build_lookup(
        &self,
        py: Python,
        pipeline: &TextPipeline,
        thread_limit: ThreadLimit,
    ) -> PyResult<()> {
        let scorer = self.make_text_scorer(&pipeline.0, true);
        CallContext::new(py, thread_limit).run(usize::MAX, |workers| scorer.build_lookup(workers))
    }

    fn compute_scores<'py>(
        &self,
        py: Python<'py>,
        pipeline: &TextPipeline,
        source: &Source,
    ) -> PyResult<Bound<'py, PyAny>> {
        let scorer = self.make_text_scorer(&pipeline.0, !source.has_features());
        let (mut states, mut scores) = (Vec::new(), Vec::new());
        source.read(&mut source.make_context(py), |texts, workers| {
            scorer.append_scores(texts, &mut states, &mut scores, workers)
        })?;
        Ok(Predictions::Floats(scores, Some(self.scorer.score_count())).into_array(py))
    }
}

impl LinearScorer {
    pub fn make_text_scorer<'a>(
        &'a self,
        pipeline: &'a pipeline::TextPipeline,
        text_only: bool,
    ) -> TextScorer<'a> {
        let columns = self.columns.get_output_columns(text_only);
        TextScorer { pipeline, columns, scorer: &self.scorer }
    }
}

/// Returns the contents of a [`ColumnTable`].
fn interleave<T: Element + Copy>(
    idf: PyReadonlyArray1<T>,
    coefficients: PyReadonlyArray2<T>,
    column_count: usize,
) -> PyResult<Vec<T>> {
    let (idf, coefficients) = (idf.as_array(), coefficients.as_array());
    if coefficients.nrows() == 0 || [idf.len(), coefficients.ncols()] != [column_count; 2] {
        return Err(PyValueError::new_err(format!(
            "the vectorizer has {column_count} columns, but there are {} weights and {:?} \
             coefficients",
            idf.len(),
            coefficients.dim()
        )));
    }
    let mut table = Vec::new();
    alloc::reserve(&mut table, idf.len() + coefficients.len()).into_py_result()?;
    for (column, &factor) in idf.iter().enumerate() {
        table.push(factor);
        table.extend((0..coefficients.nrows()).map(|score| coefficients[[score, column]]));
    }
    Ok(table)
}
