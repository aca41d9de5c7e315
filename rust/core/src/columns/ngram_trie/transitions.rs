//! A hash table from the node of an n-gram and a word to the node of the extended n-gram.
//!
//! Searches are limited by cache misses, so a slot stores only half of its key. The *tag* is the
//! word and the low bits of the source node. The bucket is the tag's hash plus the high bits of the
//! source, so a tag and its bucket determine the whole key.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::hint::select_unpredictable;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Simd, SimdBase, SimdMask, u32x8};
use foldhash::fast::RandomState;

use crate::base::alloc;
use crate::base::parallel::Workers;
use crate::base::prefetch::{PREFETCH_DISTANCE, prefetch};
use crate::simd::dispatch;
use crate::tables::ABSENT;
use crate::tables::parallel_insert::insert_parallel;
use crate::{Error, Result};

const BUCKET_CAPACITY: usize = 8;
/// The mean number of transitions per bucket. One in forty then overflows.
const MEAN_BUCKET_LEN: usize = 5;
const BATCH_LEN: usize = 4096;
/// Zeroing the buffers of a full batch would take longer than searching a sentence.
const SHORT_BATCH_LEN: usize = 64;

/// One cache line, which is searched without a branch. Slots are filled in order.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Bucket {
    tags: [u32; BUCKET_CAPACITY],
    /// Inverted, so that a vacant slot has the target [`ABSENT`].
    targets: [u32; BUCKET_CAPACITY],
}

impl Bucket {
    /// Returns the target of `tag`, and whether that is final. If not, it may have overflowed.
    #[inline(always)]
    fn search<S: Simd>(&self, simd: S, tag: u32) -> (u32, bool) {
        let matches = u32x8::load_array_ref(simd, &self.tags).simd_eq(tag).to_bitmask();
        let target = self.targets[matches.trailing_zeros() as usize % BUCKET_CAPACITY];
        let is_found = matches != 0;
        (
            !select_unpredictable(is_found, target, 0),
            is_found | (self.targets[BUCKET_CAPACITY - 1] == 0),
        )
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Transition {
    pub source: u32,
    pub word: u32,
    pub target: u32,
}

#[derive(Clone, Copy)]
struct Layout {
    /// The bits of the source that are in the tag.
    low_bits: u32,
    /// It is greater than the high bits of any source, and at most 2³¹.
    bucket_count: u32,
    seed: u32,
}

impl Layout {
    /// Returns the tag and the bucket index.
    #[inline(always)]
    fn locate(self, source: u32, word: u32) -> (u32, u32) {
        let tag = word << self.low_bits | source & ((1 << self.low_bits) - 1);
        let hash = tag.wrapping_mul(self.seed);
        let hash = (hash ^ hash >> 16).wrapping_mul(0x9E37_79B1);
        let offset = ((u64::from(hash) * u64::from(self.bucket_count)) >> 32) as u32;
        let index = offset.wrapping_add(source >> self.low_bits);
        (tag, index.min(index.wrapping_sub(self.bucket_count)))
    }
}

pub struct TransitionTable {
    layout: Layout,
    /// An extra one at the end stays empty.
    buckets: Vec<Bucket>,
    /// The transitions whose bucket was full.
    overflow: HashMap<(u32, u32), u32, RandomState>,
}

impl TransitionTable {
    /// No two `transitions` may have the same source and word. Every source and word, here and in
    /// a search, must be [`ABSENT`] or less than `node_count`, which is at most 2³¹.
    pub fn new(transitions: &[Transition], node_count: u32, workers: &Workers) -> Result<Self> {
        let low_bits = (node_count.saturating_sub(1) | 1).leading_zeros();
        let min_bucket_count = (node_count.saturating_sub(1) >> low_bits) as usize;
        let bucket_count = (transitions.len() / MEAN_BUCKET_LEN).max(min_bucket_count) + 1;
        let mut overflow = HashMap::with_hasher(RandomState::default());
        let seed = overflow.hasher().hash_one(0) as u32 | 1;
        let layout = Layout { low_bits, bucket_count: bucket_count as u32, seed };

        let mut buckets: Vec<Bucket> = alloc::zeroed(bucket_count + 1)?;
        let has_overflowed = alloc::collect(transitions.iter().map(|_| AtomicBool::new(false)))?;
        let locate = |i: usize| layout.locate(transitions[i].source, transitions[i].word);
        let insert = |Bucket { tags, targets }: &mut Bucket, i: usize| {
            match targets.iter().filter(|&&target| target != 0).count() {
                BUCKET_CAPACITY.. => has_overflowed[i].store(true, Relaxed),
                slot => (tags[slot], targets[slot]) = (locate(i).0, !transitions[i].target),
            }
            true
        };
        insert_parallel(
            &mut buckets,
            transitions.len(),
            |i| locate(i).1 as usize,
            insert,
            workers,
        )?;
        for (transition, _) in
            transitions.iter().zip(&has_overflowed).filter(|(_, flag)| flag.load(Relaxed))
        {
            overflow.try_reserve(1).map_err(|_| Error::OutOfMemory)?;
            overflow.insert((transition.source, transition.word), transition.target);
        }
        Ok(Self { layout, buckets, overflow })
    }

    /// Replaces each of `nodes` with the target of its transition on its word, or with [`ABSENT`].
    pub fn apply(&self, nodes: &mut [u32], words: &[u32]) {
        match words.len() {
            ..=SHORT_BATCH_LEN => self.apply_in_batches::<SHORT_BATCH_LEN>(nodes, words),
            _ => self.apply_in_batches::<BATCH_LEN>(nodes, words),
        }
    }

    #[inline(never)]
    fn apply_in_batches<const LEN: usize>(&self, nodes: &mut [u32], words: &[u32]) {
        let (layout, buckets) = (self.layout, &self.buckets[..]);
        let (mut tags, mut indices, mut unresolved) = ([0; LEN], [0; LEN], [0u16; LEN]);
        for (nodes, words) in nodes.chunks_mut(LEN).zip(words.chunks(LEN)) {
            let len = nodes.len().min(words.len());
            let unresolved_count = dispatch!(simd => {
                let (nodes, tags, indices) = (&mut nodes[..len], &mut tags[..len], &mut indices[..len]);
                for (i, &word) in words[..len].iter().enumerate() {
                    // A search that cannot succeed uses the empty bucket, which stays in the cache.
                    let (tag, index) = layout.locate(nodes[i], word);
                    let is_absent = (nodes[i] == ABSENT) | (word == ABSENT);
                    (tags[i], indices[i]) = (tag, if is_absent { layout.bucket_count } else { index });
                }
                for &index in indices.iter().take(PREFETCH_DISTANCE) {
                    prefetch(buckets, index as usize);
                }
                // A search of the overflow needs an unpredictable branch, so those are deferred.
                let mut count = 0;
                for (i, node) in nodes.iter_mut().enumerate() {
                    if let Some(&upcoming) = indices.get(i + PREFETCH_DISTANCE) {
                        prefetch(buckets, upcoming as usize);
                    }
                    let (target, is_resolved) = buckets[indices[i] as usize].search(simd, tags[i]);
                    *node = select_unpredictable(is_resolved, target, *node);
                    unresolved[count % LEN] = i as u16;
                    count += usize::from(!is_resolved);
                }
                count
            });
            for i in unresolved[..unresolved_count].iter().map(|&i| usize::from(i)) {
                nodes[i] = self.overflow.get(&(nodes[i], words[i])).copied().unwrap_or(ABSENT);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::collection::{btree_map, vec};
    use proptest::prelude::*;

    use super::*;
    use crate::simd::tests::{for_each_level, make_proptest_config};

    /// Few distinct low and high bits, so that many keys have the same tag.
    fn any_key() -> impl Strategy<Value = (u32, u32)> {
        let any_node = || (0..8u32, 0..4u32).prop_map(|(high, low)| high << 17 | low);
        (any_node(), any_node())
    }

    proptest! {
        #![proptest_config(make_proptest_config())]

        #[test]
        fn apply_matches_btree_map(
            targets in btree_map(any_key(), 0..1000u32, 0..900),
            mut keys in vec(any_key(), 0..200),
        ) {
            let targets: BTreeMap<_, _> = targets;
            let to_transition = |(&(source, word), &target)| Transition { source, word, target };
            let transitions: Vec<_> = targets.iter().map(to_transition).collect();
            let table = TransitionTable::new(&transitions, 1 << 20, &Workers::new(None)).unwrap();
            keys.extend([(ABSENT, 0), (0, ABSENT)]);
            let get_target = |key| targets.get(key).copied().unwrap_or(ABSENT);
            let expected: Vec<_> = keys.iter().map(get_target).collect();
            for_each_level(|| {
                let (mut nodes, words): (Vec<_>, Vec<_>) = keys.iter().copied().unzip();
                table.apply(&mut nodes, &words);
                assert_eq!(nodes, expected);
            });
        }
    }
}
