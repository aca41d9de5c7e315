//! The steps of the network, on vectors that stay in registers.

use fearless_simd::{ExtractToken, Select, Simd, SimdBase, SimdInt};

use crate::simd::{U32Vector, load, make_lane_indices, store};

/// Sorts each lane, given that its halves are sorted.
#[inline(always)]
pub fn merge_halves<S: Simd, const R: usize>(vectors: &mut [U32Vector<S>; R]) {
    for i in 0..R / 2 {
        order_pairs::<S, R, 1>(vectors, [(i, R - 1 - i)]);
    }
    if R > 4 {
        order_vectors::<S, R, 2>(vectors);
    }
    if R > 2 {
        order_vectors::<S, R, 1>(vectors);
    }
}

#[inline(always)]
pub fn sort_lanes<S: Simd, const R: usize>(vectors: &mut [U32Vector<S>; R]) {
    if R > 4 {
        // Batcher's odd-even network takes 19 comparisons, and the bitonic one 24.
        for first in (0..R).step_by(8) {
            let tile = vectors[first..].first_chunk_mut().expect("R is a multiple of 8");
            order_pairs::<S, 8, _>(
                tile,
                [(0, 1), (2, 3), (4, 5), (6, 7), (0, 2), (1, 3), (4, 6), (5, 7), (1, 2), (5, 6)],
            );
            order_pairs::<S, 8, _>(
                tile,
                [(0, 4), (1, 5), (2, 6), (3, 7), (2, 4), (3, 5), (1, 2), (3, 4), (5, 6)],
            );
        }
    } else {
        order_vectors::<S, R, 1>(vectors);
        if R > 2 {
            merge_halves::<S, R>(vectors);
        }
    }
    if R > 8 {
        order_vectors::<S, R, 15>(vectors);
        order_vectors::<S, R, 4>(vectors);
        order_vectors::<S, R, 2>(vectors);
        order_vectors::<S, R, 1>(vectors);
    }
}

/// Merges the two sorted halves of each group of `X + 1` lanes, if a vector has that many.
#[inline(always)]
pub fn merge_lanes<S: Simd, const R: usize, const X: usize>(vectors: &mut [U32Vector<S>; R]) {
    if X < U32Vector::<S>::LEN {
        order_across_lanes::<S, R, X>(vectors);
        sort_bitonic_lanes::<S, R>(vectors);
    }
}

/// Moves each key to its lane, and leaves the lanes bitonic.
#[inline(always)]
pub fn order_across_lanes<S: Simd, const R: usize, const X: usize>(
    vectors: &mut [U32Vector<S>; R],
) {
    order_mirrored::<S, R, X>(vectors);
    if X > 7 {
        order_lanes::<S, R, 4>(vectors);
    }
    if X > 3 {
        order_lanes::<S, R, 2>(vectors);
    }
    if X > 1 {
        order_lanes::<S, R, 1>(vectors);
    }
}

/// Sorts each lane, given that it is bitonic.
#[inline(always)]
pub fn sort_bitonic_lanes<S: Simd, const R: usize>(vectors: &mut [U32Vector<S>; R]) {
    match R {
        3 => order_pairs::<S, R, _>(vectors, [(0, 2), (0, 1), (1, 2)]),
        5 => order_pairs::<S, R, _>(
            vectors,
            [(0, 3), (1, 4), (0, 2), (1, 3), (0, 1), (2, 4), (1, 2), (3, 4), (2, 3)],
        ),
        6 => order_pairs::<S, R, _>(
            vectors,
            [(0, 3), (1, 4), (2, 5), (0, 2), (3, 5), (0, 1), (3, 4), (1, 2), (4, 5)],
        ),
        _ => {
            order_vectors::<S, R, 8>(vectors);
            order_vectors::<S, R, 4>(vectors);
            order_vectors::<S, R, 2>(vectors);
            order_vectors::<S, R, 1>(vectors);
        }
    }
}

#[inline(always)]
fn order_pairs<S: Simd, const R: usize, const N: usize>(
    vectors: &mut [U32Vector<S>; R],
    pairs: [(usize, usize); N],
) {
    for &(i, j) in &pairs {
        let (a, b) = (vectors[i], vectors[j]);
        (vectors[i], vectors[j]) = (a.min(b), a.max(b));
    }
}

/// Orders vector `i` with vector `i ^ X`, where there is one.
#[inline(always)]
fn order_vectors<S: Simd, const R: usize, const X: usize>(vectors: &mut [U32Vector<S>; R]) {
    for i in 0..R {
        if i < i ^ X && i ^ X < R {
            order_pairs::<S, R, 1>(vectors, [(i, i ^ X)]);
        }
    }
}

/// Orders lane `i` with lane `i ^ X` of the same vector.
#[inline(always)]
fn order_lanes<S: Simd, const R: usize, const X: usize>(vectors: &mut [U32Vector<S>; R]) {
    if X >= U32Vector::<S>::LEN {
        return;
    }
    for vector in vectors {
        let other = swap_lanes::<S, X>(*vector);
        *vector = blend::<S, X>(vector.min(other), vector.max(other));
    }
}

/// Orders each key with its mirror image in its group of `X + 1` lanes.
#[inline(always)]
fn order_mirrored<S: Simd, const R: usize, const X: usize>(vectors: &mut [U32Vector<S>; R]) {
    if R == 1 {
        order_lanes::<S, R, X>(vectors);
    }
    for i in 0..R / 2 {
        let (a, b) = (vectors[i], swap_lanes::<S, X>(vectors[R - 1 - i]));
        let (low, high) = (a.min(b), a.max(b));
        vectors[i] = blend::<S, X>(low, high);
        vectors[R - 1 - i] = swap_lanes::<S, X>(blend::<S, X>(high, low));
    }
}

/// Moves lane `i ^ X` to lane `i`.
#[inline(always)]
fn swap_lanes<S: Simd, const X: usize>(vector: U32Vector<S>) -> U32Vector<S> {
    // The compiler picks the cheapest shuffle for this, which it does not for a table of bytes.
    U32Vector::<S>::from_fn(vector.token(), |i| vector.as_slice()[(i ^ X) % U32Vector::<S>::LEN])
}

/// Takes from `first` the lanes that come before their partner, and the others from `second`.
#[inline(always)]
fn blend<S: Simd, const X: usize>(first: U32Vector<S>, second: U32Vector<S>) -> U32Vector<S> {
    let lanes = make_lane_indices(first.token(), 0);
    lanes.simd_lt(lanes ^ X as u32).select(first, second)
}

#[inline(always)]
pub fn transpose<S: Simd, const R: usize>(mut vectors: [U32Vector<S>; R]) -> [U32Vector<S>; R] {
    for _ in 0..R.ilog2() {
        let old = vectors;
        for i in 0..R / 2 {
            (vectors[2 * i], vectors[2 * i + 1]) = old[i].interleave(old[i + R / 2]);
        }
    }
    vectors
}

#[inline(always)]
pub fn load_vectors<S: Simd, const R: usize>(simd: S, keys: &[u32]) -> [U32Vector<S>; R] {
    let keys = &keys[..R * U32Vector::<S>::LEN];
    let mut vectors = [U32Vector::<S>::splat(simd, 0); R];
    for (i, vector) in vectors.iter_mut().enumerate() {
        *vector = load(simd, keys, i * U32Vector::<S>::LEN);
    }
    vectors
}

/// Loads `keys`, with `u32::MAX` for the keys from index `len` on.
#[inline(always)]
pub fn load_padded<S: Simd, const R: usize>(
    simd: S,
    keys: &[u32],
    len: usize,
) -> [U32Vector<S>; R] {
    let mut vectors = load_vectors::<S, R>(simd, keys);
    for (i, vector) in vectors.iter_mut().enumerate() {
        let is_key =
            make_lane_indices(simd, i * U32Vector::<S>::LEN).cast_signed().simd_lt(len as i32);
        *vector = is_key.select(*vector, U32Vector::<S>::splat(simd, u32::MAX));
    }
    vectors
}

#[inline(always)]
pub fn store_vectors<S: Simd, const R: usize>(vectors: [U32Vector<S>; R], out: &mut [u32]) {
    let out = &mut out[..R * U32Vector::<S>::LEN];
    // By reference, or the loop may not be unrolled, and the vectors then pass through memory.
    for (i, &vector) in vectors.iter().enumerate() {
        store::<S>(vector, out, i * U32Vector::<S>::LEN);
    }
}
