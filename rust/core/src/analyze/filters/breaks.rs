//! Splits a row of tokens into segments, whose boundaries no n-gram crosses.

use crate::Result;
use crate::analyze::normalize::unicode::{is_sentence_terminal, is_word};
use crate::base::buffer::Buffer;
use crate::base::span::Span;

/// Appends the segment ID of each token of `row` whose index satisfies `is_kept`. `has_gaps` is
/// true if the text between the tokens comes from the document.
pub fn assign_segment_ids(
    (text, row): (&[u8], &[Span]),
    has_gaps: bool,
    is_kept: impl Fn(usize) -> bool,
    segment_ids: &mut Buffer<u32>,
) -> Result<()> {
    let mut segment_id = 0;
    for (i, span) in row.iter().enumerate() {
        if let Some(previous) = i.checked_sub(1) {
            let gap =
                text.get(row[previous].end as usize..span.start as usize).filter(|_| has_gaps);
            let (left, right) = (row[previous].slice(text), span.slice(text));
            segment_id +=
                u32::from(!is_kept(previous) || is_boundary(left, gap.unwrap_or_default(), right));
        }
        if is_kept(i) {
            segment_ids.push(segment_id)?;
        }
    }
    Ok(())
}

/// Returns true if a sentence ends, or a word was omitted, between two tokens.
fn is_boundary(left: &[u8], gap: &[u8], right: &[u8]) -> bool {
    let is_digit = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_digit);
    let ends_in_word = left.last().is_some_and(u8::is_ascii_alphanumeric);
    if gap == b" " && ends_in_word
        || gap == b"." && is_digit(left.last()) && is_digit(right.first())
    {
        return false;
    }
    let gap = String::from_utf8_lossy(gap);
    String::from_utf8_lossy(left).ends_with(is_sentence_terminal)
        || gap.contains(|c| is_sentence_terminal(c) || is_word(c))
        || gap.matches('\n').count() > 1
}
