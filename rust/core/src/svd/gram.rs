//! `Aᵀ A Z` in one pass over a sparse `A`, without storing `A Z`.
//!
//! Each row of `A` gathers its rows of `Z` into registers, and scatters the sum back. A task does
//! this for a panel of a few columns of `Z`, which fits in the cache when all of `Z` does not.

use super::{
    Float, PRODUCTS_PER_TASK, PRODUCTS_PER_WORK_UNIT, add_scaled, convert_index, prefetch_row,
};
use crate::Result;
use crate::base::alloc;
use crate::base::parallel::{InterruptCounter, Workers, split_evenly};
use crate::base::prefetch::CACHE_LINE_BYTES;
use crate::matrix::SparseIndex;
use crate::matrix::view::CsrView;
use crate::simd::dispatch;

/// The maximum width of a panel, in cache lines. On IMDB bigrams, one line was 25% slower, and
/// three or four were 60% slower.
const MAX_PANEL_LINES: usize = 2;
/// How many entries ahead their rows of a panel are prefetched.
const PREFETCH_ENTRIES: usize = 32;

/// Returns `matrixᵀ · matrix · block`. `block` and the result are column-major, with one row for
/// each column of `matrix`.
pub fn multiply_gram<T: Float, I: SparseIndex>(
    matrix: CsrView<T, I>,
    block: &[T],
    workers: &Workers,
) -> Result<Vec<T>> {
    let mut result = alloc::zeroed(block.len())?;
    if block.is_empty() {
        return Ok(result);
    }
    let row_count = matrix.column_count();
    let (column_count, line_width) = (block.len() / row_count, CACHE_LINE_BYTES / size_of::<T>());
    let work = (2 * matrix.entry_count() * column_count + block.len()) / PRODUCTS_PER_WORK_UNIT;
    let line_count = column_count.div_ceil(line_width);
    let panel_count = line_count
        .div_ceil(MAX_PANEL_LINES)
        .next_multiple_of(workers.choose_thread_count(work))
        .min(line_count);
    let ranges = split_evenly(line_count, panel_count).map(|lines| {
        lines.start * line_width * row_count..block.len().min(lines.end * line_width * row_count)
    });
    let tasks = ranges.clone().zip(alloc::split(&mut result, ranges.map(|range| range.len())));
    workers.for_each_with(&mut Vec::new(), work, tasks, |_, scratch, (range, output)| {
        let multiply = match (range.len() / row_count).next_multiple_of(line_width) {
            8 => multiply_panel::<T, I, 8>,
            16 => multiply_panel::<T, I, 16>,
            _ => multiply_panel::<T, I, 32>,
        };
        multiply(matrix, &block[range], output, scratch)
    })?;
    Ok(result)
}

/// Multiplies at most `WIDTH` columns, through row-major copies in `scratch`.
fn multiply_panel<T: Float, I: SparseIndex, const WIDTH: usize>(
    matrix: CsrView<T, I>,
    input: &[T],
    output: &mut [T],
    scratch: &mut Vec<T>,
) -> Result<()> {
    let row_count = matrix.column_count();
    scratch.clear();
    alloc::extend(scratch, std::iter::repeat_n(T::zeroed(), 2 * row_count * WIDTH))?;
    let (panel, sums) = scratch.as_chunks_mut::<WIDTH>().0.split_at_mut(row_count);
    let column_count = input.len() / row_count;
    for (row_index, row) in panel.iter_mut().enumerate() {
        for (column, value) in row[..column_count].iter_mut().enumerate() {
            *value = input[column * row_count + row_index];
        }
    }
    dispatch!(_ => accumulate_rows(matrix, panel, sums))?;
    for (row_index, row) in sums.iter().enumerate() {
        for (column, &value) in row[..column_count].iter().enumerate() {
            output[column * row_count + row_index] = value;
        }
    }
    Ok(())
}

#[inline(always)]
fn accumulate_rows<T: Float, I: SparseIndex, const WIDTH: usize>(
    matrix: CsrView<T, I>,
    panel: &[[T; WIDTH]],
    sums: &mut [[T; WIDTH]],
) -> Result<()> {
    let mut interrupt = InterruptCounter::<PRODUCTS_PER_TASK>::default();
    let (panel_start, sums_start) = (panel.as_ptr().cast::<T>(), sums.as_ptr().cast::<T>());
    for row in 0..matrix.row_count() {
        let (indices, values) = matrix.row(row);
        let first_prefetched = matrix.entry_range(row..row + 1).start + PREFETCH_ENTRIES;
        let entries = (first_prefetched..).zip(indices.iter().zip(values));
        let mut product = [T::zeroed(); WIDTH];
        for (prefetched, (index, &value)) in entries.clone() {
            prefetch_row(matrix.indices().get(prefetched), panel_start, WIDTH, WIDTH);
            add_scaled(&mut product, value, &panel[convert_index(index)]);
        }
        for (prefetched, (index, &value)) in entries {
            prefetch_row(matrix.indices().get(prefetched), sums_start, WIDTH, WIDTH);
            add_scaled(&mut sums[convert_index(index)], value, &product);
        }
        interrupt.add_work(indices.len() * WIDTH)?;
    }
    Ok(())
}
