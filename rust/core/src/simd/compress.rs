//! Removes one value from rows of keys.

use fearless_simd::{SimdBase, SimdMask};

use super::{MAX_LANES, U32Vector, dispatch, load, make_lane_indices, store};
use crate::Result;
use crate::base::ragged::{self, Ragged};

/// Appends each row of `keys` to `out`, without the keys that equal `excluded`.
pub fn append_not_equal(
    keys: &mut Ragged<u32>,
    excluded: u32,
    out: &mut Ragged<u32>,
) -> Result<()> {
    let (base, source) = (out.items.len(), &*keys.items.padded_mut(MAX_LANES)?);
    let (target, ends) = (out.items.spare_mut(source.len())?, out.ends.grow(keys.ends.len())?);
    let mut count = 0;
    dispatch!(simd => {
        for (row, end) in ragged::ranges(&keys.ends).zip(ends) {
            count += compress_row(simd, (&source[row.start..], row.len()), excluded, &mut target[count..]);
            *end = base + count;
        }
    });
    out.items.advance(count);
    Ok(())
}

/// Writes those of `keys[..len]` that differ from `excluded`, and returns their number.
#[inline(always)]
fn compress_row<S: fearless_simd::Simd>(
    simd: S,
    (keys, len): (&[u32], usize),
    excluded: u32,
    out: &mut [u32],
) -> usize {
    let (lanes, mut count) = (U32Vector::<S>::LEN, 0);
    let mut write = |vector: U32Vector<S>, is_kept: S::mask32s| {
        store::<S>(vector.compress(is_kept), out, count);
        count += is_kept.to_bitmask().count_ones() as usize;
    };
    let tail_start = len / lanes * lanes;
    for keys in keys[..tail_start].chunks_exact(lanes) {
        let vector = load(simd, keys, 0);
        write(vector, vector.simd_ne(excluded));
    }
    let tail = load(simd, keys, tail_start);
    write(tail, tail.simd_ne(excluded) & make_lane_indices(simd, tail_start).simd_lt(len as u32));
    count
}
