//! Assigns IDs to terms in order of first occurrence.

use super::term_table::{BATCH_LEN, ProbeBatch, TermTable};
use super::{ABSENT, LookupInterruptCounter, TermLookup, check_term_count};
use crate::Result;
use crate::base::prefetch::prefetch;
use crate::base::ragged::Strings;
use crate::base::span::{Span, WINDOW_BYTES, copy_short};

/// Up to this many slots, a sparser table and fewer rebuilds are worth the memory.
const MAX_SPARSE_SLOTS: usize = 1 << 18;

#[derive(Default)]
pub struct Interner {
    table: TermTable,
    terms: Strings,
}

impl Interner {
    pub fn terms(&self) -> &Strings {
        &self.terms
    }

    pub fn into_terms(self) -> Strings {
        self.terms
    }

    /// Sizes a new table for about `work` term occurrences, which avoids the first rehashes.
    pub fn reserve_for_work(&mut self, work: usize) -> Result<()> {
        if !self.table.slots.is_empty() {
            return Ok(());
        }
        let term_count = (work / 8).min(MAX_SPARSE_SLOTS / 4);
        self.terms.items.reserve(16 * term_count)?;
        self.terms.ends.reserve(term_count)?;
        self.reserve(term_count)
    }

    /// Rehashes if `additional` terms could raise the load factor above one half. Terms are
    /// reinserted in ID order, so the frequent ones stay in the first slot that they probe.
    fn reserve(&mut self, additional: usize) -> Result<()> {
        let min_slot_count = 2 * (self.terms.len() + additional);
        if min_slot_count <= self.table.slots.len() {
            return Ok(());
        }
        check_term_count(self.terms.len() + additional)?;
        let len = min_slot_count.next_power_of_two();
        self.table = TermTable::new(if len < MAX_SPARSE_SLOTS { 2 * len } else { len })?;
        let mut batch = Vec::with_capacity(BATCH_LEN.min(self.terms.len()));
        for first in (0..self.terms.len()).step_by(BATCH_LEN) {
            for id in first..self.terms.len().min(first + BATCH_LEN) {
                let term = self.terms.range(id);
                let key = self.table.seeds.make_key(&self.terms.items, term.clone());
                let bucket_index = key.get_bucket_index(self.table.slots.len());
                prefetch(&self.table.slots, bucket_index);
                batch.push((bucket_index, key.to_slot(term.start, id as u32)));
            }
            batch.drain(..).for_each(|(bucket_index, slot)| self.table.insert(bucket_index, slot));
        }
        Ok(())
    }
}

impl TermLookup for Interner {
    fn lookup(&mut self, text: &[u8], spans: &[Span], ids: &mut [u32]) -> Result<()> {
        let (mut probes, mut interrupt_counter) =
            (ProbeBatch::default(), LookupInterruptCounter::default());
        for (spans, ids) in spans.chunks(BATCH_LEN).zip(ids.chunks_mut(BATCH_LEN)) {
            interrupt_counter.add_work(spans.len())?;
            self.reserve(spans.len())?;
            let Self { table, terms } = self;
            for &(i, key) in table.probe(&terms.items, (text, spans), false, ids, &mut probes) {
                let span = spans[i];
                ids[i] = match table.find(&terms.items, key, span.slice(text)) {
                    Ok(id) => id,
                    Err(vacant_index) => {
                        // The allocations come first, so that a failed one changes nothing.
                        let (id, offset) = (terms.len() as u32, terms.items.len());
                        let output = terms.items.spare_mut(span.len() + WINDOW_BYTES)?;
                        copy_short(text, span.start as usize, span.len(), output, 0);
                        terms.ends.push(offset + span.len())?;
                        terms.items.advance(span.len());
                        table.slots[vacant_index] = key.to_slot(offset, id);
                        id
                    }
                };
            }
        }
        Ok(())
    }
}

/// Maps each term to its ID, or to [`ABSENT`], and adds none.
impl TermLookup for &Interner {
    fn lookup(&mut self, text: &[u8], spans: &[Span], ids: &mut [u32]) -> Result<()> {
        if self.terms.is_empty() {
            ids.fill(ABSENT);
            return Ok(());
        }
        self.table.lookup(&self.terms.items, text, spans, ids)
    }
}
