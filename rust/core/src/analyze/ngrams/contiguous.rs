//! N-grams of adjacent tokens. Each is a span of the text, so it is not copied.
//!
//! Feature hashing needs the bytes of each n-gram, so it cannot use word IDs. Character n-grams and
//! pipelines without an `id_ngram_range` also take this path. Benchmarks in `benches/dropin.py`:
//! "hash (1,2)", "hash (1,3)" and "char (1,3)".

use super::NgramRange;
use crate::Result;
use crate::base::buffer::Buffer;
use crate::base::parallel::check_interrupt;
use crate::base::ragged::Ragged;
use crate::base::span::{Span, TermSpans, WINDOW_BYTES, check_offset, copy_short};
use crate::simd::dispatch;

/// Rewrites the text so that one space follows each token. `scratch` receives the old text.
pub(crate) fn join_tokens(tokens: &mut TermSpans, scratch: &mut Buffer<u8>) -> Result<()> {
    let (text, spans) = (&*tokens.text.padded_mut(WINDOW_BYTES)?, &mut *tokens.spans.items);
    let len = dispatch!(_ => spans.iter().map(|span| span.len() + 1).sum());
    check_offset(len)?;
    scratch.clear();
    let (out, mut offset) = (scratch.spare_mut(len + WINDOW_BYTES)?, 0);
    for span in spans {
        let end = offset + span.len();
        copy_short(text, span.start as usize, span.len(), out, offset);
        out[end] = b' ';
        (*span, offset) = (Span::new(offset, end), end + 1);
    }
    scratch.advance(len);
    std::mem::swap(&mut tokens.text, scratch);
    Ok(())
}

/// Replaces `out` with the n-grams that start at the first `start_count` tokens of each row.
pub(crate) fn build_ngrams(
    tokens: &Ragged<Span>,
    start_count: usize,
    range: NgramRange,
    out: &mut Ragged<Span>,
) -> Result<()> {
    out.clear();
    dispatch!(_ => {
        for row in tokens.rows() {
            append_ngram_row(row, start_count, range, out)?;
        }
        Ok(())
    })
}

#[inline(always)]
pub(super) fn append_ngram_row(
    tokens: &[Span],
    start_count: usize,
    range: NgramRange,
    out: &mut Ragged<Span>,
) -> Result<()> {
    if range.min == 0 {
        out.items.grow(tokens.len() + 1)?.fill(Span::default());
    }
    for size in range.min.max(1)..range.max.min(tokens.len()) + 1 {
        if out.items.len() > 1 << 20 {
            check_interrupt()?;
        }
        let pairs = tokens[..start_count.min(tokens.len())].iter().zip(&tokens[size - 1..]);
        out.items.extend(pairs.map(|(first, last)| Span { start: first.start, end: last.end }))?;
    }
    out.end_row()
}
