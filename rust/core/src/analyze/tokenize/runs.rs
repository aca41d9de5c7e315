//! Tokens that are maximal runs of one character class, found by a SIMD scan.

use crate::Result;
use crate::analyze::utf8;
use crate::base::buffer::Buffer;
use crate::base::ragged::Ragged;
use crate::base::span::Span;
use crate::simd::{ByteClass, scan_runs};

/// Runs of one class of characters. Normalization has already turned the non-ASCII characters
/// outside the class into separators, so the scanner needs to know only its ASCII members.
pub struct Runs {
    pub(super) class: ByteClass,
    pub(super) min_chars: usize,
}

impl Runs {
    pub fn new(ascii_members: &[u8], min_chars: usize) -> Self {
        Self { class: ByteClass::new(ascii_members), min_chars }
    }

    pub(super) fn find_tokens(
        &self,
        text: &mut Buffer<u8>,
        rows: (usize, &[usize]),
        spans: &mut Ragged<Span>,
    ) -> Result<()> {
        let (first_row, min_chars) = (spans.len(), self.min_chars);
        scan_runs(&self.class, min_chars > 1, text, rows, spans)?;
        if min_chars > 2 {
            let text = &**text;
            spans
                .retain_from(first_row, |_, span| utf8::count_span_chars(text, *span) >= min_chars);
        }
        Ok(())
    }
}
