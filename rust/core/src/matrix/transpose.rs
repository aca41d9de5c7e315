//! The transpose of a CSR matrix, by a parallel counting sort of its entries.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::view::CsrView;
use super::{SparseIndex, Value};
use crate::base::alloc;
use crate::base::parallel::{InterruptCounter, Workers, split_evenly};
use crate::base::uninit::{BucketWriter, extend_partitioned, sort_into_buckets};
use crate::{Error, Result};

/// The most rows and entries, so that the result has 32-bit indices.
pub const MAX_TRANSPOSE_LEN: usize = i32::MAX as usize;
/// How many entries ahead their destinations are prefetched.
const PREFETCH_ENTRIES: usize = 24;
const ENTRIES_PER_TASK: usize = 1 << 16;

pub struct Transpose<T> {
    pub indptr: Vec<i32>,
    pub indices: Vec<i32>,
    pub values: Vec<T>,
}

/// Sorting both fields together takes one cache miss for each entry, not two.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Entry<T> {
    row: i32,
    value: T,
}

/// Returns the transpose, in CSR format with sorted rows.
pub fn transpose<T: Value, I: SparseIndex>(
    matrix: CsrView<T, I>,
    workers: &Workers,
) -> Result<Transpose<T>> {
    let (entry_count, column_count) = (matrix.entry_count(), matrix.column_count());
    if entry_count > MAX_TRANSPOSE_LEN {
        return Err(Error::TooManyEntries { count: entry_count, limit: MAX_TRANSPOSE_LEN });
    }
    if matrix.row_count() > MAX_TRANSPOSE_LEN {
        return Err(Error::MatrixTooLarge { count: matrix.row_count(), limit: MAX_TRANSPOSE_LEN });
    }
    // Each partition has a count for every column, and these must not outweigh its entries.
    let work = entry_count / 4;
    let partition_count =
        workers.choose_thread_count(work).min(entry_count / column_count.max(1) / 4).max(1);
    let partitions = split_evenly(matrix.row_count(), partition_count);
    let counts = workers.map(work, partitions.clone(), |rows| {
        let mut counts = alloc::zeroed::<u32>(column_count)?;
        matrix.indices()[matrix.entry_range(rows)].iter().for_each(|i| counts[i.to_usize()] += 1);
        Ok(counts)
    })?;
    let (entries, offsets) = sort_into_buckets(counts, column_count, |writers| {
        let tasks = partitions.zip(writers);
        workers.for_each(work, tasks, |(rows, writer)| write_entries(matrix, rows, writer))
    })?;
    Ok(Transpose {
        indptr: bytemuck::cast_vec(offsets),
        indices: collect_field(&entries, |entry| entry.row, workers)?,
        values: collect_field(&entries, |entry| entry.value, workers)?,
    })
}

fn collect_field<T: Value, F: Pod + Send>(
    entries: &[Entry<T>],
    get_field: impl Fn(Entry<T>) -> F + Sync,
    workers: &Workers,
) -> Result<Vec<F>> {
    let (chunks, mut fields) = (entries.chunks(ENTRIES_PER_TASK), Vec::new());
    extend_partitioned(&mut fields, &alloc::collect(chunks.clone().map(<[_]>::len))?, |writers| {
        workers.for_each(entries.len() / 32, chunks.zip(writers), |(chunk, mut writer)| {
            writer.write(chunk, &get_field);
            Ok(())
        })
    })?;
    Ok(fields)
}

fn write_entries<T: Value, I: SparseIndex>(
    matrix: CsrView<T, I>,
    rows: Range<usize>,
    mut writer: BucketWriter<Entry<T>>,
) -> Result<()> {
    let (columns, values) = (matrix.indices(), matrix.values());
    let mut interrupt = InterruptCounter::<ENTRIES_PER_TASK>::default();
    for row in rows {
        let entries = matrix.entry_range(row..row + 1);
        interrupt.add_work(entries.len())?;
        for index in entries {
            if let Some(column) = columns.get(index + PREFETCH_ENTRIES) {
                writer.prefetch(column.to_usize());
            }
            writer.push(columns[index].to_usize(), Entry { row: row as i32, value: values[index] });
        }
    }
    Ok(())
}
