//! Scales counts. Each step rounds exactly as scikit-learn's does.

mod encoded_idf;

pub(crate) use encoded_idf::DictionaryEncodedIdf;

use super::csr::validate_indptr;
use super::{SparseIndex, Value};
use crate::base::alloc;
use crate::base::parallel::{Workers, split_evenly};
use crate::base::prefetch::{PREFETCH_DISTANCE, prefetch};
use crate::simd::dispatch;
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Norm {
    L1,
    L2,
}

/// A factor for each column.
#[derive(Debug, Clone, Copy)]
pub enum Idf<'a> {
    F32(&'a [f32]),
    F64(&'a [f64]),
    Encoded(&'a DictionaryEncodedIdf),
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Weighting<'a> {
    pub idf: Option<Idf<'a>>,
    pub norm: Option<Norm>,
}

impl Weighting<'_> {
    /// Applies the weights to consecutive rows in place. `rows` are ranges of `columns` and of
    /// `values`.
    #[inline(always)]
    pub(crate) fn apply<T: Value>(
        &self,
        columns: &[impl SparseIndex],
        values: &mut [T],
        rows: impl Iterator<Item = std::ops::Range<usize>>,
    ) -> Result<()> {
        match self.idf {
            Some(Idf::F32(idf)) => self.apply_with(idf, columns, values, rows),
            Some(Idf::F64(idf)) => self.apply_with(idf, columns, values, rows),
            Some(Idf::Encoded(idf)) => self.apply_with(idf.factors(), columns, values, rows),
            None if self.norm.is_none() => Ok(()),
            None => self.apply_with(UnitFactors, columns, values, rows),
        }
    }

    /// [`Self::apply`] for values that were made from `counts`.
    #[inline(always)]
    pub(crate) fn apply_to_counts<T: Value>(
        &self,
        (columns, counts): (&[u32], &[i32]),
        values: &mut [T],
        rows: impl Iterator<Item = std::ops::Range<usize>>,
    ) -> Result<()> {
        // The square of a smaller count is exact even in `f32`, and the sum of such squares is
        // exact in `f64`. The order of summation is then irrelevant.
        const EXACT_COUNT_LIMIT: u32 = 1 << 11;
        let is_exact =
            || counts.iter().fold(0, |bits, count| bits | count.unsigned_abs()) < EXACT_COUNT_LIMIT;
        if self.idf.is_some() || self.norm != Some(Norm::L2) || !is_exact() {
            return self.apply(columns, values, rows);
        }
        for row in rows {
            let sum: i64 = counts[row.clone()].iter().map(|&count| i64::from(count * count)).sum();
            normalize_row((sum as f64).sqrt(), &mut values[row])?;
        }
        Ok(())
    }

    #[inline(always)]
    fn apply_with<T: Value>(
        &self,
        factors: impl Factors,
        columns: &[impl SparseIndex],
        values: &mut [T],
        rows: impl Iterator<Item = std::ops::Range<usize>>,
    ) -> Result<()> {
        for row in rows {
            let upcoming = columns.get(row.start + PREFETCH_DISTANCE..row.end + PREFETCH_DISTANCE);
            let (columns, row) = (&columns[row.clone()], &mut values[row]);
            let upcoming = upcoming.unwrap_or(columns);
            let square = |x: f64| T::from_f64(x * x).to_f64();
            match self.norm {
                Some(Norm::L1) => {
                    normalize_row(scale_row(factors, columns, upcoming, row, f64::abs)?, row)
                }
                Some(Norm::L2) => {
                    normalize_row(scale_row(factors, columns, upcoming, row, square)?.sqrt(), row)
                }
                None => scale_row(factors, columns, upcoming, row, |_| 0.0).map(drop),
            }?;
        }
        Ok(())
    }

    /// Applies the weights to the values of a CSR matrix in place.
    pub fn apply_to_matrix<T: Value, I: SparseIndex>(
        &self,
        indptr: &[I],
        indices: &[I],
        values: &mut [T],
        workers: &Workers,
    ) -> Result<()> {
        const ENTRIES_PER_TASK: usize = 1 << 15;
        let entry_count = validate_indptr(indptr, values.len().min(indices.len()))?;
        let row_count = indptr.len() - 1;
        let tasks = split_evenly(row_count, entry_count.div_ceil(ENTRIES_PER_TASK).min(row_count));
        let entries = |rows: &std::ops::Range<usize>| {
            indptr[rows.start].to_usize()..indptr[rows.end].to_usize()
        };
        let partitions = alloc::split(values, tasks.clone().map(|rows| entries(&rows).len()));
        // An entry is far less work than a term.
        workers.for_each(entry_count / 8, tasks.zip(partitions), |(rows, values)| {
            let entries = entries(&rows);
            let rows = rows.map(|i| {
                indptr[i].to_usize() - entries.start..indptr[i + 1].to_usize() - entries.start
            });
            dispatch!(_ => self.apply(&indices[entries.clone()], values, rows))
        })
    }
}

/// The multiplier of each column.
trait Factors: Copy {
    fn get_factor(self, column: usize) -> Option<f64>;
    fn column_count(self) -> usize;
    fn prefetch(self, _column: usize) {}
}

#[derive(Clone, Copy)]
struct UnitFactors;

impl Factors for UnitFactors {
    #[inline(always)]
    fn get_factor(self, _: usize) -> Option<f64> {
        Some(1.0)
    }

    #[inline(always)]
    fn column_count(self) -> usize {
        usize::MAX
    }
}

impl<T: Value> Factors for &[T] {
    #[inline(always)]
    fn get_factor(self, column: usize) -> Option<f64> {
        self.get(column).map(|factor| factor.to_f64())
    }

    #[inline(always)]
    fn column_count(self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn prefetch(self, column: usize) {
        prefetch(self, column);
    }
}

/// Multiplies each value by its column's factor, and sums `norm_term` of the products in order. A
/// pairwise sum would change the last bit. The product of two `f32` is exact in `f64`, so one
/// rounding serves every pair of types. `upcoming` has the columns to prefetch, one per value.
#[inline(always)]
fn scale_row<T: Value, I: SparseIndex>(
    factors: impl Factors,
    columns: &[I],
    upcoming: &[I],
    row: &mut [T],
    norm_term: impl Fn(f64) -> f64,
) -> Result<f64> {
    let mut sum = 0.0;
    for ((value, column), upcoming) in row.iter_mut().zip(columns).zip(upcoming) {
        factors.prefetch(upcoming.to_usize());
        let Some(factor) = factors.get_factor(column.to_usize()) else {
            return Err(Error::ColumnOutOfRange {
                column: (*column).into(),
                column_count: factors.column_count(),
            });
        };
        *value = T::from_f64(value.to_f64() * factor);
        sum += norm_term(value.to_f64());
    }
    Ok(sum)
}

/// Multiplying by the reciprocal would change the last bit.
#[inline(always)]
fn normalize_row<T: Value>(norm: f64, row: &mut [T]) -> Result<()> {
    if !norm.is_finite() && !row.iter().all(|value| value.to_f64().is_finite()) {
        return Err(Error::NonFiniteValue { norm });
    }
    if norm != 0.0 {
        for value in row {
            *value = T::from_f64(value.to_f64() / norm);
        }
    }
    Ok(())
}
