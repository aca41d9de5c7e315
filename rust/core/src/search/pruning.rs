//! Finds the entries and the rows that the index of a product can omit.

use std::collections::HashMap;
use std::hash::BuildHasher;

use bytemuck::{Pod, Zeroable};
use foldhash::fast::RandomState;

use crate::base::alloc;
use crate::base::parallel::{InterruptCounter, Workers};
use crate::matrix::view::CsrView;
use crate::matrix::{SparseIndex, Value, count_column_nonzeros};
use crate::simd::iter_set_bits;
use crate::tables::get_bucket_index;
use crate::{Error, Result};

const ROWS_PER_TASK: usize = 1024;

/// Returns at least the square of `value`, even if that underflows.
#[inline(always)]
fn bound_square(value: impl Value) -> f64 {
    value.to_f64() * value.to_f64() + f64::MIN_POSITIVE
}

pub fn compute_norm<T: Value>(values: &[T]) -> f64 {
    values.iter().map(|&value| bound_square(value)).sum::<f64>().sqrt()
}

/// Prefix filtering (Bayardo et al. 2007). With the columns ordered from frequent to rare, each row
/// of both matrices omits its first entries. The shared columns that either of two rows omits are
/// all omitted by one of them, so by the Cauchy-Schwarz inequality they add at most the norm of its
/// omitted entries times the norm of the other row.
pub struct ColumnOrder {
    /// A lower rank is more frequent. Columns of similar frequency share one.
    ranks: Vec<u8>,
}

impl ColumnOrder {
    pub fn new<T: Value, I: SparseIndex>(matrix: CsrView<T, I>, workers: &Workers) -> Result<Self> {
        let counts = count_column_nonzeros(matrix.indices(), matrix.column_count(), workers)?;
        // The bits of a float approximate its logarithm. There are eight ranks per doubling.
        let to_rank = |&count: &i64| {
            let logarithm = ((count.max(1) as f32).to_bits() - 1f32.to_bits()) >> 20;
            254 - logarithm.min(254) as u8
        };
        Ok(Self { ranks: alloc::collect(counts.iter().map(to_rank))? })
    }

    #[inline(always)]
    pub fn get_rank(&self, column: usize) -> u8 {
        self.ranks[column]
    }

    /// Returns the highest rank such that the entries of lower rank have at most `max_norm`.
    /// `squares` is scratch space, all zeros.
    fn find_min_rank<T: Value>(
        &self,
        (columns, values): (&[impl SparseIndex], &[T]),
        max_norm: f64,
        squares: &mut [f64; 256],
    ) -> u8 {
        // A counting sort: the sum of squares of each rank, and a bit for each rank in use.
        let mut used = [0u64; 4];
        for (column, &value) in columns.iter().zip(values) {
            let rank = usize::from(self.ranks[column.to_usize()]);
            squares[rank] += bound_square(value);
            used[rank / 64] |= 1 << (rank % 64);
        }
        let (max_square, mut sum, mut min_rank) = ((max_norm * max_norm).min(f64::MAX), 0.0, 0);
        for rank in iter_set_bits(&used) {
            sum += std::mem::take(&mut squares[rank]);
            min_rank = if sum <= max_square { rank as u8 + 1 } else { min_rank };
        }
        min_rank
    }
}

/// What a threshold allows each row of a matrix to skip.
pub struct RowFilters {
    /// The lowest rank of the columns that each row keeps.
    pub min_ranks: Vec<u8>,
    pub signatures: Vec<Signature>,
}

impl RowFilters {
    /// A row omits entries of up to `max_omitted_norm`, and a match needs `min_shared_norm`.
    pub fn new<T: Value, I: SparseIndex>(
        matrix: CsrView<T, I>,
        order: &ColumnOrder,
        [max_omitted_norm, min_shared_norm]: [f64; 2],
        workers: &Workers,
    ) -> Result<Self> {
        let mut min_ranks = alloc::zeroed(matrix.row_count())?;
        let mut signatures = alloc::zeroed(matrix.row_count())?;
        let chunks = min_ranks.chunks_mut(ROWS_PER_TASK).zip(signatures.chunks_mut(ROWS_PER_TASK));
        let tasks = (0..).step_by(ROWS_PER_TASK).zip(chunks);
        workers.for_each(matrix.entry_count(), tasks, |(first_row, (min_ranks, signatures))| {
            let mut squares = [0.0; 256];
            for ((row, min_rank), signature) in (first_row..).zip(min_ranks).zip(signatures) {
                *min_rank = order.find_min_rank(matrix.row(row), max_omitted_norm, &mut squares);
                *signature = Signature::new(matrix.row(row), min_shared_norm);
            }
            Ok(())
        })?;
        Ok(Self { min_ranks, signatures })
    }
}

/// Rules out most pairs of short rows without reading them. The high bits are a Bloom filter of a
/// row's columns. The low bits hold how many of those columns a matching row may lack.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Signature(u64);

impl Signature {
    const COUNT_BITS: u32 = 6;
    const COUNT_MASK: u64 = (1 << Self::COUNT_BITS) - 1;
    /// A longer row would set nearly all bits.
    pub const MAX_ROW_LEN: usize = 48;

    /// In a match, the row's entries in the shared columns have at least the norm `min_norm`.
    fn new<T: Value>((columns, values): (&[impl SparseIndex], &[T]), min_norm: f64) -> Self {
        let mut buffer = [0; Self::MAX_ROW_LEN];
        let Some(squares) = buffer.get_mut(..values.len()) else { return Self(u64::MAX) };
        // The bits of positive floats are in the same order as the floats.
        squares.iter_mut().zip(values).for_each(|(bits, &x)| *bits = bound_square(x).to_bits());
        squares.sort_unstable();
        let (mut sum, mut signature) = (0.0, 0);
        for &square in squares.iter().rev() {
            signature += u64::from(sum >= min_norm * min_norm);
            sum += f64::from_bits(square);
        }
        for column in columns {
            let hash = (column.to_usize() as u32).wrapping_mul(0x9E37_79B1);
            let bit = get_bucket_index(hash, (u64::BITS - Self::COUNT_BITS) as usize);
            signature |= 1 << (Self::COUNT_BITS + bit);
        }
        Self(signature)
    }

    #[inline(always)]
    pub fn may_match(self, other: Self) -> bool {
        let has_enough = |Self(a), Self(b)| {
            u64::from((a & !b & !Self::COUNT_MASK).count_ones()) <= a & Self::COUNT_MASK
        };
        has_enough(self, other) & has_enough(other, self)
    }
}

/// Returns whether each row follows at least `max_copies` identical rows. Ties go to the lower row,
/// so such a row is never a hit, and scoring it for each of its copies would take quadratic time.
pub fn find_surplus_copies<T: Value, I: SparseIndex>(
    matrix: CsrView<T, I>,
    max_copies: usize,
    workers: &Workers,
) -> Result<Vec<bool>> {
    let mut is_surplus = alloc::zeroed(matrix.row_count())?;
    if max_copies >= matrix.row_count() {
        return Ok(is_surplus);
    }
    // A small table of counts rules out nearly all rows, without a cache miss for each.
    let bucket_count = matrix.row_count().next_power_of_two();
    let buckets = hash_rows(matrix, bucket_count, workers)?;
    let mut bucket_sizes: Vec<u32> = alloc::zeroed(bucket_count)?;
    buckets.iter().for_each(|&bucket| bucket_sizes[bucket as usize] += 1);
    let mut copy_counts = HashMap::with_hasher(RandomState::default());
    let mut interrupt_counter = InterruptCounter::<4096>::default();
    for (row, &bucket) in buckets.iter().enumerate() {
        if bucket_sizes[bucket as usize] as usize > max_copies {
            interrupt_counter.add_work(1)?;
            copy_counts.try_reserve(1).map_err(|_| Error::OutOfMemory)?;
            let count = copy_counts.entry(get_row_bytes(matrix, row)).or_insert(0);
            *count += 1;
            is_surplus[row] = *count > max_copies;
        }
    }
    Ok(is_surplus)
}

/// Returns for each row the first row with the same hash, which is usually its first copy.
pub fn find_first_rows_by_hash<T: Value, I: SparseIndex>(
    matrix: CsrView<T, I>,
    workers: &Workers,
) -> Result<Vec<u32>> {
    let bucket_count = matrix.row_count().next_power_of_two() * 4;
    let mut buckets = hash_rows(matrix, bucket_count, workers)?;
    let mut first_rows: Vec<u32> = alloc::zeroed(bucket_count)?;
    for (row, &bucket) in buckets.iter().enumerate().rev() {
        first_rows[bucket as usize] = row as u32;
    }
    buckets.iter_mut().for_each(|bucket| *bucket = first_rows[*bucket as usize]);
    Ok(buckets)
}

/// Returns the bucket of each row. `bucket_count` must be a power of two.
fn hash_rows<T: Value, I: SparseIndex>(
    matrix: CsrView<T, I>,
    bucket_count: usize,
    workers: &Workers,
) -> Result<Vec<u32>> {
    let hasher = RandomState::default();
    let mut buckets = alloc::zeroed(matrix.row_count())?;
    let tasks = (0..).step_by(ROWS_PER_TASK).zip(buckets.chunks_mut(ROWS_PER_TASK));
    workers.for_each(matrix.entry_count() / 4, tasks, |(first_row, buckets)| {
        for (row, bucket) in (first_row..).zip(buckets) {
            let hash = hasher.hash_one(get_row_bytes(matrix, row));
            *bucket = (hash as usize & (bucket_count - 1)) as u32;
        }
        Ok(())
    })?;
    Ok(buckets)
}

pub fn get_row_bytes<'a, T: Value, I: SparseIndex>(
    matrix: CsrView<'a, T, I>,
    row: usize,
) -> [&'a [u8]; 2] {
    let (columns, values) = matrix.row(row);
    [bytemuck::cast_slice(columns), bytemuck::cast_slice(values)]
}
