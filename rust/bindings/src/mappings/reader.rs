//! Reads rows of feature mappings in bounded batches of chunks.

use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyList, PyMapping, PySet, PyString, PyType};
use quickbag_core::Result;
use quickbag_core::base::parallel::Workers;
use quickbag_core::base::text::Text;
use quickbag_core::jobs::mappings::{FeatureChunk, NamePart};

use super::MappingSource;
use super::numbers::make_boxed_value;
use super::plain_rows::PlainRowReader;
use crate::errors::IntoPyResult;
use crate::gil::CallContext;
use crate::input::borrowed::BorrowedObject;
use crate::input::strings::{borrow_text, for_each_item};

/// The features and rows in one chunk.
const CHUNK_WORK: usize = 1 << 12;
const CHUNKS_PER_THREAD: usize = 8;

type Consumer<'a> = dyn FnMut(&mut [FeatureChunk], &Workers) -> Result<()> + Send + 'a;

pub struct RowReader<'a, 'py> {
    source: &'a MappingSource,
    context: &'a mut CallContext<'py>,
    consume: &'a mut Consumer<'a>,
    plain_reader: PlainRowReader<'a>,
    /// False in a fit without a matrix, which skips a value of an unsupported type.
    reads_values: bool,
    /// The features and rows that were passed to `consume`.
    work: usize,
}

impl<'a, 'py> RowReader<'a, 'py> {
    pub fn new(
        source: &'a MappingSource,
        context: &'a mut CallContext<'py>,
        reads_values: bool,
        consume: &'a mut Consumer<'a>,
    ) -> PyResult<Self> {
        let plain_reader = PlainRowReader::new(source.separator.bind(context.py))?;
        Ok(Self { source, context, consume, plain_reader, reads_values, work: 0 })
    }

    /// Calls `consume` with each batch, and returns the number of features and rows.
    pub fn read(mut self) -> PyResult<usize> {
        let rows = self.source.rows.bind(self.context.py);
        // SAFETY: the items are not used.
        match unsafe { BorrowedObject::new(rows) }.and_then(BorrowedObject::items) {
            Some(_) => self.read_list(rows),
            None => self.read_iterable(rows),
        }?;
        Ok(self.work)
    }

    /// Reads a list or tuple with all threads. Each batch sets the rows per chunk of the next one.
    fn read_list(&mut self, list: &Bound<'py, PyAny>) -> PyResult<()> {
        let (mut chunks, mut first_row) = (Vec::new(), 0);
        // The first batch is a sample, because one row may have any number of features.
        let (mut chunk_row_count, mut max_chunk_count) = (4, 1);
        loop {
            // SAFETY: only `run_with_gil` uses the rows, and it runs no Python code.
            let rows = unsafe { BorrowedObject::new(list) }.and_then(BorrowedObject::items);
            let rows = rows.and_then(|rows| rows.get(first_row..)).unwrap_or_default();
            let row_count = rows.len().min(chunk_row_count * max_chunk_count);
            if row_count == 0 {
                return Ok(());
            }
            let chunk_count = row_count.div_ceil(chunk_row_count);
            chunks.resize_with(chunks.len().max(chunk_count), FeatureChunk::default);
            let (batch, plain_reader) = (&mut chunks[..chunk_count], &self.plain_reader);
            self.context.run_with_gil(|workers| {
                let tasks = rows[..row_count].chunks(chunk_row_count).zip(&mut *batch);
                workers.for_each(chunk_count * CHUNK_WORK, tasks, |(rows, chunk_slot)| {
                    // Moving the chunk to this thread's stack avoids false sharing.
                    let mut chunk = std::mem::take(chunk_slot);
                    plain_reader.read_rows(rows, &mut chunk).map(|()| *chunk_slot = chunk)
                })
            })?;
            let end_row = first_row + row_count;
            for (chunk, start) in batch.iter_mut().zip((first_row..).step_by(chunk_row_count)) {
                for row in start + chunk.row_count()..end_row.min(start + chunk_row_count) {
                    self.read_row(&list.get_item(row)?, chunk)?;
                }
            }
            let work = self.flush(batch)?;
            first_row = end_row;
            chunk_row_count = (CHUNK_WORK * row_count).div_ceil(work);
            max_chunk_count = self.choose_chunk_count();
        }
    }

    /// Reads each row as it is yielded, since an iterator may then modify it.
    fn read_iterable(&mut self, rows: &Bound<'py, PyAny>) -> PyResult<()> {
        let (mut chunks, mut index) = (vec![FeatureChunk::default()], 0);
        for_each_item(rows, |row| {
            self.read_row(&row, &mut chunks[index])?;
            if chunks[index].work() >= CHUNK_WORK {
                index += 1;
                if index == chunks.len() {
                    self.flush(&mut chunks)?;
                    chunks.resize_with(self.choose_chunk_count(), FeatureChunk::default);
                    index = 0;
                }
            }
            Ok(())
        })?;
        self.flush(&mut chunks[..=index]).map(drop)
    }

    /// Returns the size of the next batch. A small input does not pay for counting the cores.
    fn choose_chunk_count(&self) -> usize {
        match self.work < CHUNK_WORK {
            true => 1,
            false => CHUNKS_PER_THREAD * self.context.max_threads(),
        }
    }

    /// Consumes and clears `chunks`, and returns their work.
    fn flush(&mut self, chunks: &mut [FeatureChunk]) -> PyResult<usize> {
        self.context.py.check_signals()?;
        let (work, consume) = (chunks.iter().map(FeatureChunk::work).sum(), &mut *self.consume);
        self.context.run(work, |workers| consume(chunks, workers))?;
        chunks.iter_mut().for_each(FeatureChunk::clear);
        self.work += work;
        Ok(work)
    }

    fn read_row(&self, row: &Bound<'py, PyAny>, chunk: &mut FeatureChunk) -> PyResult<()> {
        // SAFETY: reading a plain row runs no Python code.
        if let Some(row) = unsafe { BorrowedObject::new(row) }
            && self.plain_reader.read_row(row, chunk).into_py_result()?
        {
            return Ok(());
        }
        for_each_item(&row.call_method0(intern!(row.py(), "items"))?, |item| {
            let (key, value) =
                item.extract().or_else(|_| item.extract().map(|[a, b]: [_; 2]| (a, b)))?;
            self.write_item(&key, &value, chunk)
        })?;
        chunk.end_row().into_py_result()
    }

    /// The messages are scikit-learn's.
    fn write_item(
        &self,
        key: &Bound<'py, PyAny>,
        value: &Bound<'py, PyAny>,
        chunk: &mut FeatureChunk,
    ) -> PyResult<()> {
        static ITERABLE: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let (py, kind) = (value.py(), value.get_type());
        if value.is_instance_of::<PyString>() {
            return self.write_category(make_part(&key.str()?)?, value, chunk);
        }
        if let Some(number) = self.read_number(value)? {
            let placeholder;
            let name = match key.cast::<PyString>() {
                Ok(name) => borrow_text(name)?,
                Err(_) => {
                    placeholder = self.source.convert_name.bind(py).call1((key,))?;
                    Text::Utf8(placeholder.cast::<PyBytes>()?.as_bytes())
                }
            };
            return chunk.push_feature([NamePart::new(name)], number).into_py_result();
        }
        let is_set = value.is_exact_instance_of::<PySet>();
        let is_mapping = !is_set && value.is_instance_of::<PyMapping>();
        if is_set
            || !is_mapping
                && value.is_instance(ITERABLE.import(py, "collections.abc", "Iterable")?)?
        {
            return self.write_categories(make_part(&key.str()?)?, value, chunk);
        }
        Err(PyTypeError::new_err(match (self.reads_values, is_mapping) {
            (true, _) => format!(
                "Unsupported value Type {kind} for {key}: {value}.\n\
                 {kind} objects are not supported."
            ),
            (false, true) => format!(
                "Unsupported value type {kind} for {key}: {value}.\n\
                 Mapping objects are not supported."
            ),
            (false, false) => return Ok(()),
        }))
    }

    /// Returns `None` unless `value` is a `numbers.Number` or `None`.
    fn read_number(&self, value: &Bound<'py, PyAny>) -> PyResult<Option<f64>> {
        static NUMBER: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        // SAFETY: `value` owns a reference.
        let number = unsafe { self.plain_reader.numbers.read(value.as_ptr()) };
        if number.is_some()
            || !value.is_instance(NUMBER.import(value.py(), "numbers", "Number")?)?
        {
            return Ok(number);
        }
        let boxed_values = self.source.boxed_values.bind(value.py());
        if self.reads_values {
            boxed_values.append(value)?;
        }
        Ok(Some(make_boxed_value(boxed_values.len())))
    }

    fn write_categories(
        &self,
        key: NamePart,
        categories: &Bound<'py, PyAny>,
        chunk: &mut FeatureChunk,
    ) -> PyResult<()> {
        let list = categories.py().get_type::<PyList>().call1((categories,))?;
        let first_feature = chunk.feature_count();
        // SAFETY: writing a plain list runs no Python code.
        if let Some(list) = unsafe { BorrowedObject::new(&list) }
            && self.plain_reader.write_categories(key, list, chunk).into_py_result()?
        {
            return Ok(());
        }
        chunk.truncate_row(first_feature);
        for_each_item(&list, |category| match category.is_instance_of::<PyString>() {
            true => self.write_category(key, &category, chunk),
            false => Err(PyTypeError::new_err(format!(
                "Unsupported type {} in iterable value. Only iterables of string are supported.",
                category.get_type()
            ))),
        })
    }

    fn write_category(
        &self,
        key: NamePart,
        category: &Bound<'py, PyAny>,
        chunk: &mut FeatureChunk,
    ) -> PyResult<()> {
        let category = category.str()?;
        let parts = [key, self.plain_reader.separator, make_part(&category)?];
        chunk.push_feature(parts, 1.0).into_py_result()
    }
}

fn make_part<'a>(string: &'a Bound<PyString>) -> PyResult<NamePart<'a>> {
    borrow_text(string).map(NamePart::new)
}
