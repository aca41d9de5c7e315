//! Omits terms that cannot reach `min_df`, so that they need not be sorted.
//!
//! Each thread has only its local counts. They are summed by hash, as in a count-min sketch with
//! one row, so a sum is never too low.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;

use crate::Result;
use crate::base::alloc;
use crate::base::parallel::Workers;
use crate::base::prefetch::{PREFETCH_DISTANCE, prefetch};
use crate::base::ragged::Strings;
use crate::base::span::{WINDOW_BYTES, load_prefix};
use crate::tables::get_bucket_index;
use crate::tables::sort_terms::{sort_selected_terms, sort_unique_terms};

/// With more occurrences for each term than this, counting them costs more than it saves.
const MAX_MEAN_OCCURRENCES: usize = 32;
/// Enough that few terms collide.
const COUNTERS_PER_TERM: usize = 8;

/// [`sort_unique_terms`] for lists whose occurrences are `ids`. A term with fewer than `min_count`
/// occurrences in total may be omitted, and then has the rank `ABSENT`.
pub fn sort_frequent_terms(
    lists: &[&Strings],
    ids: &[&[u32]],
    min_count: usize,
    workers: &Workers,
) -> Result<(Strings, Vec<u32>)> {
    let term_count: usize = lists.iter().map(|list| list.len()).sum();
    if min_count < 2
        || ids.iter().map(|ids| ids.len()).sum::<usize>() >= MAX_MEAN_OCCURRENCES * term_count
    {
        return sort_unique_terms(lists, workers);
    }
    sort_selected_terms(lists, Some(&find_frequent_terms(lists, ids, min_count, workers)?), workers)
}

/// Returns the indices, in the concatenated lists, of the terms that may occur `min_count` times.
fn find_frequent_terms(
    lists: &[&Strings],
    ids: &[&[u32]],
    min_count: usize,
    workers: &Workers,
) -> Result<Vec<u32>> {
    let term_count: usize = lists.iter().map(|list| list.len()).sum();
    let (hasher, len) = (RandomState::default(), (COUNTERS_PER_TERM * term_count).min(1 << 31));
    let local_counts: Vec<(Vec<u32>, Vec<u8>)> =
        workers.map(term_count, lists.iter().zip(ids), |(terms, ids)| {
            let mut counts: Vec<u8> = alloc::zeroed(terms.len())?;
            ids.iter().for_each(|&id| counts[id as usize] = counts[id as usize].saturating_add(1));
            // The prefix and the suffix distinguish most terms, and hashing them needs no loop.
            let hash = |Range { start, end }: Range<usize>| {
                let suffix_start = end.saturating_sub(WINDOW_BYTES).max(start);
                hasher.hash_one((
                    load_prefix(&terms.items, start..end),
                    load_prefix(&terms.items, suffix_start..end),
                ))
            };
            let get_bucket = |term| get_bucket_index(hash(term) as u32, len);
            Ok((alloc::collect(terms.ranges().map(get_bucket))?, counts))
        })?;

    let mut sums: Vec<u8> = alloc::zeroed(len)?;
    for (buckets, counts) in &local_counts {
        for (id, (&bucket, &count)) in buckets.iter().zip(counts).enumerate() {
            prefetch(
                &sums,
                buckets.get(id + PREFETCH_DISTANCE).map_or(0, |&upcoming| upcoming as usize),
            );
            sums[bucket as usize] = sums[bucket as usize].saturating_add(count);
        }
    }
    let min_count = min_count.try_into().unwrap_or(u8::MAX);
    let (mut frequent, mut kept_count) = (alloc::zeroed(term_count)?, 0);
    for (term, &bucket) in (0..).zip(local_counts.iter().flat_map(|(buckets, _)| buckets)) {
        frequent[kept_count] = term;
        kept_count += usize::from(sums[bucket as usize] >= min_count);
    }
    frequent.truncate(kept_count);
    Ok(frequent)
}
