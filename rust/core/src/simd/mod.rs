//! Layer 2: SIMD kernels. Each is written once, and compiled for every instruction set.

mod code_unit;
mod compress;
mod decode;
pub(crate) mod encode;
pub(crate) mod fold;
pub(crate) mod gather;
mod murmur;
mod run_length;
mod scan;
mod sort;

use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) use code_unit::CodeUnit;
pub(crate) use compress::append_not_equal;
pub(crate) use decode::decode_utf8;
use fearless_simd::{Level, Simd, SimdBase};
pub(crate) use murmur::hash_murmur3;
use once_cell::race::OnceBox;
pub(crate) use run_length::{apply_signs, convert_ends_to_lengths, count_not_equal, find_runs};
pub(crate) use scan::{ByteClass, scan_runs};
pub(crate) use sort::{SORT_PADDING, get_sort_capacity, sort};

/// The widest vector of `u32` that an instruction set has.
type U32Vector<S> = <S as Simd>::u32s;
const MAX_LANES: usize = 16;

/// Evaluates an expression compiled for the selected instruction set. Functions that it calls are
/// compiled for that set only if they are `#[inline(always)]`.
macro_rules! dispatch {
    ($simd:pat => $work:expr) => {
        fearless_simd::dispatch!($crate::simd::get_level(), $simd => $work)
    };
}
pub(crate) use dispatch;

/// An index into [`get_levels`].
static LEVEL_INDEX: AtomicUsize = AtomicUsize::new(0);

/// The instruction sets of this CPU, best first.
fn get_levels() -> &'static [(&'static str, Level)] {
    static LEVELS: OnceBox<Vec<(&str, Level)>> = OnceBox::new();
    LEVELS.get_or_init(|| {
        let _best = Level::new();
        let levels = [
            #[cfg(target_arch = "x86_64")]
            ("avx512", _best.as_avx512().map(Level::Avx512)),
            #[cfg(target_arch = "x86_64")]
            ("avx2", _best.as_avx2().map(Level::Avx2)),
            #[cfg(target_arch = "x86_64")]
            ("sse4.2", _best.as_sse4_2().map(Level::Sse4_2)),
            #[cfg(target_arch = "x86_64")]
            ("sse2", _best.as_sse2().map(Level::Sse2)),
            #[cfg(target_arch = "aarch64")]
            ("neon", _best.as_neon().map(Level::Neon)),
            ("scalar", Some(Level::fallback())),
        ];
        Box::new(levels.into_iter().filter_map(|(name, level)| Some((name, level?))).collect())
    })
}

#[inline]
pub(crate) fn get_level() -> Level {
    get_levels()[LEVEL_INDEX.load(Ordering::Relaxed)].1
}

pub fn get_level_name() -> &'static str {
    get_levels()[LEVEL_INDEX.load(Ordering::Relaxed)].0
}

pub fn list_level_names() -> impl Iterator<Item = &'static str> {
    get_levels().iter().map(|&(name, _)| name)
}

/// Selects one of [`list_level_names`] for the whole process, for tests and benchmarks. Results do
/// not depend on it.
pub fn set_level(name: &str) -> crate::Result<()> {
    let index = list_level_names().position(|supported| supported == name);
    let index = index.ok_or_else(|| crate::Error::UnsupportedSimdLevel { name: name.into() })?;
    LEVEL_INDEX.store(index, Ordering::Relaxed);
    Ok(())
}

/// Returns the indices of the set bits, in ascending order.
#[inline(always)]
pub(crate) fn iter_set_bits(words: &[u64]) -> impl Iterator<Item = usize> {
    let (mut words, mut bits, mut end) = (words.iter(), 0u64, 0);
    std::iter::from_fn(move || {
        while bits == 0 {
            (bits, end) = (*words.next()?, end + 64);
        }
        let index = end - 64 + bits.trailing_zeros() as usize;
        bits &= bits - 1;
        Some(index)
    })
}

#[inline(always)]
fn load<S: Simd>(simd: S, items: &[u32], index: usize) -> U32Vector<S> {
    U32Vector::<S>::from_slice(simd, &items[index..index + U32Vector::<S>::LEN])
}

#[inline(always)]
fn store<S: Simd>(vector: U32Vector<S>, items: &mut [u32], index: usize) {
    vector.store_slice(&mut items[index..index + U32Vector::<S>::LEN]);
}

/// Returns the vector `[first, first + 1, ...]`.
#[inline(always)]
fn make_lane_indices<S: Simd>(simd: S, first: usize) -> U32Vector<S> {
    load(simd, &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15], 0) + first as u32
}

#[cfg(test)]
pub(crate) mod tests;
