//! Sorts and counts the keys of each document.

use std::ops::Range;

use crate::base::buffer::Buffer;
use crate::base::ragged;
use crate::base::ragged::Ragged;
use crate::simd::{SORT_PADDING, dispatch};
use crate::tables::ABSENT;
use crate::{Error, Result, simd};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum KeyKind {
    /// A key is a column, or [`ABSENT`].
    Columns,
    /// A key is from a [`crate::columns::FeatureHasher`].
    Signed,
}

/// The columns of each row in ascending order, and a count for each.
#[derive(Default)]
pub(crate) struct RowCounts {
    pub columns: Ragged<u32>,
    pub counts: Buffer<i32>,
}

impl RowCounts {
    pub fn clear(&mut self) {
        self.columns.clear();
        self.counts.clear();
    }

    /// Appends the counts of each row of `keys`.
    pub fn append_counts(
        &mut self,
        keys: &mut Ragged<u32>,
        kind: KeyKind,
        sorted: &mut Buffer<u32>,
    ) -> Result<()> {
        let max_row_len = keys.ranges().map(|row| row.len()).max().unwrap_or(0);
        if max_row_len > i32::MAX as usize {
            return Err(Error::TooManyTermsInDocument {
                count: max_row_len,
                limit: i32::MAX as usize,
            });
        }
        let base = self.counts.len();
        let capacity = keys.items.len() + SORT_PADDING;
        let sorted = sorted.storage_mut(simd::get_sort_capacity(max_row_len) + SORT_PADDING)?;
        let alignment_offset = sorted.as_ptr().align_offset(64).min(SORT_PADDING);
        let sorted = &mut sorted[alignment_offset..];
        let columns = self.columns.items.spare_mut(capacity)?;
        let counts = self.counts.spare_mut(capacity)?;
        let ends = self.columns.ends.grow(keys.len())?;
        let items = &*keys.items.padded_mut(SORT_PADDING)?;
        let (mut entry_count, mut key_count) = (0, 0u32);
        let may_collide = dispatch!(simd => {
            let counts = bytemuck::cast_slice_mut(counts);
            for (row, end) in ragged::ranges(&keys.ends).zip(ends.iter_mut()) {
                let keys = &items[row.start..];
                simd::sort(simd, keys, row.len(), sorted);
                let len = match kind {
                    KeyKind::Columns => simd::count_not_equal(simd, keys, row.len(), ABSENT),
                    KeyKind::Signed => row.len(),
                };
                let out = (&mut columns[entry_count..], &mut counts[entry_count..]);
                entry_count += simd::find_runs(simd, (sorted, len), key_count, out);
                key_count = key_count.wrapping_add(len as u32);
                *end = entry_count;
            }
            // These process all rows at once, because a short row would stall on the stores that
            // wrote it.
            simd::convert_ends_to_lengths(simd, entry_count, counts);
            kind == KeyKind::Signed && simd::apply_signs(simd, entry_count, columns, counts)
        });
        if may_collide {
            entry_count = dispatch!(_ => merge_duplicates(columns, counts, ends));
        }
        ends.iter_mut().for_each(|end| *end += base);
        self.columns.items.advance(entry_count);
        self.counts.advance(entry_count);
        Ok(())
    }

    /// The columns and counts of some rows.
    pub fn entries(&self, rows: Range<usize>) -> (&[u32], &[i32]) {
        let entries = self.columns.start(rows.start)..self.columns.start(rows.end);
        (&self.columns.items[entries.clone()], &self.counts[entries])
    }

    /// Appends one row: the sum of the rows of a document's fragments.
    pub fn append_sum<'a>(
        &mut self,
        fragments: impl Iterator<Item = (&'a [u32], &'a [i32])>,
        entries: &mut Buffer<u64>,
    ) -> Result<()> {
        entries.clear();
        for (columns, counts) in fragments {
            let pairs = columns.iter().zip(counts);
            entries.extend(
                pairs.map(|(&column, &count)| u64::from(column) << 32 | u64::from(count as u32)),
            )?;
        }
        // The stable sort would merge the sorted runs, but it cannot allocate fallibly.
        entries.sort_unstable();
        for duplicates in entries.chunk_by(|a, b| a >> 32 == b >> 32) {
            let count: i64 = duplicates.iter().map(|&entry| i64::from(entry as i32)).sum();
            self.columns.items.push((duplicates[0] >> 32) as u32)?;
            self.counts.push(
                count
                    .try_into()
                    .map_err(|_| Error::TermCountOverflow { count, limit: i32::MAX })?,
            )?;
        }
        self.columns.end_row()
    }
}

/// Sums the counts of adjacent equal columns within each row, and returns the remaining number of
/// entries. A column whose counts cancel keeps its entry.
#[inline(always)]
fn merge_duplicates(columns: &mut [u32], counts: &mut [i32], ends: &mut [usize]) -> usize {
    let (mut start, mut kept_count) = (0, 0);
    for end in ends {
        let (row, row_start) = (start..*end, kept_count);
        let pairs = columns[row.clone()].windows(2);
        if pairs.fold(false, |has_duplicate, pair| has_duplicate | (pair[0] == pair[1])) {
            for i in row {
                if kept_count > row_start && columns[i] == columns[kept_count - 1] {
                    counts[kept_count - 1] += counts[i];
                } else {
                    (columns[kept_count], counts[kept_count], kept_count) =
                        (columns[i], counts[i], kept_count + 1);
                }
            }
        } else {
            columns.copy_within(row.clone(), kept_count);
            counts.copy_within(row.clone(), kept_count);
            kept_count += row.len();
        }
        (start, *end) = (*end, kept_count);
    }
    kept_count
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::simd::tests::{any_keys, for_each_level, make_proptest_config};

    proptest! {
        #![proptest_config(make_proptest_config())]

        #[test]
        fn append_counts_matches_btree_map(rows in vec(any_keys(), 0..6), is_signed: bool) {
            let entry = |key: u32| match is_signed {
                true => Some((key >> 1, 1 - 2 * (key & 1) as i32)),
                false => (key != ABSENT).then_some((key, 1)),
            };
            let mut keys = Ragged::default();
            rows.iter().for_each(|row| keys.push(row).unwrap());
            for_each_level(|| {
                let mut actual = RowCounts::default();
                let kind = if is_signed { KeyKind::Signed } else { KeyKind::Columns };
                for _ in 0..2 {
                    actual.append_counts(&mut keys.clone(), kind, &mut Buffer::default()).unwrap();
                }
                for (index, row) in rows.iter().chain(&rows).enumerate() {
                    let mut expected = BTreeMap::new();
                    for (column, count) in row.iter().filter_map(|&key| entry(key)) {
                        *expected.entry(column).or_insert(0) += count;
                    }
                    let (columns, counts): (Vec<_>, Vec<_>) = expected.into_iter().unzip();
                    assert_eq!(actual.entries(index..index + 1), (&*columns, &*counts));
                }
            });
        }
    }
}
