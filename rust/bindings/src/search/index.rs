//! `SearchIndex`, by row number. Python maps rows to document IDs.

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::RwLockExt;
use quickbag_core::base::alloc;
use quickbag_core::jobs::fit::TokenizedCorpus;
use quickbag_core::jobs::search_index;
use quickbag_core::jobs::term_lists::TermLists;
use quickbag_core::search::index::{self, CountMatrix, Scoring};
use quickbag_core::search::{Limits, Matches};

use crate::errors::{IntoPyResult, parse_choice};
use crate::gil::{CallContext, ThreadLimit};
use crate::input::source::Source;
use crate::output::array::into_array;
use crate::output::matrix::CsrArrays;
use crate::pipeline::TextPipeline;
use crate::vocabulary::TermList;

/// A query takes about as long for this many entries of the index as a character takes to read.
const ENTRIES_PER_SIZE_UNIT: usize = 1024;

#[pyclass(module = "quickbag._native")]
pub struct DocumentBatch {
    batch: Option<search_index::DocumentBatch>,
    size: usize,
    #[pyo3(get)]
    document_count: usize,
}

#[pymethods]
impl DocumentBatch {
    #[new]
    fn new(py: Python, pipeline: &TextPipeline, source: &Source) -> PyResult<Self> {
        let (mut context, mut corpus) =
            (source.make_context(py), TokenizedCorpus::new(pipeline.0.clone()));
        let size = source.read(&mut context, |texts, workers| corpus.add_texts(texts, workers))?;
        let document_count = corpus.document_count();
        let batch =
            context.run(size, |workers| search_index::DocumentBatch::new(corpus, workers))?;
        Ok(Self { batch: Some(batch), size, document_count })
    }
}

/// A thread releases the GIL while it waits for the lock. Text is read before the lock is taken, so
/// no callable or iterator of the user's runs under it.
#[pyclass(frozen, module = "quickbag._native")]
pub struct SearchIndex(RwLock<index::SearchIndex>);

impl SearchIndex {
    fn lock_for_reading(&self, py: Python) -> RwLockReadGuard<'_, index::SearchIndex> {
        self.0.read_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }

    fn lock_for_writing(&self, py: Python) -> RwLockWriteGuard<'_, index::SearchIndex> {
        self.0.write_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }

    fn lock_refreshed(
        &self,
        context: &mut CallContext,
    ) -> PyResult<RwLockReadGuard<'_, index::SearchIndex>> {
        let guard = self.lock_for_reading(context.py);
        if !guard.needs_refresh() {
            return Ok(guard);
        }
        drop(guard);
        let mut guard = self.lock_for_writing(context.py);
        let index = &mut *guard;
        context.run(index.entry_count(), |workers| index.refresh(workers))?;
        Ok(RwLockWriteGuard::downgrade(guard))
    }
}

#[pymethods]
impl SearchIndex {
    #[new]
    fn new(scoring: &str, k1: f64, b: f64) -> PyResult<Self> {
        let choices = [("bm25", Scoring::Bm25 { k1, b }), ("cosine", Scoring::Cosine)];
        let scoring = parse_choice("scoring", scoring, &choices)?;
        Ok(Self(index::SearchIndex::new(scoring).into()))
    }

    fn count_documents(&self, py: Python) -> usize {
        self.lock_for_reading(py).document_count()
    }

    fn is_mostly_removed(&self, py: Python) -> bool {
        self.lock_for_reading(py).is_mostly_removed()
    }

    fn add(
        &self,
        py: Python,
        batch: &mut DocumentBatch,
        thread_limit: ThreadLimit,
    ) -> PyResult<()> {
        let Some(documents) = batch.batch.take() else {
            return Err(PyValueError::new_err("The batch was already added."));
        };
        let index = &mut *self.lock_for_writing(py);
        CallContext::new(py, thread_limit)
            .run(batch.size, |workers| documents.add_to(index, workers))
    }

    fn remove(&self, py: Python, rows: PyReadonlyArray1<usize>) -> PyResult<()> {
        let (index, rows) = (&mut *self.lock_for_writing(py), rows.as_slice()?);
        CallContext::new(py, None).run(rows.len(), |_| {
            rows.iter().for_each(|&row| index.remove(row));
            Ok(())
        })
    }

    fn refresh(&self, py: Python, thread_limit: ThreadLimit) -> PyResult<()> {
        self.lock_refreshed(&mut CallContext::new(py, thread_limit)).map(drop)
    }

    fn search<'py>(
        &self,
        py: Python<'py>,
        limits: (usize, f64),
        allowed_rows: Option<PyReadonlyArray1<usize>>,
        pipeline: &TextPipeline,
        source: &Source,
    ) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let limits = Limits { k: limits.0, threshold: limits.1 };
        let allowed_rows = allowed_rows.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
        let (mut context, mut lists) = (source.make_context(py), TermLists::default());
        let size = source
            .read(&mut context, |texts, workers| lists.add_texts(&pipeline.0, texts, workers))?;
        let queries = search_index::make_queries(&lists).into_py_result()?;
        let guard = self.lock_refreshed(&mut context)?;
        let index = &*guard;
        let query_size = index.entry_count() / ENTRIES_PER_SIZE_UNIT;
        let size = size.saturating_add(queries.sequences.len().saturating_mul(query_size));
        let Matches { indptr, rows, scores } =
            context.run(size, |workers| index.search(&queries, limits, allowed_rows, workers))?;
        drop(guard);
        let mut records = Vec::new();
        alloc::reserve(&mut records, rows.len()).into_py_result()?;
        for (query, &[start, end]) in (0..).zip(indptr.array_windows()) {
            let make_record = |i: usize| [query, rows[i].into(), scores[i].to_bits().cast_signed()];
            records.extend((start as usize..end as usize).map(make_record));
        }
        into_array(py, records.into_flattened())
    }

    fn export_counts(&self, py: Python) -> PyResult<(TermList, CsrArrays)> {
        let index = &*self.lock_for_reading(py);
        let (terms, matrix) = CallContext::new(py, None).run(usize::MAX, |_| index.export())?;
        let arrays = CsrArrays {
            data: into_array(py, matrix.counts)?.into_any().unbind(),
            indices: into_array(py, matrix.columns)?.into_any().unbind(),
            indptr: into_array(py, matrix.indptr)?.into_any().unbind(),
            column_count: terms.len(),
        };
        Ok((Arc::new(terms).into(), arrays))
    }

    fn import_counts(
        &self,
        py: Python,
        terms: &TermList,
        indptr: PyReadonlyArray1<i64>,
        columns: PyReadonlyArray1<i32>,
        counts: PyReadonlyArray1<f32>,
    ) -> PyResult<()> {
        let (indptr, columns, counts) =
            (indptr.as_slice()?, columns.as_slice()?, counts.as_slice()?);
        let (index, terms) = (&mut *self.lock_for_writing(py), &terms.index.terms);
        CallContext::new(py, None).run(counts.len(), |_| {
            index.append(terms, |_| CountMatrix::copy_from(indptr, columns, counts, terms.len()))
        })
    }
}
