//! Fills a linear-probing table in parallel.

use crate::Result;
use crate::base::alloc;
use crate::base::parallel::{Workers, split_evenly};
use crate::base::prefetch::prefetch;

const BATCH_LEN: usize = 256;

/// Inserts entries `0..entry_count` into `table`, each in the first bucket from
/// `get_bucket_index(entry)` on for which `try_insert` returns true. Each thread has a separate
/// partition of the table, so no lock is needed.
pub fn insert_parallel<Bucket: Send>(
    table: &mut [Bucket],
    entry_count: usize,
    get_bucket_index: impl Fn(usize) -> usize + Sync,
    try_insert: impl Fn(&mut Bucket, usize) -> bool + Sync,
    workers: &Workers,
) -> Result<()> {
    let thread_count = workers.choose_thread_count(entry_count);
    let bucket_indices: Vec<Vec<u32>> =
        workers.map(entry_count, split_evenly(entry_count, thread_count), |entries| {
            alloc::collect(entries.map(|entry| get_bucket_index(entry) as u32))
        })?;
    let partition_len = table.len().div_ceil(thread_count);
    let overflow = workers.map(
        entry_count,
        table.chunks_mut(partition_len).enumerate(),
        |(partition, buckets)| {
            let (first_bucket, mut overflow) = (partition * partition_len, Vec::new());
            let (mut local_entries, mut entry) = ([(0, 0); BATCH_LEN], 0);
            for batch in
                bucket_indices.iter().flat_map(|bucket_indices| bucket_indices.chunks(BATCH_LEN))
            {
                let mut local_count = 0;
                for &bucket_index in batch {
                    let local_index = (bucket_index as usize).wrapping_sub(first_bucket);
                    local_entries[local_count] = (local_index, entry);
                    local_count += usize::from(local_index < buckets.len());
                    entry += 1;
                }
                local_entries[..local_count]
                    .iter()
                    .for_each(|&(local_index, _)| prefetch(buckets, local_index));
                for &(local_index, entry) in &local_entries[..local_count] {
                    if !buckets[local_index..].iter_mut().any(|bucket| try_insert(bucket, entry)) {
                        alloc::push(&mut overflow, (first_bucket + local_index, entry))?;
                    }
                }
            }
            Ok(overflow)
        },
    )?;
    for (bucket_index, entry) in overflow.into_iter().flatten() {
        let (before, after) = table.split_at_mut(bucket_index);
        assert!(
            after.iter_mut().chain(before).any(|bucket| try_insert(bucket, entry)),
            "the table is full"
        );
    }
    Ok(())
}
