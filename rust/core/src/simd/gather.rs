//! Transposes sixteen short strings into vectors, with one string per lane.

#[cfg(target_arch = "x86_64")]
use fearless_simd::SimdInto;
use fearless_simd::{
    Bytes, Simd, SimdBase, SimdCombine, SimdInt, SimdMask, SimdSplit, i32x16, mask32x16, u8x16,
    u32x8, u32x16,
};

use crate::base::span::{Span, WINDOW_BYTES};

/// The number of strings in a group. Two independent halves hide the latency of multiplication on
/// AVX2.
pub const GROUP_LEN: usize = 16;

/// Returns the four 32-bit words of sixteen windows, with one lane per window. Window `i` starts at
/// byte `offsets[i][0] * STEP`. Every value in `offsets` must be a valid start of a window.
#[inline(always)]
pub fn gather<S: Simd, const STEP: usize, const N: usize>(
    simd: S,
    bytes: &[u8],
    offsets: &[[u32; N]; GROUP_LEN],
) -> [u32x16<S>; 4] {
    // One vectorized bounds check, because sixteen branches take longer than the loads.
    let offset_limit =
        bytes.len().checked_sub(WINDOW_BYTES).expect("the text is at least one window long") / STEP;
    let mut max_offsets = u32x16::splat(simd, 0);
    for chunk in offsets.as_flattened().as_chunks().0 {
        max_offsets = max_offsets.max(u32x16::load_array_ref(simd, chunk));
    }
    assert!(
        max_offsets.simd_le(offset_limit.try_into().unwrap_or(u32::MAX)).all_true(),
        "a window is out of bounds"
    );
    let load_lane = |i: usize| {
        // SAFETY: the assertion shows that the window is within `bytes`. The read is volatile so
        // that it stays a load, which is faster than extracting a lane from a vector.
        let window = unsafe {
            &*bytes.as_ptr().add(std::ptr::read_volatile(&offsets[i][0]) as usize * STEP).cast()
        };
        u8x16::load_array_ref(simd, window)
    };
    let mut rows = [u32x16::splat(simd, 0); 4];
    for (i, row) in rows.iter_mut().enumerate() {
        let (low, high) =
            (load_lane(i).combine(load_lane(i + 4)), load_lane(i + 8).combine(load_lane(i + 12)));
        *row = low.combine(high).bitcast();
    }
    let ((a, b), (c, d)) = (zip_quarters(rows[0], rows[2]), zip_quarters(rows[1], rows[3]));
    let ((first, second), (third, fourth)) = (zip_quarters(a, c), zip_quarters(b, d));
    [first, second, third, fourth]
}

/// [`gather`] at the starts of `spans`. `text` must be padded by one window after each span.
#[inline(always)]
pub fn gather_spans<S: Simd>(simd: S, text: &[u8], spans: &[Span; GROUP_LEN]) -> [u32x16<S>; 4] {
    gather::<S, 1, 2>(simd, text, bytemuck::cast_ref(spans))
}

/// Interleaves within each 128-bit quarter. That is one instruction, which the portable API cannot
/// express.
#[inline(always)]
fn zip_quarters<S: Simd>(a: u32x16<S>, b: u32x16<S>) -> (u32x16<S>, u32x16<S>) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = a.simd.level().as_avx512() {
        let (low, high) = x86::zip_512(avx512, a.into(), b.into());
        return (low.simd_into(a.simd), high.simd_into(a.simd));
    }
    let ((a, b), (c, d)) = (a.split(), b.split());
    let ((a, c), (b, d)) = (zip_halves(a, c), zip_halves(b, d));
    (a.combine(b), c.combine(d))
}

#[inline(always)]
fn zip_halves<S: Simd>(a: u32x8<S>, b: u32x8<S>) -> (u32x8<S>, u32x8<S>) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = a.simd.level().as_avx2() {
        let (low, high) = x86::zip_256(avx2, a.into(), b.into());
        return (low.simd_into(a.simd), high.simd_into(a.simd));
    }
    let ((a, b), (c, d)) = (a.split(), b.split());
    let ((a, c), (b, d)) = (a.interleave(c), b.interleave(d));
    (a.combine(b), c.combine(d))
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    fearless_simd::kernel!(
        #[inline(always)]
        pub fn zip_512(avx512: Avx512, a: __m512i, b: __m512i) -> (__m512i, __m512i) {
            (_mm512_unpacklo_epi32(a, b), _mm512_unpackhi_epi32(a, b))
        }
    );
    fearless_simd::kernel!(
        #[inline(always)]
        pub fn zip_256(avx2: Avx2, a: __m256i, b: __m256i) -> (__m256i, __m256i) {
            (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b))
        }
    );
}

/// Returns the start and the length of each span.
#[inline(always)]
pub fn load_starts_and_lengths<S: Simd>(
    simd: S,
    spans: &[Span; GROUP_LEN],
) -> (u32x16<S>, u32x16<S>) {
    let (first, second) = bytemuck::cast_slice::<_, u32>(spans).split_at(GROUP_LEN);
    let (starts, ends) =
        u32x16::from_slice(simd, first).deinterleave(u32x16::from_slice(simd, second));
    (starts, ends - starts)
}

/// Iterates over the 32-bit words of sixteen strings, and zeroes the bytes past their ends.
pub struct LengthMasker<S: Simd> {
    remaining_words: i32x16<S>,
    /// The mask for the word in which a string ends, and zero after that word.
    partial_mask: u32x16<S>,
}

impl<S: Simd> LengthMasker<S> {
    #[inline(always)]
    pub fn new(lengths: u32x16<S>) -> Self {
        let partial_mask = (u32x16::splat(lengths.simd, 1) << ((lengths & 3) << 3)) - 1;
        Self { remaining_words: (lengths >> 2).cast_signed(), partial_mask }
    }

    /// Returns the next word after masking, and the lanes in which it is complete.
    #[inline(always)]
    pub fn mask_next_word(&mut self, word: u32x16<S>) -> (u32x16<S>, mask32x16<S>) {
        let is_complete = self.remaining_words.simd_gt(0);
        let complete_mask = is_complete.to_vector().cast_unsigned();
        let masked = word & (complete_mask | self.partial_mask);
        self.partial_mask &= complete_mask;
        self.remaining_words -= 1;
        (masked, is_complete)
    }
}

/// Returns group `index` of `spans`. An incomplete last group is copied to `scratch` and padded
/// with empty spans.
#[inline(always)]
pub fn get_group<'a>(
    spans: &'a [Span],
    index: usize,
    scratch: &'a mut [Span; GROUP_LEN],
) -> &'a [Span; GROUP_LEN] {
    let rest = &spans[index * GROUP_LEN..];
    rest.first_chunk().unwrap_or_else(|| {
        *scratch = Default::default();
        scratch[..rest.len()].copy_from_slice(rest);
        scratch
    })
}

/// Stores the first `out.len()` lanes, up to a whole group.
#[inline(always)]
pub fn store_group<S: Simd>(vector: u32x16<S>, out: &mut [u32]) {
    match out.first_chunk_mut() {
        Some(out) => vector.store_array(out),
        None => out.copy_from_slice(&vector.to_array()[..out.len()]),
    }
}
