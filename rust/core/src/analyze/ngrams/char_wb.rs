//! Character n-grams within word boundaries. They are built once per distinct word.

use super::NgramRange;
use super::contiguous::append_ngram_row;
use crate::Result;
use crate::analyze::utf8;
use crate::base::buffer::Buffer;
use crate::base::prefetch::{SHORT_PREFETCH_DISTANCE, prefetch};
use crate::base::ragged::Ragged;
use crate::base::span::{Span, TermSpans, check_offset};

/// Appends a row with the n-grams of one padded word. A word shorter than `range.min` is its only
/// n-gram.
pub(crate) fn build_char_wb_ngrams(
    word: &[u8],
    range: NgramRange,
    chars: &mut Buffer<Span>,
    out: &mut TermSpans,
) -> Result<()> {
    let mut offset = out.text.len();
    check_offset(offset + word.len())?;
    let padded = out.text.grow(word.len() + 2)?;
    padded[1..=word.len()].copy_from_slice(word);
    (padded[0], padded[word.len() + 1]) = (b' ', b' ');
    chars.clear();
    while let Some(&lead) = out.text.get(offset) {
        chars.push(Span::new(offset, offset + utf8::char_len(lead)))?;
        offset += utf8::char_len(lead);
    }
    let range = NgramRange { min: range.min.min(chars.len()), ..range };
    append_ngram_row(chars, usize::MAX, range, &mut out.spans)
}

/// Appends `rows` of `words` to `out`, with each word ID replaced by its keys.
pub(crate) fn expand_words(
    words: &Ragged<u32>,
    rows: std::ops::Range<usize>,
    word_keys: &Ragged<u32>,
    out: &mut Ragged<u32>,
) -> Result<()> {
    // Enough for most words. A fixed-size copy has no branch to mispredict.
    const FIXED_COPY_LEN: usize = 32;
    let keys = &*word_keys.items;
    for row in rows {
        let row = words.range(row);
        for (i, &word) in row.clone().zip(&words.items[row]) {
            if let Some(upcoming) = words.items.get(i..i + 2 * SHORT_PREFETCH_DISTANCE) {
                prefetch(&word_keys.ends, upcoming[2 * SHORT_PREFETCH_DISTANCE - 1] as usize);
                let start = word_keys.start(upcoming[SHORT_PREFETCH_DISTANCE] as usize);
                prefetch(keys, start);
                prefetch(keys, start + FIXED_COPY_LEN / 2);
                prefetch(keys, start + FIXED_COPY_LEN - 1);
            }
            let range = word_keys.range(word as usize);
            match keys[range.start..].first_chunk::<FIXED_COPY_LEN>() {
                Some(block) if range.len() <= FIXED_COPY_LEN => {
                    out.items.spare_mut(FIXED_COPY_LEN)?.copy_from_slice(block);
                    out.items.advance(range.len());
                }
                _ => out.items.append(&keys[range])?,
            }
        }
        out.end_row()?;
    }
    Ok(())
}
