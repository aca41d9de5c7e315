//! Reads documents from Python in bounded batches.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use quickbag_core::analyze::utf8;
use quickbag_core::base::alloc;
use quickbag_core::base::parallel::Workers;
use quickbag_core::base::text::Text;
use quickbag_core::{Error, Result};

use super::arrow::ArrowColumn;
use super::strings::{borrow_text, for_each_item};
use super::token_lists;
use crate::errors::{IntoPyResult, parse_choice, to_core_error};
use crate::gil::{CallContext, ThreadLimit};

/// Code units per thread in a batch.
const BATCH_SIZE: usize = 2 << 20;
/// The cost of a document apart from its text, in code units.
const DOCUMENT_OVERHEAD: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
enum ItemKind {
    Text,
    /// `bytes` are text too, where they are valid UTF-8.
    Utf8,
    Tokens,
    /// Tokens that are hashed as they are, and so may be any bytes.
    Features,
}

#[pyclass(frozen, module = "quickbag._native")]
pub struct Source {
    items: Py<PyAny>,
    kind: ItemKind,
    convert: Py<PyAny>,
    first_row: usize,
    progress: Option<Py<PyAny>>,
    pub thread_limit: ThreadLimit,
    /// Whether a row of tokens that is `bytes` comes from [`token_lists::pack_tokens`].
    is_packed: bool,
}

#[pymethods]
impl Source {
    #[new]
    #[pyo3(signature = (items, kind, convert, first_row, progress, thread_limit, is_packed=false))]
    fn new(
        items: Py<PyAny>,
        kind: &str,
        convert: Py<PyAny>,
        first_row: usize,
        progress: Option<Py<PyAny>>,
        thread_limit: ThreadLimit,
        is_packed: bool,
    ) -> PyResult<Self> {
        use ItemKind::*;
        let kinds = [("text", Text), ("utf8", Utf8), ("tokens", Tokens), ("features", Features)];
        let kind = parse_choice("kind", kind, &kinds)?;
        Ok(Self { items, kind, convert, first_row, progress, thread_limit, is_packed })
    }
}

#[pyfunction]
pub fn validate_source(py: Python, source: &Source) -> PyResult<()> {
    source.read(&mut source.make_context(py), |_, _| Ok(())).map(drop)
}

/// Decides when a batch is full, and passes it to the core.
pub struct BatchReader<'a, 'py> {
    pub context: &'a mut CallContext<'py>,
    source: &'a Source,
    consume: &'a mut (dyn FnMut(&[Text], &Workers) -> Result<()> + Send),
    batch_size: usize,
    max_batch_size: Option<usize>,
    flushed_size: usize,
    /// The documents that have been read, including those of the current batch.
    pub row_count: usize,
}

impl<'py> BatchReader<'_, 'py> {
    /// Returns the row of the next document, as error messages give it.
    pub fn next_row(&self) -> usize {
        self.source.first_row + self.row_count
    }

    pub fn has_packed_rows(&self) -> bool {
        self.source.is_packed
    }

    /// Calls the source's `convert` with a document or token of the next row.
    pub fn convert(&self, item: impl IntoPyObject<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.source.convert.bind(self.context.py).call1((self.next_row(), item))
    }

    /// Adds `row_count` documents with `len` code units in total to the batch.
    #[inline]
    pub fn add_rows(&mut self, row_count: usize, len: usize) {
        self.row_count += row_count;
        self.batch_size += len + row_count * DOCUMENT_OVERHEAD;
    }

    /// Adds one document of `len` code units, and returns whether the batch is full.
    #[inline]
    pub fn push_and_check_full(&mut self, len: usize) -> bool {
        self.add_rows(1, len);
        let compute_max = || BATCH_SIZE * self.context.max_threads();
        self.batch_size >= BATCH_SIZE
            && self.batch_size >= *self.max_batch_size.get_or_insert_with(compute_max)
    }

    pub fn flush(&mut self, texts: &[Text]) -> PyResult<()> {
        self.flush_after(texts, |_| Ok(()))
    }

    /// [`Self::flush`] for texts that may be invalid UTF-8.
    pub fn validate_and_flush(&mut self, texts: &[Text]) -> PyResult<()> {
        let first_row = self.next_row() - texts.len();
        self.flush_after(texts, |workers| match utf8::validate_texts(texts, workers) {
            Err(Error::InvalidUtf8 { index, offset }) => {
                let row = first_row + index;
                Err(to_core_error(PyValueError::new_err(format!(
                    "The document in row {row} has invalid UTF-8 at byte offset {offset}. To \
                     decode it, cast the column to binary and set encoding or decode_error."
                ))))
            }
            result => result,
        })
    }

    fn flush_after(
        &mut self,
        texts: &[Text],
        validate: impl FnOnce(&Workers) -> Result<()> + Send,
    ) -> PyResult<()> {
        let (py, consume) = (self.context.py, &mut *self.consume);
        py.check_signals()?;
        let size = std::mem::take(&mut self.batch_size);
        self.flushed_size += size;
        self.context
            .run(size, |workers| validate(workers).and_then(|()| consume(texts, workers)))?;
        let Some(progress) = &self.source.progress else { return Ok(()) };
        progress.call1(py, (texts.len(), size - texts.len() * DOCUMENT_OVERHEAD)).map(drop)
    }
}

impl Source {
    pub fn has_features(&self) -> bool {
        self.kind == ItemKind::Features
    }

    pub fn make_context<'py>(&self, py: Python<'py>) -> CallContext<'py> {
        CallContext::new(py, self.thread_limit)
    }

    /// Calls `consume` with each batch of documents, and returns their total size.
    pub fn read(
        &self,
        context: &mut CallContext,
        mut consume: impl FnMut(&[Text], &Workers) -> Result<()> + Send,
    ) -> PyResult<usize> {
        let items = self.items.bind(context.py);
        let mut reader = BatchReader {
            context,
            source: self,
            consume: &mut consume,
            batch_size: 0,
            max_batch_size: None,
            flushed_size: 0,
            row_count: 0,
        };
        if matches!(self.kind, ItemKind::Tokens | ItemKind::Features) {
            token_lists::read(items, self.has_features(), &mut reader)
        } else if let Ok(column) = items.cast_exact::<ArrowColumn>() {
            column.get().read(&mut reader)
        } else {
            read_texts(items, self.kind == ItemKind::Utf8, &mut reader)
        }?;
        Ok(reader.flushed_size)
    }
}

fn read_texts<'py>(
    items: &Bound<'py, PyAny>,
    accepts_bytes: bool,
    reader: &mut BatchReader<'_, 'py>,
) -> PyResult<()> {
    // These references keep the texts alive, whatever other threads do to the container.
    let (mut owners, mut texts) = (Vec::new(), Vec::new());
    for_each_item(items, |item| {
        let is_utf8 = |bytes: &Bound<PyBytes>| simdutf8::basic::from_utf8(bytes.as_bytes()).is_ok();
        let (owner, is_validated) = if item.is_exact_instance_of::<PyString>() {
            (item, false)
        } else if accepts_bytes && item.cast_exact().is_ok_and(is_utf8) {
            (item, true)
        } else if let Ok(column) = item.cast_exact::<ArrowColumn>() {
            if !texts.is_empty() {
                reader.flush(&texts)?;
                texts.clear();
            }
            return column.get().read(reader);
        } else {
            (reader.convert(item)?, false)
        };
        let text = match is_validated {
            true => Text::Utf8(owner.cast::<PyBytes>()?.as_bytes()),
            false => borrow_text(owner.cast()?)?,
        };
        // SAFETY: the object is immutable, and stays in `owners` while the text is in `texts`.
        let text = unsafe { std::mem::transmute::<Text<'_>, Text<'static>>(text) };
        alloc::push(&mut owners, owner).into_py_result()?;
        alloc::push(&mut texts, text).into_py_result()?;
        if reader.push_and_check_full(text.len()) {
            reader.flush(&texts)?;
            texts.clear();
            owners.clear();
        }
        Ok(())
    })?;
    reader.flush(&texts)
}
