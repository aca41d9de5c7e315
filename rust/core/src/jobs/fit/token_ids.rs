//! The tokenized documents, as thread-local IDs.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::term_stats::TermStats;
use crate::Result;
use crate::analyze::chunking::ChunkCost;
use crate::analyze::{chunking, ngrams};
use crate::base::alloc;
use crate::base::parallel::Workers;
use crate::base::prefetch::gather_by_index;
use crate::base::ragged::Ragged;
use crate::tables::ABSENT;

/// The rows that one chunk added to a worker's [`TokenIds`].
#[derive(Default, Clone)]
pub struct ChunkRows {
    pub worker: usize,
    pub rows: Range<usize>,
}

/// Maps a worker's IDs to the ranks of terms.
pub enum IdMapping {
    /// Each ID is a term with this rank, or [`ABSENT`] if the term was omitted.
    Terms(Vec<u32>),
    /// Each ID is a word, whose character n-grams have these ranks.
    Words(Ragged<u32>),
}

pub struct TokenIds {
    pub ids: Ragged<u32>,
    pub mapping: IdMapping,
}

pub struct CorpusTokenIds {
    pub by_worker: Vec<TokenIds>,
    /// In the order of the documents.
    pub chunks: Vec<ChunkRows>,
}

#[derive(Default)]
struct CountState {
    term_stats: Vec<TermStats<i64>>,
    document_count: u32,
    terms: Ragged<u32>,
}

impl CorpusTokenIds {
    /// Appends the rows of a chunk to `out`, as the ranks of their terms.
    pub fn read_keys(&self, chunk_index: usize, out: &mut Ragged<u32>) -> Result<()> {
        let ChunkRows { worker, rows } = self.chunks[chunk_index].clone();
        let TokenIds { ids, mapping } = &self.by_worker[worker];
        match mapping {
            IdMapping::Words(terms) => ngrams::expand_words(ids, rows, terms, out),
            IdMapping::Terms(ranks) => {
                gather_by_index(ranks, ids.flat_items(rows.clone()), out.grow_like(ids, rows)?);
                Ok(())
            }
        }
    }

    /// Replaces each rank with `columns[rank]`.
    pub fn remap_terms(&mut self, columns: &[u32], workers: &Workers) -> Result<()> {
        let Some(last) = columns.len().checked_sub(1) else { return Ok(()) };
        workers.for_each(columns.len(), self.by_worker.iter_mut(), |token_ids| {
            let terms = match &mut token_ids.mapping {
                IdMapping::Terms(ranks) => &mut ranks[..],
                IdMapping::Words(terms) => &mut terms.items[..],
            };
            for term in terms {
                let column = columns[last.min(*term as usize)];
                *term = select_unpredictable(*term as usize <= last, column, ABSENT);
            }
            Ok(())
        })
    }

    /// Returns the document frequency and the collection frequency of each of `term_count` terms.
    pub fn count_terms(
        &self,
        costs: &[ChunkCost],
        term_count: usize,
        workers: &Workers,
    ) -> Result<[Vec<i64>; 2]> {
        let mut states: Vec<CountState> = Vec::new();
        let work = chunking::sum_work(costs);
        workers.for_each_with(
            &mut states,
            work,
            chunking::group_chunks(costs, 0),
            |_, state, chunks| {
                if state.term_stats.is_empty() {
                    // The last entry collects all omitted terms.
                    state.term_stats = alloc::zeroed(term_count + 1)?;
                }
                for chunk_index in chunks {
                    state.terms.clear();
                    self.read_keys(chunk_index, &mut state.terms)?;
                    let term_stats = &mut state.term_stats[..];
                    for row in state.terms.rows() {
                        let document = state.document_count + 1;
                        for &term in row {
                            term_stats[term_count.min(term as usize)].add_occurrence(document);
                        }
                        state.document_count += u32::from(!costs[chunk_index].continues);
                    }
                }
                Ok(())
            },
        )?;

        const TERMS_PER_TASK: usize = 1 << 15;
        let [mut document_frequencies, mut collection_frequencies] =
            [alloc::zeroed(term_count)?, alloc::zeroed(term_count)?];
        let partitions = document_frequencies
            .chunks_mut(TERMS_PER_TASK)
            .zip(collection_frequencies.chunks_mut(TERMS_PER_TASK));
        workers.for_each(
            term_count / 4,
            partitions.enumerate(),
            |(task, (document_frequencies, collection_frequencies))| {
                for state in states.iter().filter(|state| !state.term_stats.is_empty()) {
                    let partial_stats = &state.term_stats[task * TERMS_PER_TASK..];
                    for ((document_frequency, collection_frequency), stats) in document_frequencies
                        .iter_mut()
                        .zip(&mut *collection_frequencies)
                        .zip(partial_stats)
                    {
                        *document_frequency += i64::from(stats.document_frequency);
                        *collection_frequency += stats.collection_frequency;
                    }
                }
                Ok(())
            },
        )?;
        Ok([document_frequencies, collection_frequencies])
    }
}
