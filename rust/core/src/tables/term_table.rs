//! An open-addressing hash table from terms to `u32` values.
//!
//! A general hash map stores its keys behind a pointer, and looks them up one at a time. Here a
//! term of up to 12 bytes is stored in its slot, so sixteen probes are sixteen loads and one
//! comparison, and terms come in batches, so that their cache misses overlap. Longer terms are
//! compared in full.

use std::hash::{BuildHasher, Hasher};
use std::num::Wrapping;
use std::ops::{Add, BitXor, Mul, Range, Shr};

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Simd, SimdBase, SimdMask, u32x16};
use foldhash::fast::RandomState;

use super::{ABSENT, LookupInterruptCounter};
use crate::Result;
use crate::base::alloc;
use crate::base::prefetch::prefetch;
use crate::base::span::{Span, load_window};
use crate::simd::gather::{GROUP_LEN, LengthMasker, gather, gather_spans};
use crate::simd::{dispatch, gather, iter_set_bits};

const MAX_INLINE_BYTES: usize = 12;
/// The maximum number of terms in one call to [`TermTable::probe`].
pub const BATCH_LEN: usize = 1024;
const GROUPS_PER_BATCH: usize = BATCH_LEN / GROUP_LEN;

/// All zeros when vacant.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Slot {
    /// An inline term's bytes, inverted so that padding differs from NUL. Its first byte is then
    /// not zero, since no term starts with 0xFF.
    ///
    /// Any other term has a zero byte and 16 bits of its hash, then its 40-bit offset in the arena,
    /// and then its length.
    words: [u32; 3],
    /// The value plus one.
    value_plus_one: u32,
}

impl Slot {
    pub fn is_vacant(&self) -> bool {
        self.value_plus_one == 0
    }

    #[inline(always)]
    fn arena_offset(&self) -> usize {
        (u64::from(self.words[1]) << 8 | u64::from(self.words[0] >> 24)) as usize
    }
}

#[derive(Clone, Copy, Default)]
pub struct Key {
    words: [u32; 3],
    hash: u32,
}

impl Key {
    #[inline(always)]
    fn is_inline(self) -> bool {
        self.words[0] as u8 != 0
    }

    /// `offset` is the start of the term in the arena.
    #[inline(always)]
    pub fn to_slot(self, offset: usize, value: u32) -> Slot {
        let [first, _, last] = self.words;
        let arena_words = [first | (offset as u32) << 24, (offset >> 8) as u32, last];
        Slot {
            words: if self.is_inline() { self.words } else { arena_words },
            value_plus_one: value + 1,
        }
    }

    /// Returns true if `slot` has this term. For a term that is not inline, false positives are
    /// possible.
    #[inline(always)]
    fn matches(self, slot: &Slot) -> bool {
        let masks = if self.is_inline() { [u32::MAX; 3] } else { [0xFF_FFFF, 0, u32::MAX] };
        (0..3).fold(0, |diff, i| diff | (slot.words[i] & masks[i] ^ self.words[i])) == 0
    }

    /// Returns the first slot to probe in a table of `len` slots.
    #[inline(always)]
    pub fn get_bucket_index(self, len: usize) -> usize {
        get_bucket_index(self.hash, len) as usize
    }
}

/// Maps `hash` uniformly to `0..len`.
#[inline(always)]
pub fn get_bucket_index(hash: u32, len: usize) -> u32 {
    ((u64::from(hash) * u64::from(len as u32)) >> 32) as u32
}

/// Random per table, so that an attacker cannot choose colliding terms. The worst known set differs
/// only in the bytes that multiplication diffuses least. Dozens of its terms have the same hash,
/// which doubles the time of a fit on two million of them.
#[derive(Clone)]
pub struct HashSeeds {
    factors: [u32; 3],
    long_hasher: RandomState,
}

impl Default for HashSeeds {
    fn default() -> Self {
        let long_hasher = RandomState::default();
        Self { factors: [0u8, 1, 2].map(|i| long_hasher.hash_one(i) as u32 | 1), long_hasher }
    }
}

/// The hash of an inline term, for one term or for a vector of them.
#[inline(always)]
fn hash_inline<T, Bits: Copy>(words: [T; 3], factors: [T; 3], shift: Bits) -> T
where
    T: Copy + Add<Output = T> + Mul<Output = T> + BitXor<Output = T> + Shr<Bits, Output = T>,
{
    let hash = words[0] * factors[0];
    let hash = ((hash ^ (hash >> shift)) + words[1]) * factors[1];
    ((hash ^ (hash >> shift)) + words[2]) * factors[2]
}

impl HashSeeds {
    #[inline(always)]
    pub fn make_key(&self, text: &[u8], term: Range<usize>) -> Key {
        if (1..=MAX_INLINE_BYTES).contains(&term.len()) {
            let bytes =
                !u128::from_le_bytes(load_window(text, term.start)) & ((1 << (8 * term.len())) - 1);
            let words = [bytes as u32, (bytes >> 32) as u32, (bytes >> 64) as u32];
            return Key {
                words,
                hash: hash_inline(words.map(Wrapping), self.factors.map(Wrapping), 16).0,
            };
        }
        self.make_long_key(&text[term])
    }

    #[inline(always)]
    fn make_long_key(&self, term: &[u8]) -> Key {
        let mut hasher = self.long_hasher.build_hasher();
        hasher.write(term);
        let hash = hasher.finish();
        Key { words: [hash as u32 & 0xFF_FF00, 0, term.len() as u32], hash: (hash >> 32) as u32 }
    }
}

/// The keys of a batch, and those that the first probe did not resolve.
#[repr(C, align(64))]
pub struct ProbeBatch {
    words: [[[u32; GROUP_LEN]; 3]; GROUPS_PER_BATCH],
    hashes: [[u32; GROUP_LEN]; GROUPS_PER_BATCH],
    bucket_indices: [[u32; GROUP_LEN]; GROUPS_PER_BATCH],
    pending: Vec<(usize, Key)>,
}

impl Default for ProbeBatch {
    fn default() -> Self {
        let (words, hashes, bucket_indices) = Zeroable::zeroed();
        Self { words, hashes, bucket_indices, pending: Vec::with_capacity(BATCH_LEN) }
    }
}

#[derive(Default)]
pub struct TermTable {
    /// Never full, and fewer than 2³².
    pub slots: Vec<Slot>,
    pub seeds: HashSeeds,
}

impl TermTable {
    pub fn new(len: usize) -> Result<Self> {
        Ok(Self { slots: alloc::zeroed(len.min(u32::MAX as usize))?, seeds: HashSeeds::default() })
    }

    /// Writes the value of each span of `text`, or `ABSENT`.
    pub fn lookup(
        &self,
        arena: &[u8],
        text: &[u8],
        spans: &[Span],
        values: &mut [u32],
    ) -> Result<()> {
        let (mut probes, mut interrupt_counter) =
            (ProbeBatch::default(), LookupInterruptCounter::default());
        for (spans, values) in spans.chunks(BATCH_LEN).zip(values.chunks_mut(BATCH_LEN)) {
            interrupt_counter.add_work(spans.len())?;
            for &(i, key) in self.probe(arena, (text, spans), true, values, &mut probes) {
                values[i] = self.find(arena, key, spans[i].slice(text)).unwrap_or(ABSENT);
            }
        }
        Ok(())
    }

    /// Writes the value of each inline term that is in the first slot probed, as most are, and
    /// `ABSENT` if that slot is vacant and `is_miss_final`. Returns the indices and keys of the
    /// other terms, and prefetches what [`Self::find`] will read for them.
    ///
    /// `text` must be padded by one window after the last span.
    pub fn probe<'a>(
        &self,
        arena: &[u8],
        (text, spans): (&[u8], &[Span]),
        is_miss_final: bool,
        values: &mut [u32],
        probes: &'a mut ProbeBatch,
    ) -> &'a [(usize, Key)] {
        let unresolved: [u64; BATCH_LEN / 64] = dispatch!(simd => {
            self.make_keys(simd, text, spans, probes);
            bytemuck::cast(self.compare_first_slots(simd, probes, is_miss_final, values))
        });
        let slots = &self.slots[..];
        probes.pending.clear();
        for i in iter_set_bits(&unresolved) {
            let (group_index, lane) = (i / GROUP_LEN, i % GROUP_LEN);
            let words = [0, 1, 2].map(|word| probes.words[group_index][word][lane]);
            let mut key = Key { words, hash: probes.hashes[group_index][lane] };
            if !key.is_inline() {
                key = self.seeds.make_long_key(spans[i].slice(text));
                prefetch(slots, key.get_bucket_index(slots.len()));
            }
            prefetch(slots, key.get_bucket_index(slots.len()) + 2);
            probes.pending.push((i, key));
        }
        for (_, key) in probes.pending.iter().filter(|(_, key)| !key.is_inline()) {
            // The term is nearly always in one of these two slots, if it is in any.
            let bucket_index = key.get_bucket_index(slots.len());
            let is_in_first_slot = key.matches(&slots[bucket_index]);
            let offset = slots
                [(bucket_index + usize::from(!is_in_first_slot)).min(slots.len() - 1)]
            .arena_offset();
            prefetch(arena, offset);
            prefetch(arena, (offset + key.words[2] as usize).saturating_sub(1));
        }
        &probes.pending
    }

    /// A term that is not inline gets all zeros.
    #[inline(always)]
    fn make_keys<S: Simd>(&self, simd: S, text: &[u8], spans: &[Span], probes: &mut ProbeBatch) {
        let (slots, mut scratch) = (&self.slots[..], [Span::default(); GROUP_LEN]);
        let [a, b, c] = self.seeds.factors;
        let factors = [u32x16::splat(simd, a), u32x16::splat(simd, b), u32x16::splat(simd, c)];
        let count = spans.len().div_ceil(GROUP_LEN).min(GROUPS_PER_BATCH);
        for (group_index, group_words) in probes.words[..count].iter_mut().enumerate() {
            let group = gather::get_group(spans, group_index, &mut scratch);
            let (_, lengths) = gather::load_starts_and_lengths(simd, group);
            let lengths = fearless_simd::Select::select(
                lengths.simd_gt(MAX_INLINE_BYTES as u32),
                u32x16::splat(simd, 0),
                lengths,
            );
            let mut masker = LengthMasker::new(lengths);
            let [a, b, c, _] = gather_spans(simd, text, group);
            let words = [
                masker.mask_next_word(!a).0,
                masker.mask_next_word(!b).0,
                masker.mask_next_word(!c).0,
            ];
            for (word, out) in words.into_iter().zip(group_words) {
                word.store_array(out);
            }
        }
        for group_index in 0..count {
            let words = &probes.words[group_index];
            let words = [
                u32x16::load_array_ref(simd, &words[0]),
                u32x16::load_array_ref(simd, &words[1]),
                u32x16::load_array_ref(simd, &words[2]),
            ];
            hash_inline(words, factors, 16u32).store_array(&mut probes.hashes[group_index]);
        }
        let bucket_indices = &mut probes.bucket_indices.as_flattened_mut()[..count * GROUP_LEN];
        for (out, &hash) in bucket_indices.iter_mut().zip(probes.hashes.as_flattened()) {
            *out = get_bucket_index(hash, slots.len());
        }
        bucket_indices.iter().for_each(|&bucket_index| prefetch(slots, bucket_index as usize));
    }

    /// Returns a bitmask of the unresolved terms.
    #[inline(always)]
    fn compare_first_slots<S: Simd>(
        &self,
        simd: S,
        probes: &ProbeBatch,
        is_miss_final: bool,
        values: &mut [u32],
    ) -> [u16; GROUPS_PER_BATCH] {
        let (slots, mut unresolved) = (&self.slots[..], [0; GROUPS_PER_BATCH]);
        for (group_index, out) in values.chunks_mut(GROUP_LEN).enumerate().take(GROUPS_PER_BATCH) {
            let bucket_indices = bytemuck::cast_ref(&probes.bucket_indices[group_index]);
            let stored = gather::<S, { size_of::<Slot>() }, 1>(
                simd,
                bytemuck::cast_slice(slots),
                bucket_indices,
            );
            let mut differences = u32x16::splat(simd, 0);
            for (stored, expected) in stored.into_iter().zip(&probes.words[group_index]) {
                differences |= stored ^ u32x16::load_array_ref(simd, expected);
            }
            let mut resolved = differences.simd_eq(0);
            if is_miss_final {
                resolved |= stored[3].simd_eq(0);
            }
            resolved &= u32x16::load_array_ref(simd, &probes.words[group_index][0]).simd_ne(0);
            unresolved[group_index] = (!resolved.to_bitmask() & ((1 << out.len()) - 1)) as u16;
            gather::store_group(stored[3] - 1, out);
        }
        unresolved
    }

    /// Returns the value of `term`, or as an error the index of the vacant slot for it.
    #[inline(always)]
    pub fn find(&self, arena: &[u8], key: Key, term: &[u8]) -> std::result::Result<u32, usize> {
        let mut index = key.get_bucket_index(self.slots.len());
        loop {
            let slot = &self.slots[index];
            if slot.is_vacant() {
                return Err(index);
            }
            if key.matches(slot)
                && (key.is_inline() || arena[slot.arena_offset()..].starts_with(term))
            {
                return Ok(slot.value_plus_one - 1);
            }
            index = if index + 1 == self.slots.len() { 0 } else { index + 1 };
        }
    }

    /// Stores a term that is not in the table yet.
    #[inline]
    pub fn insert(&mut self, bucket_index: usize, slot: Slot) {
        let (before, after) = self.slots.split_at_mut(bucket_index);
        let vacant = after.iter_mut().chain(before).find(|slot| slot.is_vacant());
        *vacant.expect("the table is never full") = slot;
    }
}
