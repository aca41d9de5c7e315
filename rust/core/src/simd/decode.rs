//! UTF-8 to code points.

use fearless_simd::{Bytes, Select, Simd, SimdBase, SimdMask, u8x16, u8x32, u32x8};

use super::{MAX_LANES, U32Vector, dispatch, load, store};
use crate::Result;
use crate::base::buffer::Buffer;

const BLOCK_BYTES: usize = 32;
/// The last load of a block starts eight bytes before its end.
const LOAD_BYTES: usize = BLOCK_BYTES + 8;

/// Replaces `code_points` with those of `text`. Invalid bytes give arbitrary values.
pub fn decode_utf8(text: &[u8], code_points: &mut Buffer<u32>) -> Result<()> {
    code_points.clear();
    let out = code_points.spare_mut(text.len() + BLOCK_BYTES + MAX_LANES)?;
    let count = dispatch!(simd => {
        // Continuation bytes start no character.
        let (mut count, mut tail) = (0, [0x80; LOAD_BYTES + BLOCK_BYTES]);
        let tail_start =
            text.len().saturating_sub(LOAD_BYTES - BLOCK_BYTES) / BLOCK_BYTES * BLOCK_BYTES;
        tail[..text.len() - tail_start].copy_from_slice(&text[tail_start..]);
        for offset in (0..text.len()).step_by(BLOCK_BYTES) {
            let block =
                if offset < tail_start { &text[offset..] } else { &tail[offset - tail_start..] };
            let output = out[count..].first_chunk_mut().expect("the output is padded by a block");
            count += split_chars(simd, block.first_chunk().expect("a block follows"), output);
        }
        decode_all(simd, out, count);
        count
    });
    code_points.advance(count);
    Ok(())
}

/// Writes the four bytes from the start of each character, big-endian, and returns their number.
#[inline(always)]
fn split_chars<S: Simd>(simd: S, block: &[u8; LOAD_BYTES], out: &mut [u32; BLOCK_BYTES]) -> usize {
    let is_ascii = u8x32::from_slice(simd, &block[..BLOCK_BYTES]).simd_gt(0x7F).all_false();
    let (shuffle, mut count) = (u8x32::from_fn(simd, |i| (i / 4 + 3 - i % 4) as u8), 0);
    for offset in (0..BLOCK_BYTES).step_by(8) {
        let bytes = u8x32::block_splat(u8x16::from_slice(simd, &block[offset..offset + 16]));
        let sequences: u32x8<S> = bytes.swizzle_dyn_within_blocks(shuffle).bitcast();
        if is_ascii {
            sequences.store_slice(&mut out[offset..offset + 8]);
            count += 8;
        } else {
            let starts = (sequences >> 30).simd_ne(2);
            sequences.compress(starts).store_slice(&mut out[count..count + 8]);
            count += starts.to_bitmask().count_ones() as usize;
        }
    }
    count
}

#[inline(always)]
fn decode_all<S: Simd>(simd: S, code_points: &mut [u32], count: usize) {
    let lanes = U32Vector::<S>::LEN;
    for code_points in code_points[..count.next_multiple_of(lanes)].chunks_exact_mut(lanes) {
        store::<S>(decode_vector::<S>(load(simd, code_points, 0)), code_points, 0);
    }
}

#[inline(always)]
fn decode_vector<S: Simd>(bytes: U32Vector<S>) -> U32Vector<S> {
    let lead = bytes >> 24;
    let two_byte = (lead << 6) | ((bytes >> 16) & 0x3F);
    let three_byte = (two_byte << 6) | ((bytes >> 8) & 0x3F);
    let four_byte = (three_byte << 6) | (bytes & 0x3F);
    let code_point = lead.simd_lt(0xF0).select(three_byte & 0xFFFF, four_byte & 0x1F_FFFF);
    let code_point = lead.simd_lt(0xE0).select(two_byte & 0x7FF, code_point);
    lead.simd_lt(0x80).select(lead, code_point)
}
