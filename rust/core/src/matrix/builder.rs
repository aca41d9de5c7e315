//! Builds a CSR matrix from rows of keys.
//!
//! The length of a row is unknown until it is counted, so the builder works in rounds: threads
//! count some chunks into small buffers, the matrix grows by their total, and threads write the
//! final values directly into it. The memory beyond the result is that of one round.

use std::ops::Range;

use crate::Result;
use crate::analyze::chunking;
use crate::analyze::chunking::ChunkCost;
use crate::base::alloc;
use crate::base::buffer::Buffer;
use crate::base::parallel::{Workers, split_evenly};
use crate::base::ragged::Ragged;
use crate::base::uninit::{UninitWriter, extend_partitioned};
use crate::matrix::row_counts::{KeyKind, RowCounts};
use crate::matrix::weights::{DictionaryEncodedIdf, Idf, Weighting};
use crate::matrix::{CsrMatrix, Value, Values};
use crate::simd::dispatch;

/// The number of terms per thread in a round.
const ROUND_WORK: usize = 1 << 19;

/// One thread's buffers for the keys of a chunk.
#[derive(Default)]
pub(crate) struct RowCounter<S> {
    source: S,
    keys: Ragged<u32>,
    sorted: Buffer<u32>,
    /// The rows that the thread counted in this round.
    rows: RowCounts,
}

/// A range of the rows that one thread counted in a round.
type RowRange<'a> = (&'a RowCounts, Range<usize>);

pub struct CsrBuilder<'a> {
    matrix: CsrMatrix,
    binary: bool,
    weighting: Weighting<'a>,
    encoded_idf: Option<DictionaryEncodedIdf>,
}

impl<'a> CsrBuilder<'a> {
    /// `values` is empty, and selects the value type. With `binary`, every count is one.
    pub fn new(values: Values, binary: bool, weighting: Weighting<'a>) -> Self {
        let matrix = CsrMatrix { values, indices: Vec::new(), indptr: vec![0] };
        Self { matrix, binary, weighting, encoded_idf: None }
    }

    /// Replaces a long idf with a [`DictionaryEncodedIdf`]. The cost is amortized in a fit, where
    /// every column has an entry.
    pub(crate) fn encode_idf(&mut self, workers: &Workers) -> Result<()> {
        if let Some(Idf::F64(idf)) = self.weighting.idf {
            self.encoded_idf = DictionaryEncodedIdf::new(idf, workers)?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> CsrMatrix {
        match &mut self.matrix.values {
            Values::F32(values) => values.shrink_to_fit(),
            Values::F64(values) => values.shrink_to_fit(),
            Values::I64(values) => values.shrink_to_fit(),
        }
        self.matrix.indices.shrink_to_fit();
        self.matrix.indptr.shrink_to_fit();
        self.matrix
    }

    /// Appends the rows of the chunks that `costs` describes. `read_keys` appends the rows of keys
    /// of the chunk with a given index.
    pub(crate) fn append<S: Default + Send>(
        &mut self,
        costs: &[ChunkCost],
        kind: KeyKind,
        counters: &mut Vec<RowCounter<S>>,
        workers: &Workers,
        read_keys: impl Fn(&mut S, usize, &mut Ragged<u32>) -> Result<()> + Sync,
    ) -> Result<()> {
        let thread_count = workers.choose_thread_count(chunking::sum_work(costs));
        let mut sums: Vec<(RowCounts, Buffer<u64>)> = Vec::new();
        for chunks in chunking::group_chunks(costs, ROUND_WORK * thread_count) {
            let costs = &costs[chunks.clone()];
            let work = chunking::sum_work(costs);
            counters.iter_mut().for_each(|counter| counter.rows.clear());
            let chunk_rows =
                workers.map_with(counters, work, chunks, |worker, counter, chunk| {
                    let RowCounter { source, keys, sorted, rows } = counter;
                    let first_row = rows.columns.len();
                    keys.clear();
                    read_keys(source, chunk, keys)?;
                    rows.append_counts(keys, kind, sorted)?;
                    Ok((worker, first_row..rows.columns.len()))
                })?;
            let row_range =
                |(worker, rows): &(usize, Range<usize>)| (&counters[*worker].rows, rows.clone());
            let mut row_ranges = alloc::collect(chunk_rows.iter().map(row_range))?;

            let split_documents: Vec<_> =
                chunking::group_chunks(costs, 0).filter(|fragments| fragments.len() > 1).collect();
            sums.iter_mut().for_each(|(rows, _)| rows.clear());
            let sum_rows = workers.map_with(
                &mut sums,
                work,
                split_documents.iter(),
                |worker, (sums, scratch), fragments| {
                    let fragments = row_ranges[fragments.clone()].iter();
                    sums.append_sum(
                        fragments.map(|(rows, range)| rows.entries(range.clone())),
                        scratch,
                    )?;
                    Ok((worker, sums.columns.len() - 1))
                },
            )?;
            for (fragments, (worker, row)) in split_documents.into_iter().zip(sum_rows) {
                row_ranges[fragments.clone()].iter_mut().for_each(|(_, rows)| *rows = 0..0);
                row_ranges[fragments.start] = (&sums[worker].0, row..row + 1);
            }
            self.write(&row_ranges, work, workers)?;
        }
        Ok(())
    }

    fn write(&mut self, row_ranges: &[RowRange], work: usize, workers: &Workers) -> Result<()> {
        let CsrMatrix { values, indices, indptr } = &mut self.matrix;
        let mut entry_count = indices.len();
        for (rows, range) in row_ranges {
            let ends = rows
                .columns
                .relative_ranges(range.clone())
                .map(|row| (entry_count + row.end) as i64);
            alloc::extend(indptr, ends)?;
            entry_count += rows.entries(range.clone()).0.len();
        }
        // Long partitions keep two threads from faulting in the same huge page.
        let partitions = split_evenly(row_ranges.len(), workers.choose_thread_count(work))
            .map(|range| &row_ranges[range])
            .collect();
        let idf = self.encoded_idf.as_ref().map(Idf::Encoded).or(self.weighting.idf);
        let weighting = Weighting { idf, ..self.weighting };
        let writer = RoundWriter { partitions, binary: self.binary, weighting, work, workers };
        match values {
            Values::F32(values) => writer.write(indices, values),
            Values::F64(values) => writer.write(indices, values),
            Values::I64(values) => writer.write(indices, values),
        }
    }
}

struct RoundWriter<'a> {
    partitions: Vec<&'a [RowRange<'a>]>,
    binary: bool,
    weighting: Weighting<'a>,
    work: usize,
    workers: &'a Workers,
}

impl RoundWriter<'_> {
    fn write<T: Value>(self, indices: &mut Vec<i32>, values: &mut Vec<T>) -> Result<()> {
        let Self { partitions, binary, weighting, work, workers } = self;
        let count_entries = |partition: &&[RowRange]| {
            partition.iter().map(|(rows, range)| rows.entries(range.clone()).0.len()).sum()
        };
        let sizes: Vec<usize> = partitions.iter().map(count_entries).collect();
        extend_partitioned(indices, &sizes, |indices| {
            extend_partitioned(values, &sizes, |values| {
                let tasks = partitions.into_iter().zip(indices).zip(values);
                workers.for_each(work, tasks, |((partition, mut indices), mut values)| {
                    partition.iter().try_for_each(|row_range| {
                        dispatch!(_ => {
                            write_rows(row_range, binary, weighting, &mut indices, &mut values)
                        })
                    })
                })
            })
        })
    }
}

#[inline(always)]
fn write_rows<T: Value>(
    (rows, range): &RowRange,
    binary: bool,
    weighting: Weighting,
    indices: &mut UninitWriter<i32>,
    values: &mut UninitWriter<T>,
) -> Result<()> {
    let (columns, counts) = rows.entries(range.clone());
    indices.write(columns, |column| column as i32);
    let values = values.write(counts, |count| T::from_count(if binary { 1 } else { count }));
    let rows = rows.columns.relative_ranges(range.clone());
    match binary {
        true => weighting.apply(columns, values, rows),
        false => weighting.apply_to_counts((columns, counts), values, rows),
    }
}
