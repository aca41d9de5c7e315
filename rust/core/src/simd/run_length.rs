//! Branchless run-length encoding of sorted keys.

use fearless_simd::{Select, Simd, SimdBase, SimdMask};

use super::{U32Vector, load, make_lane_indices, store};

/// Counts the `keys[..len]` that differ from `excluded`. `keys` needs [`super::SORT_PADDING`].
#[inline(always)]
pub fn count_not_equal<S: Simd>(simd: S, keys: &[u32], len: usize, excluded: u32) -> usize {
    let (lanes, mut total) = (U32Vector::<S>::LEN, 0);
    let tail_start = len.saturating_sub(1) / lanes * lanes;
    for keys in keys[..tail_start].chunks_exact(lanes) {
        total += count_true::<S>(load(simd, keys, 0).simd_ne(excluded));
    }
    let is_key = make_lane_indices(simd, tail_start).simd_lt(len as u32);
    total + count_true::<S>(load(simd, keys, tail_start).simd_ne(excluded) & is_key)
}

/// Writes each distinct key of `sorted[..len]` to `keys`, and the end of its run plus `base` to
/// `ends`. Returns the number of runs. All three slices need [`super::SORT_PADDING`].
#[inline(always)]
pub fn find_runs<S: Simd>(
    simd: S,
    (sorted, len): (&[u32], usize),
    base: u32,
    (keys, ends): (&mut [u32], &mut [u32]),
) -> usize {
    let lanes = U32Vector::<S>::LEN;
    let tail_start = len.saturating_sub(1) / lanes * lanes;
    let (keys, ends) = (&mut keys[..tail_start + lanes], &mut ends[..tail_start + lanes]);
    let (mut run_count, mut positions) = (0, make_lane_indices(simd, 1));
    for (current, next) in
        sorted[..tail_start].chunks_exact(lanes).zip(sorted[1..].chunks_exact(lanes))
    {
        let (current, next) = (load(simd, current, 0), load(simd, next, 0));
        run_count += write_runs::<S>(
            (current, positions + base),
            current.simd_ne(next),
            (keys, ends),
            run_count,
        );
        positions += lanes as u32;
    }
    // A load that straddles a recent store would stall, because store forwarding fails.
    let current = load(simd, sorted, tail_start);
    let differs = current.simd_ne(current.slide::<1>(current)) & positions.simd_lt(len as u32);
    let is_run_end = differs | positions.simd_eq(len as u32);
    run_count + write_runs::<S>((current, positions + base), is_run_end, (keys, ends), run_count)
}

/// Turns the first `len` of `ends` from [`find_runs`] into the lengths of their runs.
#[inline(always)]
pub fn convert_ends_to_lengths<S: Simd>(simd: S, len: usize, ends: &mut [u32]) {
    let (lanes, mut previous) = (U32Vector::<S>::LEN, U32Vector::<S>::splat(simd, 0));
    for ends in ends[..len.next_multiple_of(lanes)].chunks_exact_mut(lanes) {
        let current = load(simd, ends, 0);
        store::<S>(current - shift_lanes::<S>(previous, current), ends, 0);
        previous = current;
    }
}

/// Shifts the sign bit out of the first `len` keys, and negates the counts of those that had it.
/// Returns true if two adjacent keys may have differed only in that bit. Both slices need
/// [`super::SORT_PADDING`].
#[inline(always)]
pub fn apply_signs<S: Simd>(simd: S, len: usize, keys: &mut [u32], counts: &mut [u32]) -> bool {
    let (lanes, sentinel) = (U32Vector::<S>::LEN, U32Vector::<S>::splat(simd, u32::MAX));
    let (mut previous, mut min_difference, end) = (sentinel, sentinel, len.next_multiple_of(lanes));
    for (keys, counts) in keys[..end].chunks_exact_mut(lanes).zip(counts.chunks_exact_mut(lanes)) {
        let (current, count) = (load(simd, keys, 0), load(simd, counts, 0));
        min_difference = min_difference.min(current ^ shift_lanes::<S>(previous, current) ^ 1);
        store::<S>(current >> 1, keys, 0);
        store::<S>((current & 1).simd_eq(0).select(count, !count + 1), counts, 0);
        previous = current;
    }
    min_difference.simd_eq(0).any_true()
}

/// Returns the last lane of `previous`, followed by all but the last lane of `current`.
#[inline(always)]
fn shift_lanes<S: Simd>(previous: U32Vector<S>, current: U32Vector<S>) -> U32Vector<S> {
    match U32Vector::<S>::LEN {
        4 => previous.slide::<3>(current),
        8 => previous.slide::<7>(current),
        _ => previous.slide::<15>(current),
    }
}

/// Writes the keys that end a run, and the ends of those runs. Returns their number.
#[inline(always)]
fn write_runs<S: Simd>(
    (current, ends): (U32Vector<S>, U32Vector<S>),
    is_run_end: S::mask32s,
    (keys, positions): (&mut [u32], &mut [u32]),
    index: usize,
) -> usize {
    store::<S>(current.compress(is_run_end), keys, index);
    store::<S>(ends.compress(is_run_end), positions, index);
    count_true::<S>(is_run_end)
}

#[inline(always)]
fn count_true<S: Simd>(lanes: S::mask32s) -> usize {
    lanes.to_bitmask().count_ones() as usize
}
