//! The terms of a model, and the choice of the fastest lookup structure for each call.

use std::cmp::Ordering;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use once_cell::race::{OnceBool, OnceBox};

use super::{ColumnLookup, NgramTrie};
use crate::Result;
use crate::analyze::pipeline::TextPipeline;
use crate::base::parallel::{Workers, split_evenly};
use crate::base::ragged::Strings;
use crate::base::span::load_prefix;
use crate::tables::Vocabulary;

/// A binary search takes as long as indexing this many terms.
const SEARCH_COST: usize = 8;
/// A trie takes a pass for each n-gram size, which is wasteful if most documents are shorter.
const MAX_TRIE_DEPTH: usize = 12;

/// Tables are built on first use. Threads may race to build one, because a lock could deadlock with
/// the caller's locks.
#[derive(Default)]
pub struct TermIndex {
    pub terms: Arc<Strings>,
    /// `None` if the column of each term is its index.
    columns: Option<Vec<u32>>,
    is_sorted: OnceBool,
    search_count: AtomicUsize,
    vocabulary: OnceBox<Vocabulary>,
    /// Indexed by the maximum n-gram size.
    tries: [OnceBox<NgramTrie>; MAX_TRIE_DEPTH + 1],
}

impl TermIndex {
    /// The terms are distinct.
    pub fn new(terms: Arc<Strings>, columns: Option<Vec<u32>>) -> Self {
        Self { terms, columns, ..Self::default() }
    }

    /// Whether each term is greater than the one before.
    pub fn is_sorted(&self, workers: &Workers) -> Result<bool> {
        self.is_sorted.get_or_try_init(|| {
            let (terms, pair_count) = (&*self.terms, self.terms.len().saturating_sub(1));
            let results = workers.map(
                pair_count,
                split_evenly(pair_count, workers.choose_thread_count(pair_count)),
                |mut partition| {
                    Ok(partition.all(|i| {
                        compare_terms(&terms.items, terms.range(i), terms.range(i + 1)).is_lt()
                    }))
                },
            )?;
            Ok(!results.contains(&false))
        })
    }

    pub fn get_vocabulary(&self, workers: &Workers) -> Result<&Vocabulary> {
        let build = || Vocabulary::new(self.terms.clone(), self.columns.as_deref(), workers);
        self.vocabulary.get_or_try_init(|| build().map(Box::new))
    }

    /// Chooses the lookup for about `work` terms of `pipeline`. Small calls use binary search until
    /// their total cost equals that of building a table, so the first document has low latency even
    /// with a large model.
    pub fn choose_lookup(
        &self,
        pipeline: &TextPipeline,
        work: usize,
        workers: &Workers,
    ) -> Result<ColumnLookup<'_>> {
        let budget = self.terms.len() / SEARCH_COST;
        let is_within_budget = || {
            self.search_count.load(Relaxed) <= budget
                && self.search_count.fetch_add(work, Relaxed) + work <= budget
        };
        match (pipeline.id_ngram_range(), &self.columns) {
            (_, None) if is_within_budget() && self.is_sorted(workers)? => {
                Ok(ColumnLookup::Sorted(&self.terms))
            }
            (Some(range), None) if range.max <= MAX_TRIE_DEPTH => {
                let build = || NgramTrie::new(&self.terms, range.max, workers).map(Box::new);
                self.tries[range.max].get_or_try_init(build).map(ColumnLookup::NgramTrie)
            }
            _ => self.get_vocabulary(workers).map(ColumnLookup::Vocabulary),
        }
    }
}

/// Two short terms take one comparison of integers.
#[inline(always)]
fn compare_terms(text: &[u8], a: std::ops::Range<usize>, b: std::ops::Range<usize>) -> Ordering {
    load_prefix(text, a.clone())
        .cmp(&load_prefix(text, b.clone()))
        .then_with(|| text[a].cmp(&text[b]))
}
