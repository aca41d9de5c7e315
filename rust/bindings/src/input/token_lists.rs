//! Reads documents that Python has already tokenized.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PySlice, PyString};
use quickbag_core::Result;
use quickbag_core::analyze::tokenize::pretokenized;
use quickbag_core::base::alloc;
use quickbag_core::base::buffer::Buffer;
use quickbag_core::base::parallel::Workers;
use quickbag_core::base::ragged::Strings;
use quickbag_core::base::text::Text;

use super::borrowed::BorrowedObject;
use super::source::BatchReader;
use crate::errors::{IntoPyResult, to_core_error};
use crate::input::strings::{for_each_item, write_term};

/// The tokens and rows in one task.
const TASK_SIZE: usize = 1 << 12;
const TASKS_PER_THREAD: usize = 32;
/// The rows that are sampled to estimate the mean row length.
const SAMPLE_COUNT: usize = 64;
/// A row that takes a thread's buffer past this size is left to the serial reader, which can end a
/// batch at any row.
const MAX_THREAD_BYTES: usize = 8 << 20;
/// The initial capacity for many tokens. Growing to it would reallocate several times.
const INITIAL_CAPACITY: usize = 2 << 20;

/// With `strict`, a row that is a string and a token with a lone surrogate are errors.
pub fn read<'py>(
    rows: &Bound<'py, PyAny>,
    strict: bool,
    reader: &mut BatchReader<'_, 'py>,
) -> PyResult<()> {
    let mut thread_buffers = Vec::new();
    // SAFETY: only `run_with_gil` uses the rows, and it runs no Python code.
    while let Some(all_rows) = unsafe { BorrowedObject::new(rows) }.and_then(BorrowedObject::items)
    {
        let (first, rest) =
            (reader.row_count, all_rows.get(reader.row_count..).unwrap_or_default());
        let (texts, planned_row_count) = reader
            .context
            .run_with_gil(|workers| read_rows_in_parallel(rest, &mut thread_buffers, workers))?;
        let is_last = planned_row_count == rest.len();
        reader.add_rows(texts.len(), texts.iter().map(|text| text.len()).sum());
        reader.flush(&texts)?;
        if texts.len() < planned_row_count {
            let irregular_rows = PySlice::new(
                rows.py(),
                reader.row_count as isize,
                (first + planned_row_count) as isize,
                1,
            );
            read_rows_serially(&rows.get_item(irregular_rows)?, strict, reader)?;
        }
        if is_last {
            return Ok(());
        }
    }
    read_rows_serially(rows, strict, reader)
}

fn read_rows_serially<'py>(
    rows: &Bound<'py, PyAny>,
    strict: bool,
    reader: &mut BatchReader<'_, 'py>,
) -> PyResult<()> {
    let mut lists = Strings::default();
    for_each_item(rows, |tokens| {
        let start = lists.items.len();
        if (INITIAL_CAPACITY / 64..INITIAL_CAPACITY).contains(&start) {
            lists.items.reserve(INITIAL_CAPACITY - start).into_py_result()?;
        }
        if let Some(packed) =
            reader.has_packed_rows().then(|| tokens.cast_exact::<PyBytes>().ok()).flatten()
        {
            lists.items.append(packed.as_bytes()).into_py_result()?;
        } else if !try_write_tokens(&tokens, &mut lists.items)? {
            if strict && tokens.is_instance_of::<PyString>() {
                return Err(PyValueError::new_err(format!(
                    "Samples can not be a single string. The input must be an iterable over \
                     iterables of strings, but row {} is a string.",
                    reader.next_row()
                )));
            }
            for_each_item(&tokens, |token| {
                let convert = || reader.convert(&token);
                let write = |output: &mut _| {
                    write_term(&token, strict, convert, output).map_err(to_core_error)
                };
                pretokenized::append_token(&mut lists.items, write).into_py_result()
            })?;
        }
        lists.end_row().into_py_result()?;
        if reader.push_and_check_full(lists.items.len() - start) {
            flush(&lists, reader)?;
            lists.clear();
        }
        Ok(())
    })?;
    flush(&lists, reader)
}

/// Appends nothing and returns false unless `tokens` is a plain list of strings.
fn try_write_tokens(tokens: &Bound<PyAny>, out: &mut Buffer<u8>) -> PyResult<bool> {
    // SAFETY: writing the tokens runs no Python code.
    let Some(row) = (unsafe { BorrowedObject::new(tokens) }) else { return Ok(false) };
    row.prefetch_first_tokens();
    row.write_tokens(usize::MAX, out).into_py_result()
}

#[pyfunction]
pub fn pack_tokens<'py>(tokens: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyBytes>>> {
    let mut packed = Buffer::default();
    Ok(try_write_tokens(tokens, &mut packed)?.then(|| PyBytes::new(tokens.py(), &packed)))
}

fn flush(lists: &Strings, reader: &mut BatchReader) -> PyResult<()> {
    reader.flush(&alloc::collect(lists.rows().map(Text::Pretokenized)).into_py_result()?)
}

/// Reads a batch from the start of `rows` with all threads, up to any row that is not a plain list
/// of strings. Also returns the planned number of rows.
fn read_rows_in_parallel<'a>(
    rows: &[BorrowedObject],
    thread_buffers: &'a mut Vec<Strings>,
    workers: &Workers,
) -> Result<(Vec<Text<'a>>, usize)> {
    let row_size = estimate_row_size(rows);
    let task_row_count = TASK_SIZE.div_ceil(row_size);
    let max_row_count = (TASKS_PER_THREAD * TASK_SIZE / row_size).max(1)
        * workers.choose_thread_count(rows.len() * row_size);
    let rows = &rows[..rows.len().min(max_row_count)];
    thread_buffers.iter_mut().for_each(Strings::clear);
    let (work, tasks) = (rows.len() * row_size, rows.chunks(task_row_count));
    let task_ranges =
        workers.map_with(thread_buffers, work, tasks.clone(), |thread, lists, rows| {
            let first = lists.len();
            if first == 0 {
                lists.items.reserve((32 * work).min(INITIAL_CAPACITY))?;
            }
            for (index, row) in rows.iter().enumerate() {
                BorrowedObject::prefetch_rows(&rows[index..]);
                if !row.write_tokens(MAX_THREAD_BYTES, &mut lists.items)? {
                    break;
                }
                lists.end_row()?;
            }
            Ok((thread, first..lists.len()))
        })?;
    let mut texts = Vec::new();
    alloc::reserve(&mut texts, rows.len())?;
    for (task, (thread, range)) in tasks.zip(task_ranges) {
        let (lists, is_complete) = (&thread_buffers[thread], range.len() == task.len());
        let text = lists.flat_items(range.clone());
        texts.extend(lists.relative_ranges(range).map(|row| Text::Pretokenized(&text[row])));
        if !is_complete {
            break;
        }
    }
    Ok((texts, rows.len()))
}

/// Returns about the mean number of tokens plus one. Reading every length is a fifth of the work.
fn estimate_row_size(rows: &[BorrowedObject]) -> usize {
    let sample = rows.iter().step_by(rows.len().div_ceil(SAMPLE_COUNT).max(1));
    let count = sample.len().max(1);
    1 + sample.map(|row| row.items().map_or(0, <[_]>::len)).sum::<usize>().div_ceil(count)
}
