//! Weights rows of counts and multiplies them by a linear model's coefficients, in one step.
//!
//! The norm of a row divides its scores, not each of its values. Sums run in column order, in
//! `f64`.

use super::Value;
use super::row_counts::RowCounts;
use super::weights::Norm;
use crate::base::buffer::Buffer;
use crate::base::parallel::InterruptCounter;
use crate::base::prefetch::{CACHE_LINE_BYTES, PREFETCH_DISTANCE, prefetch};
use crate::simd::dispatch;
use crate::{Error, Result};

/// The counts below this have a precomputed logarithm.
const LOGARITHM_COUNT: usize = 64;

/// The function of a count. `length` is the sum of the counts of its row.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum TermFrequency {
    Count,
    /// `1 + ln(count)`.
    Log,
    /// `count / (count_factor * count + length_factor * length + constant)`, as in BM25.
    Saturating {
        count_factor: f64,
        length_factor: f64,
        constant: f64,
    },
}

/// For each column, its idf and then its coefficient for each score, so that an entry of a row
/// causes one cache miss.
pub enum ColumnTable {
    F32(Vec<f32>),
    F64(Vec<f64>),
}

/// In order: with `binary` every count is one; then `tf`, the idf, `norm` and `scale` apply.
#[derive(Debug, Clone, Copy)]
pub struct RowWeighting {
    pub binary: bool,
    pub tf: TermFrequency,
    pub norm: Option<Norm>,
    pub scale: f64,
}

pub struct RowScorer {
    table: ColumnTable,
    score_count: usize,
    weighting: RowWeighting,
    log_frequencies: [f64; LOGARITHM_COUNT],
}

fn compute_log_frequency(count: f64) -> f64 {
    1.0 + pxfm::f_log(count)
}

impl RowScorer {
    /// `table` has `1 + score_count` values for every column that a row can have.
    pub fn new(table: ColumnTable, score_count: usize, weighting: RowWeighting) -> Self {
        let log_frequencies = std::array::from_fn(|count| compute_log_frequency(count as f64));
        Self { table, score_count, weighting, log_frequencies }
    }

    pub fn score_count(&self) -> usize {
        self.score_count
    }

    /// Adds the scores of each of `rows` to `out`. `frequencies` is scratch space.
    pub(crate) fn add_scores(
        &self,
        rows: &RowCounts,
        frequencies: &mut Buffer<f64>,
        out: &mut [f64],
    ) -> Result<()> {
        let frequencies = frequencies.storage_mut(rows.counts.len())?;
        dispatch!(_ => self.write_frequencies(rows, frequencies));
        match &self.table {
            ColumnTable::F32(table) => {
                dispatch!(_ => self.add_products(table, rows, frequencies, out))
            }
            ColumnTable::F64(table) => {
                dispatch!(_ => self.add_products(table, rows, frequencies, out))
            }
        }
    }

    #[inline(always)]
    fn write_frequencies(&self, rows: &RowCounts, out: &mut [f64]) {
        let RowWeighting { binary, tf, .. } = self.weighting;
        let entries = out.iter_mut().zip(&*rows.counts);
        match tf {
            _ if binary => entries.for_each(|(out, _)| *out = 1.0),
            TermFrequency::Log => entries.for_each(|(out, &count)| {
                *out = match self.log_frequencies.get(count as usize) {
                    Some(&frequency) => frequency,
                    None => compute_log_frequency(count.into()),
                }
            }),
            _ => entries.for_each(|(out, &count)| *out = count.into()),
        }
        if let TermFrequency::Saturating { count_factor, length_factor, constant } = tf {
            for row in rows.columns.ranges() {
                let counts = rows.counts[row.clone()].iter().map(|&count| i64::from(count));
                let length = if binary { row.len() as i64 } else { counts.sum() };
                let offset = length_factor * length as f64 + constant;
                out[row].iter_mut().for_each(|count| *count /= count_factor * *count + offset);
            }
        }
    }

    #[inline(always)]
    fn add_products<T: Value>(
        &self,
        table: &[T],
        rows: &RowCounts,
        frequencies: &[f64],
        out: &mut [f64],
    ) -> Result<()> {
        let (columns, stride) = (&*rows.columns.items, 1 + self.score_count);
        let mut interrupt_counter = InterruptCounter::<{ 1 << 24 }>::default();
        for &column in columns.iter().take(PREFETCH_DISTANCE) {
            prefetch(table, column as usize * stride);
        }
        for (range, scores) in rows.columns.ranges().zip(out.chunks_exact_mut(self.score_count)) {
            let ahead = range.start + PREFETCH_DISTANCE..range.end + PREFETCH_DISTANCE;
            let row = Row {
                columns: &columns[range.clone()],
                upcoming: columns.get(ahead).unwrap_or(&columns[range.clone()]),
                frequencies: &frequencies[range],
                table,
                stride,
            };
            let mut first = 0;
            while first < scores.len() {
                let block = &mut scores[first..];
                first += match block.len() {
                    32.. => row.add_block::<32>(first, self.weighting, block),
                    8.. => row.add_block::<8>(first, self.weighting, block),
                    4.. => row.add_block::<4>(first, self.weighting, block),
                    2.. => row.add_block::<2>(first, self.weighting, block),
                    _ => row.add_block::<1>(first, self.weighting, block),
                }?;
                interrupt_counter.add_work(row.columns.len())?;
            }
        }
        Ok(())
    }
}

struct Row<'a, T> {
    columns: &'a [u32],
    /// The column to prefetch at each entry.
    upcoming: &'a [u32],
    frequencies: &'a [f64],
    table: &'a [T],
    stride: usize,
}

impl<T: Value> Row<'_, T> {
    /// Adds the `N` scores from index `first` on, whose sums stay in registers, and returns `N`.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "a `Zip` is not always inlined here")]
    fn add_block<const N: usize>(
        &self,
        first: usize,
        RowWeighting { norm, scale, .. }: RowWeighting,
        out: &mut [f64],
    ) -> Result<usize> {
        let (mut sums, mut absolute_sum, mut square_sum) = ([0.0; N], 0.0, 0.0);
        let Self { columns, table, stride, .. } = *self;
        let (frequencies, upcoming) =
            (&self.frequencies[..columns.len()], &self.upcoming[..columns.len()]);
        let line_len = CACHE_LINE_BYTES / size_of::<T>();
        for i in 0..columns.len() {
            for line in 0..N / line_len + 1 {
                prefetch(table, upcoming[i] as usize * stride + first + line * line_len);
            }
            let start = columns[i] as usize * stride;
            let coefficients = &table[start + 1 + first..start + 1 + first + N];
            let value = frequencies[i] * table[start].to_f64();
            absolute_sum += value.abs();
            square_sum += value * value;
            for j in 0..N {
                sums[j] += value * coefficients[j].to_f64();
            }
        }
        if !absolute_sum.is_finite() {
            return Err(Error::NonFiniteValue { norm: absolute_sum });
        }
        let divisor = match norm {
            Some(Norm::L1) if absolute_sum != 0.0 => absolute_sum,
            Some(Norm::L2) if square_sum != 0.0 => square_sum.sqrt(),
            _ => 1.0,
        };
        let factor = scale / divisor;
        (0..N).for_each(|j| out[j] += sums[j] * factor);
        Ok(N)
    }
}
