//! MurmurHash3 (x86, 32 bits, seed 0) of sixteen terms at once.

use bytemuck::Zeroable;
use fearless_simd::{Select, Simd, SimdBase, SimdMask, u32x16};

use super::gather::{self, GROUP_LEN, LengthMasker, gather, gather_spans};
use super::{dispatch, iter_set_bits};
use crate::base::span::{Span, WINDOW_BYTES};

/// The groups that are interleaved, because the steps of one group form a dependency chain.
const INTERLEAVED_GROUPS: usize = 8;
/// The number of terms whose first windows are hashed before the longer ones are continued.
const BATCH_LEN: usize = 8 * INTERLEAVED_GROUPS * GROUP_LEN;

type BatchArray = [u32; BATCH_LEN + GROUP_LEN];

/// The terms with unhashed windows. They are compacted, so that one long term among short ones does
/// not occupy a whole group.
#[derive(Zeroable)]
struct PendingTerms {
    /// The index of each term in its batch.
    term_indices: BatchArray,
    /// The offset of its next window.
    offsets: BatchArray,
    ends: BatchArray,
    states: BatchArray,
}

impl PendingTerms {
    /// Hashes the remainder of each term whose bit is set in `long_mask`. `hashes` has the states
    /// after the first window.
    #[inline(always)]
    fn hash_remaining<S: Simd>(
        &mut self,
        simd: S,
        (text, spans): (&[u8], &[Span]),
        long_mask: [u64; BATCH_LEN / 64],
        hashes: &mut [u32],
    ) {
        let mut count = 0;
        for term_index in iter_set_bits(&long_mask) {
            let Span { start, end } = spans[term_index];
            (self.offsets[count], self.ends[count]) = (start + WINDOW_BYTES as u32, end);
            (self.term_indices[count], self.states[count]) =
                (term_index as u32, hashes[term_index]);
            count += 1;
        }
        while count > 0 {
            count = self.hash_next_window(simd, text, count, hashes);
        }
    }

    /// Hashes the next window of the first `count` terms, and returns how many remain pending.
    #[inline(always)]
    fn hash_next_window<S: Simd>(
        &mut self,
        simd: S,
        text: &[u8],
        count: usize,
        out: &mut [u32],
    ) -> usize {
        self.offsets[count..count + GROUP_LEN].fill(0);
        self.ends[count..count + GROUP_LEN].fill(0);
        let mut kept_count = 0;
        for group_start in (0..count).step_by(GROUP_LEN) {
            let window_offsets =
                self.offsets[group_start..].first_chunk::<GROUP_LEN>().expect("a group follows");
            let words = gather::<_, 1, 1>(simd, text, bytemuck::cast_ref(window_offsets));
            let offsets = u32x16::load_array_ref(simd, window_offsets);
            let ends = u32x16::from_slice(simd, &self.ends[group_start..group_start + GROUP_LEN]);
            let term_indices =
                u32x16::from_slice(simd, &self.term_indices[group_start..group_start + GROUP_LEN]);
            let states =
                u32x16::from_slice(simd, &self.states[group_start..group_start + GROUP_LEN]);
            let states = mix_window(states, words, ends - offsets);
            for (&term_index, state) in
                self.term_indices[group_start..count].iter().zip(states.to_array())
            {
                out[term_index as usize] = state;
            }
            let (continues, target) =
                ((ends - offsets).simd_gt(WINDOW_BYTES as u32), kept_count..kept_count + GROUP_LEN);
            term_indices.compress(continues).store_slice(&mut self.term_indices[target.clone()]);
            (offsets + WINDOW_BYTES as u32)
                .compress(continues)
                .store_slice(&mut self.offsets[target.clone()]);
            ends.compress(continues).store_slice(&mut self.ends[target.clone()]);
            states.compress(continues).store_slice(&mut self.states[target]);
            kept_count += continues.to_bitmask().count_ones() as usize;
        }
        kept_count
    }
}

/// Writes the hash of each span of `text`, which must be padded by one window after the last span.
pub fn hash_murmur3(text: &[u8], spans: &[Span], hashes: &mut [u32]) {
    let (mut scratch, mut pending) = ([Span::default(); GROUP_LEN], PendingTerms::zeroed());
    dispatch!(simd => {
        let zero = u32x16::splat(simd, 0);
        let mut first_windows = [([zero; 4], zero); INTERLEAVED_GROUPS];
        for (spans, hashes) in spans.chunks(BATCH_LEN).zip(hashes.chunks_mut(BATCH_LEN)) {
            let mut long_mask =
                [[0u16; INTERLEAVED_GROUPS]; BATCH_LEN / INTERLEAVED_GROUPS / GROUP_LEN];
            let chunks = spans
                .chunks(INTERLEAVED_GROUPS * GROUP_LEN)
                .zip(hashes.chunks_mut(INTERLEAVED_GROUPS * GROUP_LEN));
            for ((spans, states), long_mask) in chunks.zip(&mut long_mask) {
                for group_index in 0..spans.len().div_ceil(GROUP_LEN).min(INTERLEAVED_GROUPS) {
                    let group = gather::get_group(spans, group_index, &mut scratch);
                    let (_, lengths) = gather::load_starts_and_lengths(simd, group);
                    first_windows[group_index] = (gather_spans(simd, text, group), lengths);
                    long_mask[group_index] =
                        lengths.simd_gt(WINDOW_BYTES as u32).to_bitmask() as u16;
                }
                for (out, &(words, lengths)) in states.chunks_mut(GROUP_LEN).zip(&first_windows) {
                    gather::store_group(mix_window(zero, words, lengths), out);
                }
            }
            pending.hash_remaining(simd, (text, spans), bytemuck::cast(long_mask), hashes);
            for (hash, span) in hashes.iter_mut().zip(spans) {
                *hash = finalize_hash(*hash ^ span.len() as u32);
            }
        }
    });
}

#[inline(always)]
fn finalize_hash(mut hash: u32) -> u32 {
    hash = (hash ^ (hash >> 16)).wrapping_mul(0x85EB_CA6B);
    hash = (hash ^ (hash >> 13)).wrapping_mul(0xC2B2_AE35);
    hash ^ (hash >> 16)
}

/// A partial word is mixed like a complete one, without the last step. An empty one has no effect.
#[inline(always)]
fn mix_window<S: Simd>(
    mut hash: u32x16<S>,
    words: [u32x16<S>; 4],
    lengths: u32x16<S>,
) -> u32x16<S> {
    let mut masker = LengthMasker::new(lengths);
    for word in words {
        let (word, is_complete) = masker.mask_next_word(word);
        hash ^= rotate_left(word * 0xCC9E_2D51, 15) * 0x1B87_3593;
        hash = is_complete.select(rotate_left(hash, 13) * 5 + 0xE654_6B64, hash);
    }
    hash
}

#[inline(always)]
fn rotate_left<S: Simd>(vector: u32x16<S>, bits: u32) -> u32x16<S> {
    (vector << bits) | (vector >> (32 - bits))
}
