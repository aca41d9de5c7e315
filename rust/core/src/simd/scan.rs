//! Finds the runs of one class of bytes, 64 bytes at a time.

use fearless_simd::{Simd, SimdBase, SimdMask, SimdWiden, mask8x64, u8x16, u8x64, u16x32, u32x8};

use super::{MAX_LANES, U32Vector, dispatch};
use crate::Result;
use crate::base::buffer::Buffer;
use crate::base::ragged::Ragged;
use crate::base::span::Span;
use crate::base::text::SEPARATOR;

const BLOCK_BYTES: usize = 64;
/// The number of blocks whose run boundaries are found before any is written.
const BLOCKS_PER_BATCH: usize = 32;

/// A set of ASCII bytes, plus every non-ASCII byte except [`SEPARATOR`].
#[derive(Debug, Clone, Copy)]
pub struct ByteClass {
    /// For each low nibble, a bit for each high nibble that makes a member with it.
    by_low_nibble: [u8; 16],
}

impl ByteClass {
    pub fn new(ascii_members: &[u8]) -> Self {
        let mut by_low_nibble = [0; 16];
        for byte in ascii_members.iter().filter(|byte| byte.is_ascii()) {
            by_low_nibble[usize::from(byte & 15)] |= 1 << (byte >> 4);
        }
        Self { by_low_nibble }
    }

    pub fn contains(&self, ascii: u8) -> bool {
        self.by_low_nibble[usize::from(ascii & 15)] >> (ascii >> 4) & 1 == 1
    }

    /// Classifies the block at `offset`. Bytes from `end` on are not members.
    #[inline(always)]
    fn classify<S: Simd>(&self, simd: S, text: &[u8], offset: usize, end: usize) -> BlockMasks {
        const BY_HIGH_NIBBLE: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0];
        if offset >= end {
            return BlockMasks { members: 0, continuations: 0 };
        }
        let bytes = u8x64::from_slice(simd, &text[offset..offset + BLOCK_BYTES]);
        let low = u8x64::block_splat(u8x16::load_array(simd, self.by_low_nibble));
        let high = u8x64::block_splat(u8x16::load_array(simd, BY_HIGH_NIBBLE));
        let ascii =
            low.swizzle_dyn_within_blocks(bytes & 15) & high.swizzle_dyn_within_blocks(bytes >> 4);
        let is_nonmember = (ascii | (bytes & 0x80)).simd_eq(0) | bytes.simd_eq(SEPARATOR);
        let mut members = !is_nonmember.to_bitmask();
        if end - offset < BLOCK_BYTES {
            members &= (1 << (end - offset)) - 1;
        }
        BlockMasks { members, continuations: (bytes & 0xC0).simd_eq(0x80).to_bitmask() & members }
    }
}

/// A bit for each byte.
#[derive(Clone, Copy)]
struct BlockMasks {
    members: u64,
    continuations: u64,
}

impl BlockMasks {
    /// Returns a mask of the bytes that start a character whose successor is a member.
    #[inline(always)]
    fn find_followed_by_member(self, next: Self) -> u64 {
        let shift_in =
            |current: u64, next: u64, distance: u32| current >> distance | next << (64 - distance);
        let is_member = |distance| shift_in(self.members, next.members, distance);
        if self.continuations | next.continuations == 0 {
            return is_member(1);
        }
        let is_continuation = |distance| shift_in(self.continuations, next.continuations, distance);
        (1..4).rev().fold(is_member(4), |mask, distance| {
            is_member(distance) & (mask | !is_continuation(distance))
        })
    }
}

/// Appends a row for each of `ends`, with the runs of `class` from `start` or the previous end up
/// to it. The byte at an end must not be a member. With `skip_single`, runs of one character are
/// omitted.
pub fn scan_runs(
    class: &ByteClass,
    skip_single: bool,
    text: &mut Buffer<u8>,
    (start, ends): (usize, &[usize]),
    spans: &mut Ragged<Span>,
) -> Result<()> {
    let end = text.len();
    let text = &*text.padded_mut(BLOCK_BYTES)?;
    let (row_ends, spans) = (spans.ends.grow(ends.len())?, &mut spans.items);
    let mut edge_masks = [0; BLOCKS_PER_BATCH];
    dispatch!(simd => {
        // Starts and ends of runs alternate, so the list of edges is the list of spans.
        let (mut edge_count, mut row, class) = (2 * spans.len(), 0, *class);
        let (mut was_member, mut was_retained, mut is_dropping) = (0, 0, 0);
        let mut block = class.classify(simd, text, start, end);
        for base in (start..end + 1).step_by(BLOCKS_PER_BATCH * BLOCK_BYTES) {
            let edge_masks =
                &mut edge_masks[..BLOCKS_PER_BATCH.min((end - base) / BLOCK_BYTES + 1)];
            let (first_edge, mut offset) = (edge_count, base);
            for out in edge_masks.iter_mut() {
                let (next, mut retained) =
                    (class.classify(simd, text, offset + BLOCK_BYTES, end), block.members);
                if skip_single {
                    // Adding the lowest bit of a run clears the run, by carry propagation.
                    let singles = retained
                        & !(retained << 1 | was_member)
                        & !block.find_followed_by_member(next);
                    let (sum, overflows) = retained.overflowing_add(singles | is_dropping);
                    (retained, is_dropping) = (retained & sum, u64::from(overflows));
                }
                let edges = retained ^ (retained << 1 | was_retained);
                while let Some(&end) = ends.get(row).filter(|&&end| end < offset + BLOCK_BYTES) {
                    let row_edge_count = (edges << (offset + 63 - end)).count_ones() as usize;
                    (row_ends[row], row) = ((edge_count + row_edge_count) / 2, row + 1);
                }
                (*out, edge_count) = (edges.to_le(), edge_count + edges.count_ones() as usize);
                (was_member, was_retained) = (block.members >> 63, retained >> 63);
                (block, offset) = (next, offset + BLOCK_BYTES);
            }
            let output = bytemuck::cast_slice_mut(spans.storage_mut(edge_count / 2 + BLOCK_BYTES)?);
            write_bit_offsets(
                simd,
                bytemuck::cast_slice(edge_masks),
                base,
                &mut output[first_edge..],
            );
        }
        spans.set_len(edge_count / 2);
        Ok(())
    })
}

/// The indices of the set bits of each byte value.
static BIT_INDICES: [[u32; 8]; 256] = {
    let (mut indices, mut byte) = ([[0; 8]; 256], 0);
    while byte < 256 {
        let (mut bits, mut index) = (byte, 0);
        while bits != 0 {
            indices[byte][index] = bits.trailing_zeros();
            (bits, index) = (bits & (bits - 1), index + 1);
        }
        byte += 1;
    }
    indices
};

/// Writes `base` plus the index of each set bit. A loop over the bits would mispredict its exit
/// once per block.
#[inline(always)]
fn write_bit_offsets<S: Simd>(simd: S, blocks: &[[u8; 8]], base: usize, mut out: &mut [u32]) {
    let mut bases = u32x8::splat(simd, base as u32);
    for (base, bytes) in (base..).step_by(BLOCK_BYTES).zip(blocks) {
        let (bits, output) = (u64::from_le_bytes(*bytes), &mut out[..BLOCK_BYTES + 8]);
        if U32Vector::<S>::LEN == MAX_LANES {
            let indices =
                u8x64::from_fn(simd, |i| i as u8).compress(mask8x64::from_bitmask(simd, bits));
            let (low, high) = indices.widen();
            write_widened(low, base, &mut output[..BLOCK_BYTES / 2]);
            // Tokens are rarely so short that the second half is needed.
            if bits.count_ones() as usize > BLOCK_BYTES / 2 {
                write_widened(high, base, &mut output[BLOCK_BYTES / 2..BLOCK_BYTES]);
            }
        } else {
            let mut count = 0;
            // Loads are faster than the shifts of `bits` that the compiler would use instead.
            for &byte in std::hint::black_box(bytes) {
                let indices = u32x8::load_array_ref(simd, &BIT_INDICES[usize::from(byte)]);
                (indices + bases).store_slice(&mut output[count..count + 8]);
                (bases, count) = (bases + 8, count + byte.count_ones() as usize);
            }
        }
        out = &mut out[bits.count_ones() as usize..];
    }
}

#[inline(always)]
fn write_widened<S: Simd>(indices: u16x32<S>, base: usize, out: &mut [u32]) {
    let (low, high) = indices.widen();
    (low + base as u32).store_slice(&mut out[..16]);
    (high + base as u32).store_slice(&mut out[16..]);
}
