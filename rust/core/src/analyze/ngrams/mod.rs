//! Combines tokens into n-grams.

mod char_wb;
mod contiguous;
mod skip_gram;

pub(crate) use char_wb::{build_char_wb_ngrams, expand_words};
pub(crate) use contiguous::{build_ngrams, join_tokens};
pub(crate) use skip_gram::build_skip_grams;

/// The minimum and maximum number of tokens or characters in an n-gram.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NgramRange {
    pub min: usize,
    pub max: usize,
}

impl NgramRange {
    pub const UNIGRAMS: Self = Self { min: 1, max: 1 };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ngrams {
    /// Tokens joined by spaces.
    Words(NgramRange),
    /// Word n-grams that skip up to this many tokens in total, and never cross a segment boundary.
    SkipGram(NgramRange, usize),
    /// Adjacent tokens, each of which is a character.
    Chars(NgramRange),
    /// The characters of each token, padded with a space on both sides.
    CharWb(NgramRange),
}

impl Ngrams {
    pub(crate) fn range(self) -> NgramRange {
        match self {
            Self::Words(range)
            | Self::SkipGram(range, _)
            | Self::Chars(range)
            | Self::CharWb(range) => range,
        }
    }

    /// Returns the estimated number of terms per eight characters.
    pub(crate) fn density(self) -> usize {
        let NgramRange { min, max } = self.range();
        let size_count = max.saturating_sub(min).min(1 << 10) + 1;
        match self {
            Self::Words(_) => size_count + size_count.div_ceil(2),
            Self::SkipGram(_, max_skips) => 2 * size_count * (max_skips.min(1 << 10) + 1),
            Self::Chars(_) => 8 * size_count,
            Self::CharWb(_) => 6 * size_count.min(8),
        }
    }
}
