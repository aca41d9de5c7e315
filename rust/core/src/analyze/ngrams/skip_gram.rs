//! Word n-grams that skip tokens or stop at boundaries.
//!
//! Only this implementation supports `skip` and `break_ngrams`, so no benchmark compares it with
//! another. A skip-gram is not a span of the text, so this copies the bytes of every n-gram.

use super::NgramRange;
use crate::Result;
use crate::base::parallel::InterruptCounter;
use crate::base::span::{Span, TermSpans, WINDOW_BYTES, check_offset, copy_short};

/// Replaces `out` with the n-grams of each row that skip at most `max_skips` tokens. `segment_ids`
/// is empty or has one ID per token, and no n-gram contains tokens of two segments.
pub(crate) fn build_skip_grams(
    tokens: &TermSpans,
    segment_ids: &[u32],
    (range, max_skips): (NgramRange, usize),
    out: &mut TermSpans,
) -> Result<()> {
    out.clear();
    let (text, spans) = (&*tokens.text, &*tokens.spans.items);
    let (mut indices, mut interrupt_counter) =
        (Vec::new(), InterruptCounter::<{ 1 << 16 }>::default());
    for row in tokens.spans.ranges() {
        for size in range.min..range.max.min(row.len()) + 1 {
            for first in row.clone() {
                let window = first..row.end.min((first + size).saturating_add(max_skips));
                let end = first
                    + window.take_while(|&i| segment_ids.get(i) == segment_ids.get(first)).count();
                indices.clear();
                indices.extend(first..first + size);
                let mut has_combination = first + size <= end;
                while has_combination {
                    interrupt_counter.add_work(size)?;
                    let start = out.text.len();
                    for span in indices.iter().map(|&index| spans[index]) {
                        let output = out.text.spare_mut(span.len() + WINDOW_BYTES)?;
                        copy_short(text, span.start as usize, span.len(), output, 0);
                        output[span.len()] = b' ';
                        out.text.advance(span.len() + 1);
                    }
                    out.spans
                        .items
                        .push(Span::new(start, check_offset(out.text.len() - 1)? as usize))?;
                    has_combination = advance_combination(&mut indices[1..], end);
                }
            }
        }
        out.spans.end_row()?;
    }
    Ok(())
}

/// Advances `indices` to the next ascending combination below `end`. Returns false after the last.
fn advance_combination(indices: &mut [usize], end: usize) -> bool {
    let len = indices.len();
    let Some(i) = (0..len).rfind(|&i| indices[i] + len - i < end) else { return false };
    let start = indices[i] + 1;
    indices[i..].iter_mut().zip(start..).for_each(|(index, next)| *index = next);
    true
}
