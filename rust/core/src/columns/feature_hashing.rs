//! The hashing trick.

use std::num::NonZeroU32;

use crate::analyze::utf8;
use crate::base::span::Span;
use crate::simd::dispatch;
use crate::tables::{LookupInterruptCounter, TERMS_PER_INTERRUPT_CHECK, TermLookup};
use crate::{Error, Result, simd};

/// A key is twice the column, plus one if the term counts as negative.
#[derive(Debug, Clone, Copy)]
pub struct FeatureHasher {
    /// At most 2³¹.
    pub column_count: NonZeroU32,
    pub alternate_sign: bool,
    /// Whether terms are text, in which a lone surrogate is an error, rather than any bytes.
    pub text_only: bool,
}

impl TermLookup for FeatureHasher {
    fn lookup(&mut self, text: &[u8], spans: &[Span], keys: &mut [u32]) -> Result<()> {
        if self.text_only && dispatch!(_ => utf8::has_surrogate(text)) {
            let mut terms = spans.iter().map(|span| span.slice(text));
            if let Some(term) = terms.find(|term| utf8::has_surrogate(term)) {
                return Err(Error::Surrogate(term.to_vec()));
            }
        }
        let mut interrupt_counter = LookupInterruptCounter::default();
        for (spans, keys) in
            spans.chunks(TERMS_PER_INTERRUPT_CHECK).zip(keys.chunks_mut(TERMS_PER_INTERRUPT_CHECK))
        {
            simd::hash_murmur3(text, spans, keys);
            interrupt_counter.add_work(spans.len())?;
        }
        let column_count = self.column_count.get();
        if column_count.is_power_of_two() {
            dispatch!(_ => {
                self.convert_hashes_to_keys(keys, |magnitude| magnitude & (column_count - 1))
            });
        } else {
            // A remainder by two multiplications (Lemire, Kaser and Kurz, 2019).
            let inverse = u64::MAX / u64::from(column_count) + 1;
            self.convert_hashes_to_keys(keys, |magnitude| {
                ((u128::from(inverse.wrapping_mul(magnitude.into())) * u128::from(column_count))
                    >> 64) as u32
            });
        }
        Ok(())
    }
}

impl FeatureHasher {
    #[inline(always)]
    fn convert_hashes_to_keys(&self, hashes: &mut [u32], to_column: impl Fn(u32) -> u32) {
        let sign_mask = u32::from(self.alternate_sign);
        for hash in hashes {
            *hash = to_column((*hash as i32).unsigned_abs()) << 1 | *hash >> 31 & sign_mask;
        }
    }
}
