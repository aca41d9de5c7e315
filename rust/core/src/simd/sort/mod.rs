//! A bitonic sorting network. Rows are short and their keys are in no order, so a comparison sort
//! would spend its time on mispredicted branches.
//!
//! Among `n` vectors, key `lane * n + vector` is in that lane of that vector. Then nearly all
//! comparisons are between whole vectors and need no shuffle. A transpose at the end restores the
//! usual order.

mod network;
mod passes;

use fearless_simd::{Simd, SimdBase};
use network::{load_padded, merge_lanes, sort_lanes, store_vectors, transpose};
use passes::sort_in_passes;

use super::{MAX_LANES, U32Vector};

/// The number of elements that [`sort`] may read past the last key.
pub const SORT_PADDING: usize = 16 * MAX_LANES;
/// The network takes n log² n steps. Above this length, the standard sort is faster.
const MAX_NETWORK_LEN: usize = 1 << 17;

/// Returns the length that [`sort`] needs in `out`: two copies of the keys, each padded by up to
/// half.
pub fn get_sort_capacity(len: usize) -> usize {
    len.max(3 * len.min(MAX_NETWORK_LEN)) + 2 * SORT_PADDING
}

/// Writes `keys[..len]` to the start of `out` in ascending order.
#[inline(always)]
pub fn sort<S: Simd>(simd: S, keys: &[u32], len: usize, out: &mut [u32]) {
    let lanes = U32Vector::<S>::LEN;
    if len <= lanes {
        sort_in_registers::<S, 1>(simd, keys, len, out);
    } else if len <= 2 * lanes {
        sort_in_registers::<S, 2>(simd, keys, len, out);
    } else if len <= 4 * lanes {
        sort_in_registers::<S, 4>(simd, keys, len, out);
    } else if len <= 8 * lanes {
        sort_in_registers::<S, 8>(simd, keys, len, out);
    } else if len <= 16 * lanes && lanes == MAX_LANES {
        sort_in_registers::<S, 16>(simd, keys, len, out);
    } else if len <= MAX_NETWORK_LEN {
        simd.vectorize(
            #[inline(always)]
            || sort_in_passes(simd, keys, len, out),
        );
    } else {
        out[..len].copy_from_slice(&keys[..len]);
        out[..len].sort_unstable();
    }
}

#[inline(always)]
fn sort_in_registers<S: Simd, const R: usize>(simd: S, keys: &[u32], len: usize, out: &mut [u32]) {
    let mut vectors = load_padded::<S, R>(simd, keys, len);
    sort_lanes::<S, R>(&mut vectors);
    merge_lanes::<S, R, 1>(&mut vectors);
    merge_lanes::<S, R, 3>(&mut vectors);
    merge_lanes::<S, R, 7>(&mut vectors);
    merge_lanes::<S, R, 15>(&mut vectors);
    store_vectors::<S, R>(transpose::<S, R>(vectors), out);
}
