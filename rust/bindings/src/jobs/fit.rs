//! Learns a vocabulary.

use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use quickbag_core::Result;
use quickbag_core::analyze::tokenize;
use quickbag_core::base::parallel::Workers;
use quickbag_core::base::text::Text;
use quickbag_core::jobs::fit;
use quickbag_core::jobs::fit::{StreamingCounter, VocabularyOptions};

use crate::counts::TermCounts;
use crate::gil::{CallContext, SuspendedContext};
use crate::input::source::Source;
use crate::output::matrix::{CsrArrays, OutputOptions};
use crate::pipeline::TextPipeline;

#[pyclass(module = "quickbag._native")]
pub struct TokenizationDiagnostics(tokenize::TokenizationDiagnostics);

#[pymethods]
impl TokenizationDiagnostics {
    #[new]
    fn new() -> Self {
        Self(tokenize::TokenizationDiagnostics::default())
    }

    #[getter]
    fn letter_count(&self) -> usize {
        self.0.letter_count
    }

    #[getter]
    fn unsegmented_letter_count(&self) -> usize {
        self.0.unsegmented_letter_count
    }

    #[getter]
    fn vowel_sign_letter_count(&self) -> usize {
        self.0.vowel_sign_letter_count
    }

    #[getter]
    fn accented_letter_count(&self) -> usize {
        self.0.accented_letter_count
    }
}

/// [`Source::read`], which also samples each batch into `diagnostics`.
fn read_with_diagnostics(
    source: &Source,
    context: &mut CallContext,
    diagnostics: &mut TokenizationDiagnostics,
    mut consume: impl FnMut(&[Text], &Workers) -> Result<()> + Send,
) -> PyResult<usize> {
    let diagnostics = &mut diagnostics.0;
    source.read(context, |texts, workers| {
        diagnostics.add_sample(texts).and_then(|()| consume(texts, workers))
    })
}

#[pyfunction]
pub fn count_terms(
    py: Python,
    pipeline: &TextPipeline,
    source: &Source,
    diagnostics: &mut TokenizationDiagnostics,
) -> PyResult<TermCounts> {
    let (mut context, mut counter) =
        (source.make_context(py), StreamingCounter::new(pipeline.0.clone()));
    let add = |texts: &[Text], workers: &Workers| counter.add_texts(texts, workers);
    let size = read_with_diagnostics(source, &mut context, diagnostics, add)?;
    context.run(size, |workers| counter.finish(workers)).map(TermCounts)
}

/// The result of one step of a fit, with the threads for the next step.
struct SuspendedFit<T> {
    corpus: T,
    context: SuspendedContext,
    size: usize,
}

fn take_fit<T>(fit: &mut Option<SuspendedFit<T>>) -> PyResult<SuspendedFit<T>> {
    fit.take().ok_or_else(|| PyValueError::new_err("The corpus is closed."))
}

#[pyclass(module = "quickbag._native")]
pub struct TokenizedCorpus {
    fit: Option<SuspendedFit<fit::TokenizedCorpus>>,
    #[pyo3(get)]
    document_count: usize,
}

#[pymethods]
impl TokenizedCorpus {
    #[new]
    fn new(
        py: Python,
        pipeline: &TextPipeline,
        source: &Source,
        diagnostics: &mut TokenizationDiagnostics,
    ) -> PyResult<Self> {
        let (mut context, mut corpus) =
            (source.make_context(py), fit::TokenizedCorpus::new(pipeline.0.clone()));
        let add = |texts: &[Text], workers: &Workers| corpus.add_texts(texts, workers);
        let size = read_with_diagnostics(source, &mut context, diagnostics, add)?;
        let document_count = corpus.document_count();
        Ok(Self {
            fit: Some(SuspendedFit { corpus, context: context.suspend(), size }),
            document_count,
        })
    }

    #[pyo3(signature = (*, with_counts, min_document_frequency, with_matrix))]
    fn build_vocabulary(
        &mut self,
        py: Python,
        with_counts: bool,
        min_document_frequency: usize,
        with_matrix: bool,
    ) -> PyResult<IndexedCorpus> {
        let SuspendedFit { corpus, context, size } = take_fit(&mut self.fit)?;
        let mut context = context.resume(py);
        let options = VocabularyOptions {
            needs_counts: with_counts,
            min_df: min_document_frequency,
            needs_matrix: with_matrix,
        };
        let (counts, corpus) =
            context.run(size, |workers| corpus.build_vocabulary(options, workers))?;
        Ok(IndexedCorpus {
            counts: Py::new(py, TermCounts(counts))?,
            has_terms: corpus.has_terms,
            fit: with_matrix.then(|| SuspendedFit { corpus, context: context.suspend(), size }),
        })
    }

    fn close(&mut self) {
        self.fit = None;
    }
}

#[pyclass(module = "quickbag._native")]
pub struct IndexedCorpus {
    fit: Option<SuspendedFit<fit::IndexedCorpus>>,
    #[pyo3(get)]
    counts: Py<TermCounts>,
    #[pyo3(get)]
    has_terms: bool,
}

#[pymethods]
impl IndexedCorpus {
    #[pyo3(name = "to_csr")]
    fn build_csr(
        &mut self,
        py: Python,
        columns: Option<PyReadonlyArray1<u32>>,
        column_count: usize,
        output: &OutputOptions,
    ) -> PyResult<CsrArrays> {
        let SuspendedFit { corpus, context, size } = take_fit(&mut self.fit)?;
        let columns = columns.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
        let mut context = context.resume(py);
        output.build_arrays(py, column_count, |builder| {
            context.run(size, |workers| corpus.into_matrix(columns, builder, workers))
        })
    }

    fn close(&mut self) {
        self.fit = None;
    }
}
