//! Code points to UTF-8. Each kernel encodes the last `count` units of a block, and returns the
//! number of bytes written and whether there was a surrogate.

use fearless_simd::{
    Bytes, Select, Simd, SimdBase, SimdCombine, SimdMask, SimdWiden, u8x16, u16x16, u32x16,
};

use super::CodeUnit;
use super::fold::{EMPTY_SEQUENCE, PADDING_BYTE, write_sequences};

pub const BLOCK_LEN: usize = 16;

#[inline(always)]
pub fn widen_units<S: Simd>(simd: S, units: &[u8; BLOCK_LEN]) -> [u16; BLOCK_LEN] {
    let (low, high) = u8x16::load_array_ref(simd, units).widen();
    low.combine(high).to_array()
}

#[inline(always)]
pub fn encode_ucs2_block<S: Simd>(
    simd: S,
    units: &[u16; BLOCK_LEN],
    count: usize,
    out: &mut [u8],
) -> (usize, bool) {
    let (block, units) = (units, u16x16::load_array_ref(simd, units));
    let is_selected = u16x16::from_fn(simd, |i| (BLOCK_LEN - i) as u16).simd_le(count as u16);
    if (units.simd_ge(0x800) & is_selected).any_true() {
        return encode_block(simd, block, count, out);
    }
    let two_bytes = (units >> 6) | ((units & 0x3F) << 8) | 0x80C0;
    let sequences = units.simd_lt(0x80).select(units | u16::from(PADDING_BYTE) << 8, two_bytes);
    let bytes =
        is_selected.select(sequences, u16x16::splat(simd, EMPTY_SEQUENCE as u16)).to_bytes();
    let is_used = bytes.simd_ne(PADDING_BYTE);
    bytes.compress(is_used).store_slice(&mut out[..2 * BLOCK_LEN]);
    (is_used.to_bitmask().count_ones() as usize, false)
}

#[inline(always)]
pub fn encode_block<S: Simd>(
    simd: S,
    units: &[impl CodeUnit; BLOCK_LEN],
    count: usize,
    out: &mut [u8],
) -> (usize, bool) {
    let code_points = CodeUnit::load_code_points(simd, units);
    let is_selected = u32x16::from_fn(simd, |i| (BLOCK_LEN - i) as u32).simd_le(count as u32);
    let tail = ((code_points >> 12) & 0x3F)
        | ((code_points << 2) & 0x3F00)
        | ((code_points << 16) & 0x3F_0000)
        | 0x80_8080;
    let sequences = code_points
        .simd_lt(0x80)
        .select(code_points | EMPTY_SEQUENCE << 8, (tail >> 8) | (0xC0 | EMPTY_SEQUENCE << 16));
    let sequences =
        code_points.simd_lt(0x800).select(sequences, tail | (0xE0 | EMPTY_SEQUENCE << 24));
    let sequences =
        code_points.simd_lt(0x1_0000).select(sequences, (code_points >> 18) | (tail << 8) | 0xF0);
    let sequences = is_selected.select(sequences, u32x16::splat(simd, EMPTY_SEQUENCE)).to_array();
    let has_surrogate = ((code_points >> 11).simd_eq(0x1B) & is_selected).any_true();
    (write_sequences(simd, &sequences, out).unwrap_or(0), has_surrogate)
}

/// Encodes a text of at least one block. `out` needs four bytes per unit, plus four per unit of one
/// extra block.
#[inline(always)]
pub fn encode_blocks<S: Simd>(simd: S, units: &[impl CodeUnit], out: &mut [u8]) -> (usize, bool) {
    let ((blocks, rest), mut offset, mut has_surrogate) = (units.as_chunks(), 0, false);
    for block in blocks {
        let (written, block_has_surrogate) =
            encode_block(simd, block, BLOCK_LEN, &mut out[offset..]);
        (offset, has_surrogate) = (offset + written, has_surrogate | block_has_surrogate);
    }
    let last = units.last_chunk().expect("the text is at least one block long");
    let (written, block_has_surrogate) = encode_block(simd, last, rest.len(), &mut out[offset..]);
    (offset + written, has_surrogate | block_has_surrogate)
}
