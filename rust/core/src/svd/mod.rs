//! The sparse products of the randomized SVD. The dense factorizations run in LAPACK.
//!
//! One thread computes each output value, adding in the order of the stored entries and without
//! fused multiply-add. So no result depends on the number of threads or the instruction set.

mod gram;
mod product;
mod signs;

use std::ops::{AddAssign, Mul};

pub use gram::multiply_gram;
pub use product::multiply_dense;
pub use signs::normalize_signs;

use crate::base::prefetch::{CACHE_LINE_BYTES, prefetch_address};
use crate::matrix::{SparseIndex, Value};

/// The number of multiplications that cost as much as one unit of work of `Workers`.
const PRODUCTS_PER_WORK_UNIT: usize = 64;
/// The number of multiplications in one task, or between two checks for an interrupt.
const PRODUCTS_PER_TASK: usize = 1 << 18;

pub trait Float: Value + Mul<Output = Self> + AddAssign + PartialOrd {
    fn abs(self) -> Self;
}

impl Float for f32 {
    #[inline(always)]
    fn abs(self) -> Self {
        self.abs()
    }
}

impl Float for f64 {
    #[inline(always)]
    fn abs(self) -> Self {
        self.abs()
    }
}

/// Adds `factor * row` to `sum`. The fixed width compiles to whole vectors.
#[inline(always)]
fn add_scaled<T: Float, const WIDTH: usize>(sum: &mut [T; WIDTH], factor: T, row: &[T; WIDTH]) {
    for column in 0..WIDTH {
        sum[column] += factor * row[column];
    }
}

/// Converts a validated index, without the check for a negative one that `to_usize` has.
#[inline(always)]
fn convert_index(index: &impl SparseIndex) -> usize {
    Into::<i64>::into(*index) as usize
}

/// Prefetches `width` values of the row `index` of `dense`, if there is an index.
#[inline(always)]
fn prefetch_row<T>(index: Option<&impl SparseIndex>, dense: *const T, stride: usize, width: usize) {
    if let Some(index) = index {
        for offset in (0..width).step_by(CACHE_LINE_BYTES / size_of::<T>()) {
            prefetch_address(dense.wrapping_add(convert_index(index) * stride + offset));
        }
    }
}
