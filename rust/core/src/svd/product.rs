//! The product of a sparse and a dense matrix.

use std::ops::Range;

use super::{
    Float, PRODUCTS_PER_TASK, PRODUCTS_PER_WORK_UNIT, add_scaled, convert_index, prefetch_row,
};
use crate::base::alloc;
use crate::base::parallel::{Workers, split_evenly};
use crate::base::prefetch::prefetch_sequential;
use crate::base::uninit::{UninitWriter, extend_partitioned};
use crate::matrix::SparseIndex;
use crate::matrix::view::CsrView;
use crate::simd::dispatch;
use crate::{Error, Result};

/// The most columns whose sums stay in registers: eight AVX2 vectors of `f64`.
const PANEL_WIDTH: usize = 32;
/// How many entries ahead their dense rows are prefetched.
const PREFETCH_ENTRIES: usize = 16;

/// Returns `matrix · dense`. `dense` and the result are row-major, with `column_count` columns.
pub fn multiply_dense<T: Float, I: SparseIndex>(
    matrix: CsrView<T, I>,
    dense: &[T],
    column_count: usize,
    workers: &Workers,
) -> Result<Vec<T>> {
    let len = matrix.row_count().checked_mul(column_count).ok_or(Error::OutOfMemory)?;
    let product_count = matrix.entry_count() * column_count + len;
    let task_count = product_count.div_ceil(PRODUCTS_PER_TASK).min(matrix.row_count());
    let row_ranges = split_evenly(matrix.row_count(), task_count);
    let lengths = alloc::collect(row_ranges.clone().map(|rows| rows.len() * column_count))?;
    let mut result = Vec::new();
    extend_partitioned(&mut result, &lengths, |writers| {
        let tasks = row_ranges.zip(writers);
        workers.for_each(product_count / PRODUCTS_PER_WORK_UNIT, tasks, |(rows, mut writer)| {
            dispatch!(_ => multiply_rows(matrix, rows, dense, column_count, &mut writer));
            Ok(())
        })
    })?;
    Ok(result)
}

#[inline(always)]
fn multiply_rows<T: Float, I: SparseIndex>(
    matrix: CsrView<T, I>,
    rows: Range<usize>,
    dense: &[T],
    column_count: usize,
    writer: &mut UninitWriter<T>,
) {
    let (mut padded_end, end_len) = ([T::zeroed(); _], dense.len().min(PANEL_WIDTH));
    padded_end[PANEL_WIDTH - end_len..PANEL_WIDTH].copy_from_slice(&dense[dense.len() - end_len..]);
    for row in rows {
        let (indices, values) = matrix.row(row);
        prefetch_sequential(indices);
        prefetch_sequential(values);
        for start in (0..column_count).step_by(PANEL_WIDTH) {
            let panel = Panel {
                // A matrix without columns has an empty `dense`.
                values: dense.get(start..).unwrap_or_default(),
                padded_end: &padded_end,
                stride: column_count,
                width: PANEL_WIDTH.min(column_count - start),
            };
            match panel.width {
                ..=4 => panel.multiply_row::<I, 4>(matrix, row, writer),
                5..=16 => panel.multiply_row::<I, 16>(matrix, row, writer),
                _ => panel.multiply_row::<I, PANEL_WIDTH>(matrix, row, writer),
            }
        }
    }
}

/// `width` adjacent columns of a row-major matrix.
struct Panel<'a, T> {
    values: &'a [T],
    /// The last `PANEL_WIDTH` values of the matrix, followed by as many zeros.
    padded_end: &'a [T; 2 * PANEL_WIDTH],
    stride: usize,
    width: usize,
}

impl<T: Float> Panel<'_, T> {
    /// Sums `LANES >= width` values of each row and discards the excess, so that there is no scalar
    /// remainder.
    #[inline(always)]
    fn multiply_row<I: SparseIndex, const LANES: usize>(
        &self,
        matrix: CsrView<T, I>,
        row: usize,
        writer: &mut UninitWriter<T>,
    ) {
        let (indices, values) = matrix.row(row);
        let first_prefetched = matrix.entry_range(row..row + 1).start + PREFETCH_ENTRIES;
        let mut sum = [T::zeroed(); LANES];
        for (prefetched, (index, &value)) in (first_prefetched..).zip(indices.iter().zip(values)) {
            // Rows are not aligned, so they span one more cache line than their length needs.
            prefetch_row(
                matrix.indices().get(prefetched),
                self.values.as_ptr(),
                self.stride,
                LANES + 1,
            );
            let offset = convert_index(index) * self.stride;
            let rest = match self.values.len() - offset {
                len if len >= LANES => &self.values[offset..],
                len => &self.padded_end[PANEL_WIDTH - len..],
            };
            add_scaled(&mut sum, value, rest.first_chunk().expect("rest has LANES values"));
        }
        // Slicing `sum` itself would keep it in memory during the loop.
        let stored = std::hint::black_box(sum);
        prefetch_sequential(writer.write(&stored[..self.width], |value| value));
    }
}
