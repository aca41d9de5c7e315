//! The inner loops of a search.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Simd, SimdBase, SimdInt, u16x16, u32x8};

use super::postings::{BLOCK_ROWS, DenseStripe, Posting, STRIPE_TILES, TILE_ROWS};
use crate::base::prefetch::{CACHE_LINE_BYTES, prefetch};

pub const LANES: usize = 16;
/// How far ahead to prefetch in a run of postings.
const POSTING_PREFETCH_DISTANCE: usize = 128;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Tile(pub [u16; TILE_ROWS]);

/// A sum for each row of a block. Any `u16` is an index, so none needs a bounds check.
pub type BlockSums = [u16; BLOCK_ROWS];

/// Returns the high half of each product, for which `fearless_simd` has no operation.
#[inline(always)]
fn multiply_high<S: Simd>(a: u16x16<S>, b: u16x16<S>) -> u16x16<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = a.simd.level().as_avx2() {
        use std::arch::x86_64::{__m256i, _mm256_mulhi_epu16};

        use fearless_simd::SimdInto;
        fearless_simd::kernel!(
            #[inline(always)]
            fn multiply(avx2: Avx2, a: __m256i, b: __m256i) -> __m256i {
                _mm256_mulhi_epu16(a, b)
            }
        );
        return multiply(avx2, a.into(), b.into()).simd_into(a.simd);
    }
    let mut products = [0; LANES];
    for lane in 0..LANES {
        products[lane] = ((u32::from(a[lane]) * u32::from(b[lane])) >> 16) as u16;
    }
    u16x16::load_array(a.simd, products)
}

/// Prefetches the start of a run, which [`add_postings`] does not.
#[inline(always)]
pub fn prefetch_postings(postings: &[Posting], start: usize) {
    for offset in (0..POSTING_PREFETCH_DISTANCE).step_by(CACHE_LINE_BYTES / size_of::<Posting>()) {
        prefetch(postings, start + offset);
    }
}

/// Adds the product of `factor` and each posting's level, rounded up, to the sum of its row.
#[inline(always)]
pub fn add_postings<S: Simd>(simd: S, sums: &mut BlockSums, postings: &[Posting], factor: u16) {
    let (chunks, rest) = postings.as_chunks::<{ LANES / 2 }>();
    for chunk in chunks {
        prefetch(chunk, POSTING_PREFETCH_DISTANCE);
        let levels = u32x8::load_array_ref(simd, bytemuck::cast_ref(chunk)) >> 16;
        let products: [u16; LANES] =
            bytemuck::cast((levels * u32::from(factor) + (1 << 16)).to_array());
        // Loading the products from memory takes fewer instructions than extracting lanes does.
        let products = std::hint::black_box(&products);
        // The rows are loaded first, so that no load waits for the address of an earlier store.
        let mut rows = [0; LANES / 2];
        for index in 0..LANES / 2 {
            rows[index] = usize::from(chunk[index].row);
        }
        for index in 0..LANES / 2 {
            sums[rows[index]] += products[2 * index + 1];
        }
    }
    for posting in rest {
        let product = (u32::from(posting.level) * u32::from(factor)) >> 16;
        sums[usize::from(posting.row)] += product as u16 + 1;
    }
}

/// Adds `terms` to the sums of a stripe. Half a tile of sums stays in registers.
#[inline(always)]
pub fn add_dense_columns<S: Simd>(
    simd: S,
    sums: &mut [Tile],
    stripe: &[DenseStripe],
    terms: &[(usize, u16)],
) {
    const VECTORS: usize = 4;
    const HALF: usize = TILE_ROWS / 2 / LANES;
    for (tile_index, tile) in sums.iter_mut().enumerate().take(STRIPE_TILES) {
        let sums = tile.0.as_chunks_mut::<LANES>().0;
        for start in [0, VECTORS] {
            let mut first = [u16x16::splat(simd, 0); VECTORS];
            let mut second = first;
            for i in 0..VECTORS {
                first[i] = u16x16::load_array_ref(simd, &sums[start + i]);
                second[i] = u16x16::load_array_ref(simd, &sums[HALF + start + i]);
            }
            for &(column, factor) in terms {
                let words = &stripe[column][tile_index].0.as_chunks::<LANES>().0[start..];
                let factor = u16x16::splat(simd, factor);
                for i in 0..VECTORS {
                    // The low byte is not masked: it only raises the bound, by less than one level.
                    let levels = u16x16::load_array_ref(simd, &words[i]);
                    first[i] = first[i].saturating_add(multiply_high(levels, factor));
                    second[i] = second[i].saturating_add(multiply_high(levels << 8, factor));
                }
            }
            for i in 0..VECTORS {
                first[i].store_array(&mut sums[start + i]);
                second[i].store_array(&mut sums[HALF + start + i]);
            }
        }
    }
}

/// Bisects `sums` for a value that about `rank` of `maxima` reach. Returns the start of `sums` if
/// few more reach that.
#[inline(always)]
pub fn find_band_start<S: Simd>(
    simd: S,
    maxima: &[[u16; LANES]],
    rank: usize,
    sums: Range<u32>,
) -> u32 {
    let (Range { start: mut low, end: mut high }, mut probe) = (sums.clone(), sums.start);
    loop {
        // A count that wraps around only gives a less suitable band.
        let mut counts = u16x16::splat(simd, 0);
        for lanes in maxima {
            // Subtraction saturates at zero exactly where a maximum reaches the probe.
            let shortfall = u16x16::splat(simd, probe as u16)
                .saturating_sub(u16x16::load_array_ref(simd, lanes));
            counts += shortfall.min(1);
        }
        let count = maxima.len() * LANES - usize::from(counts.reduce_sum());
        if count >= rank {
            low = probe;
        } else {
            high = probe;
        }
        if high - low <= 1 || (rank..=rank.saturating_add(rank / 2)).contains(&count) {
            return low;
        }
        probe = low.midpoint(high);
    }
}
