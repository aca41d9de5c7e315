//! Borrowed documents in the caller's encoding, and the separator between normalized texts.

use std::ops::Range;

use crate::base::prefetch::{CACHE_LINE_BYTES, prefetch};

/// Ends each normalized text, and replaces non-ASCII characters that belong to no token. UTF-8
/// never uses this byte.
pub const SEPARATOR: u8 = 0xFF;
/// The number of bytes that [`Text::prefetch`] loads.
pub(crate) const TEXT_PREFETCH_BYTES: usize = 32 * CACHE_LINE_BYTES;

/// One document, borrowed.
#[derive(Debug, Clone, Copy)]
pub enum Text<'a> {
    Utf8(&'a [u8]),
    /// One code point for each unit, as in Python's three kinds of string.
    Latin1(&'a [u8]),
    Ucs2(&'a [u16]),
    Ucs4(&'a [u32]),
    /// Tokens from the caller, each preceded by its length. The `pretokenized` module writes them.
    Pretokenized(&'a [u8]),
}

impl<'a> Text<'a> {
    /// The length in code units.
    #[inline]
    pub fn len(self) -> usize {
        match self {
            Self::Utf8(units) | Self::Latin1(units) | Self::Pretokenized(units) => units.len(),
            Self::Ucs2(units) => units.len(),
            Self::Ucs4(units) => units.len(),
        }
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Returns the code units as raw bytes.
    #[inline]
    pub fn as_bytes(self) -> &'a [u8] {
        match self {
            Self::Utf8(units) | Self::Latin1(units) | Self::Pretokenized(units) => units,
            Self::Ucs2(units) => bytemuck::cast_slice(units),
            Self::Ucs4(units) => bytemuck::cast_slice(units),
        }
    }

    /// Prefetches the first code units.
    #[inline]
    pub(crate) fn prefetch(self) {
        let bytes = self.as_bytes();
        for offset in (0..bytes.len().min(TEXT_PREFETCH_BYTES)).step_by(CACHE_LINE_BYTES) {
            prefetch(bytes, offset);
        }
    }

    pub(crate) fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Utf8(units) => Self::Utf8(&units[range]),
            Self::Latin1(units) => Self::Latin1(&units[range]),
            Self::Ucs2(units) => Self::Ucs2(&units[range]),
            Self::Ucs4(units) => Self::Ucs4(&units[range]),
            Self::Pretokenized(units) => Self::Pretokenized(&units[range]),
        }
    }
}

/// Returns the range of each text. The first begins at `start`, and a [`SEPARATOR`] follows each of
/// `ends`.
#[inline]
pub(crate) fn iter_text_ranges(
    mut start: usize,
    ends: &[usize],
) -> impl Iterator<Item = Range<usize>> {
    ends.iter().map(move |&end| std::mem::replace(&mut start, end + 1)..end)
}
