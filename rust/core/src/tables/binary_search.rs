//! Lookup in a sorted list of terms, which needs no table.

use std::cmp::Ordering;

use super::{ABSENT, TermLookup};
use crate::Result;
use crate::base::ragged::Strings;
use crate::base::span::Span;

/// Maps each term to its index in the sorted list, or to [`ABSENT`].
impl TermLookup for &Strings {
    fn lookup(&mut self, text: &[u8], spans: &[Span], indices: &mut [u32]) -> Result<()> {
        for (index, span) in indices.iter_mut().zip(spans) {
            let (term, mut rows) = (span.slice(text), 0..self.len());
            *index = ABSENT;
            while !rows.is_empty() {
                let middle = rows.start.midpoint(rows.end);
                match self.row(middle).cmp(term) {
                    Ordering::Less => rows.start = middle + 1,
                    Ordering::Greater => rows.end = middle,
                    Ordering::Equal => (*index, rows) = (middle as u32, 0..0),
                }
            }
        }
        Ok(())
    }
}
