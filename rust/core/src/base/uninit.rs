//! Safe parallel initialization of vectors. Zeroing them first would write every byte twice, and
//! would make one thread take every page fault.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::Pod;

use crate::Result;
use crate::base::alloc;
use crate::base::prefetch::{CACHE_LINE_BYTES, prefetch_address};
use crate::base::span::WINDOW_BYTES;

/// Initializes one partition of a vector from front to back. See [`extend_partitioned`].
pub struct UninitWriter<'a, T> {
    unwritten: &'a mut [MaybeUninit<T>],
    /// The index in the vector of the end of this partition.
    end: usize,
    finished_count: &'a AtomicUsize,
}

impl<T: Pod> UninitWriter<'_, T> {
    /// Returns the index in the vector of the item that is written next.
    #[inline(always)]
    pub fn next_index(&self) -> usize {
        self.end - self.unwritten.len()
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        self.unwritten[0].write(item);
        self.unwritten.split_off_first_mut();
    }

    /// Appends `convert` of each of `items`, and returns the new items.
    #[inline(always)]
    pub fn write<U: Copy>(&mut self, items: &[U], convert: impl Fn(U) -> T) -> &mut [T] {
        // The writer advances last, so a panic in `convert` leaves the items counted as unwritten.
        for (element, &item) in self.unwritten[..items.len()].iter_mut().zip(items) {
            element.write(convert(item));
        }
        let elements = self.unwritten.split_off_mut(..items.len()).expect("the length was checked");
        // SAFETY: the loop above wrote every one of these elements.
        unsafe { elements.assume_init_mut() }
    }

    /// Appends `items[range]`. If the range is short, a fixed-size copy replaces `memcpy`.
    #[inline(always)]
    pub fn write_short(&mut self, items: &[T], range: Range<usize>) {
        let source = items[range.start..].first_chunk::<WINDOW_BYTES>();
        match (source, self.unwritten.first_chunk_mut::<WINDOW_BYTES>()) {
            (Some(source), Some(target)) if range.len() <= WINDOW_BYTES => {
                *target = source.map(MaybeUninit::new);
            }
            _ => copy_exactly(&items[range.clone()], &mut self.unwritten[..range.len()]),
        }
        self.unwritten.split_off_mut(..range.len()).expect("the length was checked");
    }
}

/// Not inlined, or the compiler merges the fixed-size copy into this one.
#[inline(never)]
fn copy_exactly<T: Copy>(source: &[T], target: &mut [MaybeUninit<T>]) {
    target.write_copy_of_slice(source);
}

impl<T> Drop for UninitWriter<'_, T> {
    fn drop(&mut self) {
        self.finished_count.fetch_add(self.unwritten.is_empty().into(), Ordering::Release);
    }
}

/// Extends `vec` by partitions of the given `sizes`.
///
/// # Panics
///
/// If `fill` returns `Ok` without having written every partition in full.
pub fn extend_partitioned<T: Pod>(
    vec: &mut Vec<T>,
    sizes: &[usize],
    fill: impl FnOnce(Vec<UninitWriter<'_, T>>) -> Result<()>,
) -> Result<()> {
    alloc::reserve(vec, sizes.iter().sum())?;
    let (mut end, finished_count) = (vec.len(), &AtomicUsize::new(0));
    let partitions = alloc::split(vec.spare_capacity_mut(), sizes.iter().copied());
    let writers = partitions.map(|unwritten| {
        end += unwritten.len();
        UninitWriter { unwritten, end, finished_count }
    });
    fill(writers.collect())?;
    assert_eq!(finished_count.load(Ordering::Acquire), sizes.len(), "a partition is incomplete");
    // SAFETY: the partitions cover the vector up to `end`, and every writer reached its end.
    unsafe { vec.set_len(end) };
    Ok(())
}

/// One thread's range in every bucket of a counting sort. See [`sort_into_buckets`].
pub struct BucketWriter<'a, T> {
    items: *mut T,
    /// For each bucket, the indices that this writer has yet to initialize.
    unwritten: &'a mut [Range<u32>],
    storage: PhantomData<&'a mut [MaybeUninit<T>]>,
}

// SAFETY: a writer only writes to its own ranges, which overlap with those of no other writer.
unsafe impl<T: Send> Send for BucketWriter<'_, T> {}

impl<T: Pod> BucketWriter<'_, T> {
    #[inline(always)]
    pub fn push(&mut self, bucket: usize, item: T) {
        let index = self.unwritten[bucket].next().expect("the bucket has more items than counted");
        // SAFETY: the index is within the reserved capacity, and belongs to this writer.
        unsafe { self.items.add(index as usize).write(item) };
    }

    /// Prefetches the next items of `bucket`, if there is such a bucket.
    #[inline(always)]
    pub fn prefetch(&self, bucket: usize) {
        if let Some(range) = self.unwritten.get(bucket) {
            let next = self.items.wrapping_add(range.start as usize);
            prefetch_address(next);
            prefetch_address(next.wrapping_byte_add(CACHE_LINE_BYTES));
        }
    }
}

/// A parallel counting sort. Writer `w` pushes `counts[w][b]` items to each bucket `b`. Returns the
/// items, by bucket and then by writer, and the `bucket_count + 1` offsets of the buckets.
///
/// # Panics
///
/// If there are 2³² items or more, or if `fill` pushes other numbers of items and returns `Ok`.
pub fn sort_into_buckets<T: Pod>(
    counts: Vec<Vec<u32>>,
    bucket_count: usize,
    fill: impl FnOnce(Vec<BucketWriter<'_, T>>) -> Result<()>,
) -> Result<(Vec<T>, Vec<u32>)> {
    let to_ranges = |counts: Vec<u32>| alloc::collect(counts[..bucket_count].iter().map(|&n| 0..n));
    let mut ranges: Vec<Vec<_>> = counts.into_iter().map(to_ranges).collect::<Result<_>>()?;
    let (mut offsets, mut total) = (alloc::zeroed(bucket_count + 1)?, 0u32);
    for bucket in 0..bucket_count {
        for ranges in &mut ranges {
            ranges[bucket] = total..total.strict_add(ranges[bucket].end);
            total = ranges[bucket].end;
        }
        offsets[bucket + 1] = total;
    }
    let mut sorted = Vec::<T>::new();
    alloc::reserve(&mut sorted, total as usize)?;
    let (items, storage) = (sorted.as_mut_ptr(), PhantomData);
    fill(ranges.iter_mut().map(|unwritten| BucketWriter { items, unwritten, storage }).collect())?;
    assert!(ranges.iter().flatten().all(Range::is_empty), "a bucket has fewer items than counted");
    // SAFETY: the ranges covered `0..total`, and a range only shrinks by an index that is written.
    unsafe { sorted.set_len(total as usize) };
    Ok((sorted, offsets))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extend_partitioned_matches_concatenation() {
        let source: Vec<u8> = (0..100).collect();
        for len in 0..=2 * WINDOW_BYTES {
            let mut actual = vec![7];
            let fill = |writers: Vec<UninitWriter<u8>>| {
                std::thread::scope(|scope| {
                    for mut writer in writers {
                        let source = &source;
                        scope.spawn(move || {
                            writer.write_short(source, 3..3 + len);
                            writer.push(writer.next_index() as u8);
                            writer.write(&source[..2], |item| item + 1);
                            writer.write_short(source, 100 - len..100);
                        });
                    }
                });
                Ok(())
            };
            extend_partitioned(&mut actual, &[2 * len + 3; 2], fill).unwrap();
            let mut expected = vec![7];
            for _ in 0..2 {
                expected.extend(&source[3..3 + len]);
                expected.extend([expected.len() as u8, 1, 2]);
                expected.extend(&source[100 - len..]);
            }
            assert_eq!(actual, expected);
        }
    }

    #[test]
    #[should_panic = "a partition is incomplete"]
    fn extend_partitioned_rejects_unwritten_items() {
        let _ = extend_partitioned(&mut Vec::<u8>::new(), &[2], |mut writers| {
            writers[0].push(1);
            Ok(())
        });
    }

    fn sort_by_last_digit(counts: Vec<Vec<u32>>, inputs: &[&[u32]]) -> (Vec<u32>, Vec<u32>) {
        let fill = |writers: Vec<BucketWriter<u32>>| {
            for (mut writer, items) in writers.into_iter().zip(inputs) {
                items.iter().for_each(|&item| writer.push(item as usize % 10, item));
            }
            Ok(())
        };
        sort_into_buckets(counts, 3, fill).unwrap()
    }

    #[test]
    fn sort_into_buckets_is_stable() {
        let actual =
            sort_by_last_digit(vec![vec![1, 0, 2], vec![1, 0, 1]], &[&[92, 80, 72], &[62, 50]]);
        assert_eq!(actual, (vec![80, 50, 92, 72, 62], vec![0, 2, 2, 5]));
    }

    #[test]
    #[should_panic = "fewer items than counted"]
    fn sort_into_buckets_rejects_missing_items() {
        sort_by_last_digit(vec![vec![1, 1, 0]], &[&[10]]);
    }

    #[test]
    #[should_panic = "more items than counted"]
    fn sort_into_buckets_rejects_excess_items() {
        sort_by_last_digit(vec![vec![1, 1, 0]], &[&[10, 20]]);
    }
}
