//! Folds a block of characters at once.
//!
//! A sequence is up to four bytes of UTF-8, packed into a little-endian `u32`.

use fearless_simd::{Bytes, Select, Simd, SimdBase, SimdMask};

use super::{CodeUnit, U32Vector, load};

pub const BLOCK_LEN: usize = 32;
/// Pads a sequence of fewer than four bytes. UTF-8 never uses this byte.
pub const PADDING_BYTE: u8 = 0xFE;
pub const EMPTY_SEQUENCE: u32 = u32::from_le_bytes([PADDING_BYTE; 4]);
/// The placeholder for a sequence that is not loaded yet, or exceeds four bytes.
pub const UNKNOWN_SEQUENCE: u32 = 0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Keep,
    Lower,
    /// Lowercase in which `I` becomes the dotless `ı`, which is not ASCII.
    Turkish,
}

#[inline(always)]
pub fn is_ascii<S: Simd, U: CodeUnit>(simd: S, units: &[U; BLOCK_LEN]) -> bool {
    U::load_bytes(simd, units).simd_gt(0x7F).all_false()
}

/// Writes one byte per unit, and returns a bitmask of the units that do not fold to ASCII.
#[inline(always)]
pub fn write_ascii<S: Simd, U: CodeUnit>(
    simd: S,
    units: &[U; BLOCK_LEN],
    case: Case,
    out: &mut [u8],
) -> u32 {
    let bytes = U::load_bytes(simd, units);
    let lowered =
        (bytes - b'A').simd_lt(if case == Case::Keep { 0 } else { 26 }).select(bytes | 0x20, bytes);
    lowered.store_slice(&mut out[..BLOCK_LEN]);
    (bytes.simd_gt(0x7F) | bytes.simd_eq(if case == Case::Turkish { b'I' } else { 0x80 }))
        .to_bitmask() as u32
}

/// Writes whole vectors of `sequences` without their padding, and returns the number of bytes, or
/// `None` if one is [`UNKNOWN_SEQUENCE`].
#[inline(always)]
pub fn write_sequences<S: Simd>(simd: S, sequences: &[u32], out: &mut [u8]) -> Option<usize> {
    let (mut len, mut is_known) = (0, true);
    for sequences in sequences.chunks_exact(U32Vector::<S>::LEN) {
        let sequences = load(simd, sequences, 0);
        is_known &= sequences.simd_eq(UNKNOWN_SEQUENCE).all_false();
        let bytes: S::u8s = sequences.to_bytes();
        let is_used = bytes.simd_ne(PADDING_BYTE);
        bytes.compress(is_used).store_slice(&mut out[len..len + S::u8s::LEN]);
        len += is_used.to_bitmask().count_ones() as usize;
    }
    is_known.then_some(len)
}
