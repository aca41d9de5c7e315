//! Dictionary encoding of a long idf in two bytes per column, so that far more of it stays in the
//! cache.
//!
//! Columns with the same document frequency have the same idf, so there are few distinct values.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::Factors;
use crate::Result;
use crate::base::alloc;
use crate::base::parallel::Workers;
use crate::base::prefetch::{prefetch, prefetch_sequential};

/// A shorter idf fits in the cache without encoding.
const MIN_COLUMNS: usize = 1 << 19;
const COLUMNS_PER_TASK: usize = 1 << 15;
/// The number of slots that a value probes before the dictionary counts as full.
const MAX_PROBES: usize = 32;
/// A NaN that no arithmetic produces.
const VACANT: u64 = u64::MAX;

#[derive(Debug)]
pub struct DictionaryEncodedIdf {
    /// For each column, the index of its value in `values`.
    codes: Vec<u16>,
    values: Vec<f64>,
}

impl DictionaryEncodedIdf {
    /// `None` if the idf is short, or has too many distinct values.
    pub fn new(idf: &[f64], workers: &Workers) -> Result<Option<Self>> {
        if idf.len() < MIN_COLUMNS {
            return Ok(None);
        }
        let len = (idf.len() / 128).next_power_of_two().min(1 << u16::BITS);
        let slots = alloc::collect((0..len).map(|_| AtomicU64::new(VACANT)))?;
        let (mut codes, is_full) = (alloc::zeroed(idf.len())?, AtomicBool::new(false));
        let tasks = idf.chunks(COLUMNS_PER_TASK).zip(codes.chunks_mut(COLUMNS_PER_TASK));
        workers.for_each(idf.len() / 8, tasks, |(values, codes)| {
            for (value, code) in values.iter().zip(codes) {
                prefetch_sequential(std::slice::from_ref(value));
                let Some(index) = find_or_insert(value.to_bits(), &slots) else {
                    is_full.store(true, Relaxed);
                    break;
                };
                *code = index as u16;
            }
            Ok(())
        })?;
        let values = alloc::collect(slots.iter().map(|slot| f64::from_bits(slot.load(Relaxed))))?;
        Ok((!is_full.into_inner()).then_some(Self { codes, values }))
    }

    pub(super) fn factors(&self) -> impl Factors {
        (&self.codes[..], &self.values[..])
    }
}

/// Returns the index of the slot that contains `bits`, after inserting it if necessary.
#[inline(always)]
fn find_or_insert(bits: u64, slots: &[AtomicU64]) -> Option<usize> {
    let first_slot = (bits.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 48) as usize;
    (first_slot..first_slot + MAX_PROBES).map(|index| index & (slots.len() - 1)).find(|&index| {
        let try_insert = || slots[index].compare_exchange(VACANT, bits, Relaxed, Relaxed);
        match slots[index].load(Relaxed) {
            VACANT => bits != VACANT && try_insert().err().is_none_or(|stored| stored == bits),
            stored => stored == bits,
        }
    })
}

impl Factors for (&[u16], &[f64]) {
    #[inline(always)]
    fn get_factor(self, column: usize) -> Option<f64> {
        self.1.get(usize::from(*self.0.get(column)?)).copied()
    }

    #[inline(always)]
    fn column_count(self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn prefetch(self, column: usize) {
        prefetch(self.0, column);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn make_idf(distinct_count: usize) -> Vec<f64> {
        (0..MIN_COLUMNS).map(|column| (column % distinct_count) as f64 / 7.0).collect()
    }

    fn encode_idf(idf: &[f64]) -> Option<DictionaryEncodedIdf> {
        DictionaryEncodedIdf::new(idf, &Workers::new(3.try_into().ok())).unwrap()
    }

    #[test]
    fn decoded_values_match_input() {
        let idf = make_idf(1500);
        let encoded = encode_idf(&idf).unwrap();
        let actual: Vec<_> =
            (0..).map_while(|column| encoded.factors().get_factor(column)).collect();
        assert_eq!(actual, idf);
    }

    #[test]
    fn new_returns_none_for_too_many_distinct_values() {
        assert!(encode_idf(&make_idf(MIN_COLUMNS)).is_none());
        assert!(encode_idf(&[make_idf(3), vec![f64::from_bits(VACANT)]].concat()).is_none());
    }
}
