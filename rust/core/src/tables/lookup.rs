//! The interface that maps terms to 32-bit keys.

use crate::base::ragged::{Ragged, Strings};
use crate::base::span::{Span, TermSpans, WINDOW_BYTES};
use crate::base::{alloc, span};
use crate::{Error, Result};

/// The key of a term that has no column.
pub const ABSENT: u32 = u32::MAX;

/// The number of terms that are looked up between two checks for an interrupt.
pub(crate) const TERMS_PER_INTERRUPT_CHECK: usize = 1 << 14;
pub(crate) type LookupInterruptCounter =
    crate::base::parallel::InterruptCounter<TERMS_PER_INTERRUPT_CHECK>;

pub(crate) fn check_term_count(count: usize) -> Result<()> {
    const MAX_TERMS: usize = i32::MAX as usize;
    if count <= MAX_TERMS { Ok(()) } else { Err(Error::TooManyTerms { count, limit: MAX_TERMS }) }
}

pub trait TermLookup {
    /// Writes the key of each span of `text`, which must be padded by one window after the last
    /// span.
    fn lookup(&mut self, text: &[u8], spans: &[Span], keys: &mut [u32]) -> Result<()>;

    /// Returns the key of each of `terms`.
    fn lookup_all(&mut self, terms: &mut Strings) -> Result<Vec<u32>> {
        span::check_offset(terms.items.len())?;
        let spans = alloc::collect(terms.ranges().map(|range| Span::new(range.start, range.end)))?;
        let mut keys = alloc::zeroed(terms.len())?;
        self.lookup(terms.items.zero_padded(WINDOW_BYTES)?, &spans, &mut keys)?;
        Ok(keys)
    }

    /// Adds a row of keys to `out` for each row of terms.
    fn lookup_rows(&mut self, terms: &mut TermSpans, out: &mut Ragged<u32>) -> Result<()> {
        let keys = out.grow_like(&terms.spans, 0..terms.spans.len())?;
        self.lookup(terms.text.zero_padded(WINDOW_BYTES)?, &terms.spans.items, keys)
    }
}
