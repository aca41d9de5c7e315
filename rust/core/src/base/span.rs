//! Tokens or terms, as spans of one text.

use bytemuck::{Pod, Zeroable};

use crate::base::buffer::Buffer;
use crate::base::ragged::Ragged;
use crate::{Error, Result};

/// The size of a window: the bytes that hot loops load or store at once.
pub const WINDOW_BYTES: usize = 16;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The length of the text must have passed [`check_offset`].
    #[inline(always)]
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline(always)]
    pub fn slice(self, text: &[u8]) -> &[u8] {
        &text[self.start as usize..self.end as usize]
    }
}

/// Checks that `offset`, plus one SIMD block, fits in a [`Span`].
#[inline]
pub fn check_offset(offset: usize) -> Result<u32> {
    const MAX_OFFSET: usize = (u32::MAX - 257) as usize;
    if offset <= MAX_OFFSET {
        Ok(offset as u32)
    } else {
        Err(Error::TextTooLong { byte_count: offset, limit: MAX_OFFSET })
    }
}

/// Loads the window of `text` at `start`, padded with zeros past the end of `text`.
#[inline(always)]
pub fn load_window(text: &[u8], start: usize) -> [u8; WINDOW_BYTES] {
    #[cold]
    fn load_padded(text: &[u8], start: usize) -> [u8; WINDOW_BYTES] {
        std::array::from_fn(|i| text.get(start + i).copied().unwrap_or(0))
    }
    match text.get(start..start + WINDOW_BYTES) {
        Some(bytes) => bytes.try_into().expect("the slice is one window long"),
        None => load_padded(text, start),
    }
}

/// Loads the first window of `term` as a big-endian integer, padded with zeros past its end.
#[inline(always)]
pub fn load_prefix(text: &[u8], term: std::ops::Range<usize>) -> u128 {
    let padding_mask = u128::MAX.unbounded_shr(8 * term.len().min(WINDOW_BYTES) as u32);
    u128::from_be_bytes(load_window(text, term.start)) & !padding_mask
}

/// Copies `text[start..start + len]` to `out[offset..]`, and may overwrite up to one window after
/// it. Most words are short, and one fixed-size copy is far cheaper than a call to `memcpy`.
#[inline(always)]
pub fn copy_short(text: &[u8], start: usize, len: usize, out: &mut [u8], offset: usize) {
    match (text.get(start..start + WINDOW_BYTES), out.get_mut(offset..offset + WINDOW_BYTES)) {
        (Some(source), Some(target)) if len <= WINDOW_BYTES => target.copy_from_slice(source),
        _ => copy_exactly(&text[start..start + len], &mut out[offset..offset + len]),
    }
}

/// Not inlined, or the compiler merges the fixed-size copy into this one.
#[inline(never)]
fn copy_exactly(source: &[u8], target: &mut [u8]) {
    target.copy_from_slice(source);
}

/// A row of spans for each document of a chunk.
#[derive(Debug, Default)]
pub struct TermSpans {
    pub text: Buffer<u8>,
    pub spans: Ragged<Span>,
}

impl TermSpans {
    pub fn clear(&mut self) {
        self.text.clear();
        self.spans.clear();
    }
}
