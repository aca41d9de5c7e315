//! The network for more keys than the registers hold.

use fearless_simd::{Simd, SimdBase};

use super::network::{
    load_padded, load_vectors, merge_halves, order_across_lanes, sort_bitonic_lanes, sort_lanes,
    store_vectors, transpose,
};
use crate::simd::{MAX_LANES, U32Vector, load, store};

/// The vectors in a tile, which go through three steps of the network between a load and a store.
const TILE_VECTORS: usize = 8;

#[inline(always)]
pub fn sort_in_passes<S: Simd>(simd: S, keys: &[u32], len: usize, out: &mut [u32]) {
    let tile_len = TILE_VECTORS * U32Vector::<S>::LEN;
    // A power of two times 1, 3 or 5, which `sort_bitonic_spans` can factor.
    let min_tile_count = len.div_ceil(tile_len);
    let tile_count = [1, 3, 5].map(|odd| odd * min_tile_count.div_ceil(odd).next_power_of_two());
    let tile_count = tile_count[0].min(tile_count[1]).min(tile_count[2]);
    let (out, scratch) = out.split_at_mut(tile_count * tile_len);
    let buffer = &mut scratch[..tile_count * tile_len];

    let (used, padding) = buffer.split_at_mut(min_tile_count * tile_len);
    padding.fill(u32::MAX);
    for (offset, tile) in (0..).step_by(tile_len).zip(used.chunks_exact_mut(tile_len)) {
        let mut vectors = match offset + tile_len <= len {
            true => load_vectors::<S, TILE_VECTORS>(simd, &keys[offset..]),
            false => load_padded::<S, TILE_VECTORS>(simd, &keys[offset..], len - offset),
        };
        sort_lanes::<S, TILE_VECTORS>(&mut vectors);
        store_vectors::<S, TILE_VECTORS>(vectors, tile);
    }
    let mut half_len = tile_len;
    while half_len < buffer.len() {
        let (pairs, rest) = buffer.split_at_mut(buffer.len() / (2 * half_len) * (2 * half_len));
        let span_len = match half_len / tile_len {
            1 => run_pass::<S, 2, true>(simd, pairs, 2 * half_len),
            2 => run_pass::<S, 4, true>(simd, pairs, 2 * half_len),
            _ => run_pass::<S, 8, true>(simd, pairs, 2 * half_len),
        };
        sort_bitonic_spans(simd, pairs, span_len);
        if let overhang @ 1.. = rest.len().saturating_sub(half_len) {
            // The missing vectors count as larger than any key, so they would change nothing.
            run_pass::<S, 2, true>(simd, &mut rest[half_len - overhang..], 2 * overhang);
            for partition in rest.chunks_mut(half_len) {
                sort_bitonic_spans(simd, partition, partition.len());
            }
        }
        half_len *= 2;
    }
    for stage in 0..U32Vector::<S>::LEN.ilog2() {
        match stage {
            0 => merge_columns::<S, 1>(simd, buffer),
            1 => merge_columns::<S, 3>(simd, buffer),
            2 => merge_columns::<S, 7>(simd, buffer),
            _ => merge_columns::<S, 15>(simd, buffer),
        }
        sort_bitonic_spans(simd, buffer, tile_count * tile_len);
    }
    for (index, tile) in buffer.chunks_exact(tile_len).enumerate() {
        let mut transposed = [0; TILE_VECTORS * MAX_LANES];
        store_vectors::<S, TILE_VECTORS>(
            transpose::<S, TILE_VECTORS>(load_vectors::<S, TILE_VECTORS>(simd, tile)),
            &mut transposed,
        );
        for (lane, run) in transposed[..tile_len].as_chunks::<TILE_VECTORS>().0.iter().enumerate() {
            out.as_chunks_mut().0[lane * tile_count + index] = *run;
        }
    }
}

/// The steps of [`super::network::merge_lanes`] that cross lanes, for any number of vectors.
#[inline(always)]
fn merge_columns<S: Simd, const X: usize>(simd: S, keys: &mut [u32]) {
    let half_tile_len = TILE_VECTORS / 2 * U32Vector::<S>::LEN;
    let (lows, highs) = keys.split_at_mut(keys.len() / 2);
    for (low, high) in
        lows.chunks_exact_mut(half_tile_len).zip(highs.rchunks_exact_mut(half_tile_len))
    {
        let ([a, b, c, d], [e, f, g, h]) =
            (load_vectors::<S, 4>(simd, low), load_vectors::<S, 4>(simd, high));
        let mut vectors = [a, b, c, d, e, f, g, h];
        order_across_lanes::<S, TILE_VECTORS, X>(&mut vectors);
        let [a, b, c, d, e, f, g, h] = vectors;
        store_vectors::<S, 4>([a, b, c, d], low);
        store_vectors::<S, 4>([e, f, g, h], high);
    }
}

/// Sorts each lane of every `span_len` keys, given that it is bitonic.
#[inline(always)]
fn sort_bitonic_spans<S: Simd>(simd: S, keys: &mut [u32], mut span_len: usize) {
    let tile_len = TILE_VECTORS * U32Vector::<S>::LEN;
    while span_len > tile_len {
        let tile_count = span_len / tile_len;
        span_len = if tile_count.is_multiple_of(8) {
            run_pass::<S, 8, false>(simd, keys, span_len)
        } else if tile_count.is_multiple_of(6) {
            run_pass::<S, 6, false>(simd, keys, span_len)
        } else if tile_count.is_multiple_of(5) {
            run_pass::<S, 5, false>(simd, keys, span_len)
        } else if tile_count.is_multiple_of(4) {
            run_pass::<S, 4, false>(simd, keys, span_len)
        } else if tile_count.is_multiple_of(3) {
            run_pass::<S, 3, false>(simd, keys, span_len)
        } else {
            run_pass::<S, 2, false>(simd, keys, span_len)
        };
    }
    for tile in keys.chunks_exact_mut(tile_len) {
        let mut vectors = load_vectors::<S, TILE_VECTORS>(simd, tile);
        sort_bitonic_lanes::<S, TILE_VECTORS>(&mut vectors);
        store_vectors::<S, TILE_VECTORS>(vectors, tile);
    }
}

/// Splits every `span_len` keys into `R` shorter bitonic spans that are ordered among themselves,
/// and returns their length. The input spans are bitonic, or have two sorted halves if `SORTED`.
#[inline(always)]
fn run_pass<S: Simd, const R: usize, const SORTED: bool>(
    simd: S,
    keys: &mut [u32],
    span_len: usize,
) -> usize {
    let (lanes, tile_len) = (U32Vector::<S>::LEN, TILE_VECTORS * U32Vector::<S>::LEN);
    let step = span_len / R / tile_len;
    let mut rest = keys;
    while !rest.is_empty() {
        let partitions: [_; R] = std::array::from_fn(|_| {
            rest.split_off_mut(..step * tile_len).expect("span_len divides the number of keys")
        });
        let mut partitions = partitions.map(|partition| partition.chunks_exact_mut(tile_len));
        let is_mirrored = |partition: usize| SORTED && partition >= R / 2;
        for _ in 0..step {
            let tiles: [&mut [u32]; R] = std::array::from_fn(|partition| {
                let tile = if is_mirrored(partition) {
                    partitions[partition].next_back()
                } else {
                    partitions[partition].next()
                };
                tile.expect("the partitions have equal lengths")
            });
            for i in 0..TILE_VECTORS {
                let offset = |partition| {
                    lanes * if is_mirrored(partition) { TILE_VECTORS - 1 - i } else { i }
                };
                let mut vectors = [U32Vector::<S>::splat(simd, 0); R];
                for (partition, vector) in vectors.iter_mut().enumerate() {
                    *vector = load(simd, tiles[partition], offset(partition));
                }
                if SORTED {
                    merge_halves::<S, R>(&mut vectors);
                } else {
                    sort_bitonic_lanes::<S, R>(&mut vectors);
                }
                for (partition, &vector) in vectors.iter().enumerate() {
                    store::<S>(vector, tiles[partition], offset(partition));
                }
            }
        }
    }
    step * tile_len
}
