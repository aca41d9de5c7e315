//! Keeps the best hits of one query.

use std::collections::BinaryHeap;

use crate::{Error, Result};

/// Which hits a query returns.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// The maximum number of hits.
    pub k: usize,
    /// The minimum score.
    pub threshold: f64,
}

/// Computes the exact scores of one query.
pub(super) trait Scorer {
    fn is_allowed(&self, row: usize) -> bool;
    /// Prefetches what [`Self::compute_score`] reads.
    fn prefetch(&self, row: usize);
    fn compute_score(&self, row: usize) -> f64;
}

/// A score and a row in one integer, which is smaller for a higher score and then for a lower row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Hit(u128);

impl Hit {
    /// Maps the bits of a float to an integer in the reverse order. It is its own inverse.
    #[inline(always)]
    fn reverse_order(bits: u64) -> u64 {
        bits ^ (!(bits.cast_signed() >> 63).cast_unsigned() >> 1)
    }

    #[inline(always)]
    fn new(row: usize, score: f64) -> Self {
        Self(u128::from(Self::reverse_order(score.to_bits())) << 64 | row as u128)
    }

    pub fn row(self) -> u32 {
        self.0 as u32
    }

    #[inline(always)]
    pub fn score(self) -> f64 {
        f64::from_bits(Self::reverse_order((self.0 >> 64) as u64))
    }
}

#[derive(Default)]
pub(super) struct Collector {
    /// The worst hit is at the top.
    heap: BinaryHeap<Hit>,
    k: usize,
    min_score: f64,
}

impl Collector {
    pub fn reset(&mut self, limits: Limits) {
        self.heap.clear();
        (self.k, self.min_score) = (limits.k, limits.threshold);
    }

    pub fn k(&self) -> usize {
        self.k
    }

    /// No lower score can become a hit.
    #[inline(always)]
    pub fn min_score(&self) -> f64 {
        self.min_score
    }

    /// Scores those of `rows` that are allowed. A score of zero is never a hit.
    #[inline(always)]
    pub fn score_rows(
        &mut self,
        rows: impl Iterator<Item = usize>,
        scorer: &impl Scorer,
    ) -> Result<()> {
        for row in rows.filter(|&row| scorer.is_allowed(row)) {
            let score = scorer.compute_score(row);
            if !score.is_finite() {
                return Err(Error::ProductOverflow { row });
            }
            if score >= self.min_score && score != 0.0 {
                self.insert(Hit::new(row, score))?;
            }
        }
        Ok(())
    }

    #[inline]
    fn insert(&mut self, hit: Hit) -> Result<()> {
        if self.heap.len() < self.k {
            self.heap.try_reserve(1).map_err(|_| Error::OutOfMemory)?;
            self.heap.push(hit);
        } else if let Some(mut worst) = self.heap.peek_mut()
            && hit < *worst
        {
            *worst = hit;
        }
        if self.heap.len() == self.k
            && let Some(worst) = self.heap.peek()
        {
            self.min_score = worst.score();
        }
        Ok(())
    }

    /// Returns the hits in no particular order.
    pub fn hits(&self) -> &[Hit] {
        self.heap.as_slice()
    }
}
