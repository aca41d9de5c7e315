//! Builds one list of terms from partitions that threads write in parallel.

use std::ops::Range;

use crate::Result;
use crate::base::ragged::Strings;
use crate::base::uninit::{UninitWriter, extend_partitioned};
use crate::tables::check_term_count;

/// Builds a list of terms from partitions with the given numbers of terms and of bytes. `fill` must
/// write every partition in full.
pub fn write_terms(
    sizes: &[(usize, usize)],
    fill: impl FnOnce(Vec<TermWriter<'_>>) -> Result<()>,
) -> Result<Strings> {
    let (term_counts, byte_counts): (Vec<_>, Vec<_>) = sizes.iter().copied().unzip();
    check_term_count(term_counts.iter().sum())?;
    let (mut ends, mut text) = (Vec::new(), Vec::new());
    extend_partitioned(&mut ends, &term_counts, |ends| {
        extend_partitioned(&mut text, &byte_counts, |texts| {
            fill(
                ends.into_iter().zip(texts).map(|(ends, text)| TermWriter { ends, text }).collect(),
            )
        })
    })?;
    Ok(Strings { ends: ends.into(), items: text.into() })
}

/// Writes one partition of a list of terms.
pub struct TermWriter<'a> {
    ends: UninitWriter<'a, usize>,
    text: UninitWriter<'a, u8>,
}

impl TermWriter<'_> {
    /// Appends `text[range]` to the current term.
    #[inline(always)]
    pub fn append(&mut self, text: &[u8], range: Range<usize>) {
        self.text.write_short(text, range);
    }

    #[inline(always)]
    pub fn end_term(&mut self) {
        self.ends.push(self.text.next_index());
    }

    /// The index in the whole list of the term that is written next.
    #[inline(always)]
    pub fn next_term_index(&self) -> usize {
        self.ends.next_index()
    }
}
