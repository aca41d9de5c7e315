//! An inverted index of the magnitudes of a matrix's entries, each rounded up to 16 or 8 bits.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::base::alloc;
use crate::base::parallel::{InterruptCounter, Workers, split_evenly};
use crate::base::uninit::sort_into_buckets;
use crate::{Error, Result};

/// The rows whose sums are compared with the cutoff at once.
pub const TILE_ROWS: usize = 256;
/// The dense columns are stored one stripe of rows after another. A stripe's sums fit the L1 cache.
pub const STRIPE_TILES: usize = 16;
const STRIPE_ROWS: usize = STRIPE_TILES * TILE_ROWS;
/// The rows whose sums are added up at once.
pub const BLOCK_ROWS: usize = 1 << u16::BITS;
/// The level of a column's largest magnitude. Its high byte is exact.
pub const MAX_LEVEL: f64 = 0xFF00 as f64;
/// A column is dense if one row in this many has an entry. Adding it then takes less time than
/// adding its postings would.
const DENSE_RATIO: usize = 24;
const NOT_DENSE: u32 = u32::MAX;

type RowInterruptCounter = InterruptCounter<4096>;

/// An entry of a column that is not dense, before the column is split into runs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(2))]
struct Entry {
    row: u32,
    level: u16,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(4))]
pub struct Posting {
    /// Relative to the first row of the block.
    pub row: u16,
    pub level: u16,
}

/// The postings of one column in one block. They end where those of the next run start.
#[derive(Clone, Copy)]
pub struct Run {
    pub block: u32,
    pub start: u32,
}

/// One byte for each row of a tile: the first half of the rows in the high bytes, and the second
/// half in the low bytes. That unpacks with one shift.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct DenseTile(pub [u16; TILE_ROWS / 2]);

pub type DenseStripe = [DenseTile; STRIPE_TILES];

#[derive(Clone, Copy, Default)]
pub struct Column {
    pub max_magnitude: f64,
    dense_index: u32,
    first_run: u32,
}

impl Column {
    #[inline(always)]
    pub fn get_dense_index(self) -> Option<usize> {
        (self.dense_index != NOT_DENSE).then_some(self.dense_index as usize)
    }
}

pub struct Postings {
    pub rows: Range<usize>,
    /// This and `runs` end with a sentinel.
    columns: Vec<Column>,
    pub runs: Vec<Run>,
    pub postings: Vec<Posting>,
    dense: Vec<DenseStripe>,
    dense_count: usize,
}

impl Postings {
    /// `get_entries` returns the distinct columns of a row, with their magnitudes. `entry_count` is
    /// at least their total number.
    pub fn new<E: Iterator<Item = (usize, f64)>>(
        rows: Range<usize>,
        (column_count, entry_count): (usize, usize),
        get_entries: impl Fn(usize) -> E + Sync,
        workers: &Workers,
    ) -> Result<Self> {
        const MAX_ENTRIES: usize = u32::MAX as usize;
        if entry_count > MAX_ENTRIES {
            return Err(Error::TooManyEntries { count: entry_count, limit: MAX_ENTRIES });
        }
        let (stripe_count, work) = (rows.len().div_ceil(STRIPE_ROWS), entry_count / 2);
        // Each partition has its own counts, which must not outweigh its entries.
        let max_partitions = stripe_count.min(entry_count / column_count.max(1) / 2).max(1);
        let stripes =
            split_evenly(stripe_count, workers.choose_thread_count(work).min(max_partitions));
        let list_rows = |stripes: Range<usize>| {
            stripes.start * STRIPE_ROWS..rows.len().min(stripes.end * STRIPE_ROWS)
        };

        let statistics = workers.map(work, stripes.clone(), |stripes| {
            let mut counts: Vec<u32> = alloc::zeroed(column_count)?;
            let mut maxima: Vec<f64> = alloc::zeroed(column_count)?;
            let mut interrupt_counter = RowInterruptCounter::default();
            for row in list_rows(stripes) {
                interrupt_counter.add_work(1)?;
                for (column, magnitude) in get_entries(rows.start + row) {
                    counts[column] += 1;
                    let maximum = &mut maxima[column];
                    *maximum = if magnitude > *maximum { magnitude } else { *maximum };
                }
            }
            Ok((counts, maxima))
        })?;
        let (mut counts, maxima): (Vec<_>, Vec<_>) = statistics.into_iter().unzip();
        let mut dense_count = 0;
        let mut columns = alloc::collect((0..column_count + 1).map(|column| {
            if column == column_count {
                return Column::default();
            }
            let count: usize = counts.iter().map(|counts| counts[column] as usize).sum();
            let mut dense_index = NOT_DENSE;
            if count > 0 && count * DENSE_RATIO >= stripe_count * STRIPE_ROWS {
                counts.iter_mut().for_each(|counts| counts[column] = 0);
                (dense_index, dense_count) = (dense_count as u32, dense_count + 1);
            }
            let max_magnitude = maxima.iter().map(|maxima| maxima[column]).fold(0.0, f64::max);
            Column { max_magnitude, dense_index, first_run: 0 }
        }))?;
        drop(maxima);

        let mut dense: Vec<DenseStripe> = alloc::zeroed(stripe_count * dense_count)?;
        let lengths = stripes.clone().map(|stripes| stripes.len() * dense_count);
        let partitions = stripes.zip(alloc::split(&mut dense, lengths));
        let (entries, offsets) = sort_into_buckets(counts, column_count, |writers| {
            workers.for_each(work, partitions.zip(writers), |((stripes, dense), mut writer)| {
                let mut interrupt_counter = RowInterruptCounter::default();
                for (index, row) in list_rows(stripes).enumerate() {
                    interrupt_counter.add_work(1)?;
                    let stripe = &mut dense[index / STRIPE_ROWS * dense_count..];
                    let (tile, word) = (row / TILE_ROWS % STRIPE_TILES, row % (TILE_ROWS / 2));
                    let shift = if row % TILE_ROWS == word { 8 } else { 0 };
                    for (column, magnitude) in get_entries(rows.start + row) {
                        let level = quantize(magnitude, columns[column].max_magnitude);
                        match columns[column].get_dense_index() {
                            Some(i) => stripe[i][tile].0[word] |= level.div_ceil(256) << shift,
                            None => writer.push(column, Entry { row: row as u32, level }),
                        }
                    }
                }
                Ok(())
            })
        })?;
        let runs = find_runs(&entries, &offsets, &mut columns)?;
        let postings = alloc::collect(
            entries.iter().map(|&Entry { row, level }| Posting { row: row as u16, level }),
        )?;
        Ok(Self { rows, columns, runs, postings, dense, dense_count })
    }

    pub fn column_count(&self) -> usize {
        self.columns.len() - 1
    }

    /// Returns a column and the range of its runs, whose blocks ascend. A dense one has no runs.
    #[inline(always)]
    pub fn get_column(&self, index: usize) -> (Column, Range<usize>) {
        let (column, next) = (self.columns[index], self.columns[index + 1]);
        (column, column.first_run as usize..next.first_run as usize)
    }

    /// Returns every dense column of the stripe that starts at `row`.
    #[inline(always)]
    pub fn get_stripe(&self, row: usize) -> &[DenseStripe] {
        &self.dense[row / STRIPE_ROWS * self.dense_count..][..self.dense_count]
    }
}

/// Splits each column's entries where the block changes, and sets the columns' first runs.
fn find_runs(entries: &[Entry], offsets: &[u32], columns: &mut [Column]) -> Result<Vec<Run>> {
    let (mut runs, get_block) = (Vec::new(), |entry: &Entry| entry.row / BLOCK_ROWS as u32);
    for (&[mut start, end], next_column) in offsets.array_windows().zip(&mut columns[1..]) {
        while let remaining @ [first, ..] = &entries[start as usize..end as usize] {
            let block = get_block(first);
            alloc::push(&mut runs, Run { block, start })?;
            start += remaining.partition_point(|entry| get_block(entry) == block) as u32;
        }
        next_column.first_run = runs.len() as u32;
    }
    alloc::push(&mut runs, Run { block: 0, start: entries.len() as u32 })?;
    Ok(runs)
}

/// Returns a level of at least `magnitude / max_magnitude * MAX_LEVEL`.
#[inline(always)]
fn quantize(magnitude: f64, max_magnitude: f64) -> u16 {
    (magnitude / max_magnitude * MAX_LEVEL + 1.0).min(MAX_LEVEL) as u16
}
