//! Tokenizes documents, builds their vocabulary, and builds their matrix.

use std::sync::Arc;

use super::TermCounts;
use super::deferred_stems::sort_stems;
use super::min_df_filter::sort_frequent_terms;
use super::ngram_sort::NgramSorter;
use super::token_ids::{ChunkRows, CorpusTokenIds, IdMapping, TokenIds};
use crate::analyze::chunking::ChunkCost;
use crate::analyze::pipeline::TextPipeline;
use crate::analyze::{chunking, filters, pipeline};
use crate::base::alloc;
use crate::base::parallel::Workers;
use crate::base::ragged::{Ragged, Strings};
use crate::base::text::Text;
use crate::matrix::CsrMatrix;
use crate::matrix::builder::CsrBuilder;
use crate::matrix::row_counts::KeyKind;
use crate::tables::Interner;
use crate::tables::sort_terms::sort_unique_terms;
use crate::{Error, Result};

const MAX_DOCUMENTS: usize = u32::MAX as usize - 1;

/// What [`TokenizedCorpus::build_vocabulary`] must compute.
#[derive(Debug, Clone, Copy)]
pub struct VocabularyOptions {
    /// Whether to compute the frequencies of the terms.
    pub needs_counts: bool,
    /// Terms with a lower document frequency may be omitted.
    pub min_df: usize,
    /// Whether [`IndexedCorpus::into_matrix`] will be called.
    pub needs_matrix: bool,
}

#[derive(Default)]
struct FitState {
    scratch: pipeline::Scratch,
    terms: Interner,
    ids: Ragged<u32>,
}

pub struct TokenizedCorpus {
    pipeline: Arc<TextPipeline>,
    states: Vec<FitState>,
    chunks: Vec<ChunkRows>,
    costs: Vec<ChunkCost>,
    document_count: usize,
}

enum TermSource {
    TokenIds(CorpusTokenIds),
    Ngrams(NgramSorter),
}

/// The documents of a corpus, as the indices of their terms in its [`TermCounts`].
pub struct IndexedCorpus {
    source: TermSource,
    costs: Vec<ChunkCost>,
    /// Whether the corpus has any term, including omitted ones.
    pub has_terms: bool,
}

impl TokenizedCorpus {
    pub fn new(pipeline: Arc<TextPipeline>) -> Self {
        Self {
            pipeline,
            states: Vec::new(),
            chunks: Vec::new(),
            costs: Vec::new(),
            document_count: 0,
        }
    }

    pub fn document_count(&self) -> usize {
        self.document_count
    }

    /// Returns the estimated number of terms read so far.
    pub(super) fn estimate_work(&self) -> usize {
        chunking::sum_work(&self.costs)
    }

    pub fn add_texts(&mut self, texts: &[Text], workers: &Workers) -> Result<()> {
        self.document_count += texts.len();
        if self.document_count > MAX_DOCUMENTS {
            return Err(Error::TooManyDocuments {
                count: self.document_count,
                limit: MAX_DOCUMENTS,
            });
        }
        let pipeline = &*self.pipeline;
        let has_id_ngrams = pipeline.id_ngram_range().is_some();
        let (chunks, costs) = pipeline.make_chunks(texts)?;
        let (work, tasks) = (chunking::sum_work(&costs), chunks.into_iter());
        let work_per_thread = work / workers.choose_thread_count(work);
        let chunk_rows =
            workers.map_with(&mut self.states, work, tasks, |worker, state, chunk| {
                let FitState { scratch, terms, ids } = state;
                let start = ids.len();
                if start == 0 {
                    if pipeline.has_stems_as_terms() {
                        scratch.filters =
                            filters::Scratch::with_deferred_rewrites(work_per_thread)?;
                    } else {
                        terms.reserve_for_work(work_per_thread)?;
                    }
                    // The estimate may far exceed the number of IDs, so this only avoids the first
                    // reallocations.
                    ids.items.reserve(work_per_thread.min(1 << 20))?;
                }
                if has_id_ngrams {
                    pipeline.encode_tokens(chunk, 0, scratch, terms, ids)?;
                } else {
                    pipeline.encode_chunk(chunk, scratch, terms, ids)?;
                }
                Ok(ChunkRows { worker, rows: start..ids.len() })
            })?;
        alloc::extend(&mut self.chunks, chunk_rows.into_iter())?;
        alloc::extend(&mut self.costs, costs.into_iter())
    }

    pub fn build_vocabulary(
        self,
        options: VocabularyOptions,
        workers: &Workers,
    ) -> Result<(TermCounts, IndexedCorpus)> {
        let Self { pipeline, states, chunks, costs, document_count } = self;
        let has_tokens = states.iter().any(|state| !state.terms.terms().is_empty());
        let (terms, token_ids) = rank_terms(states, &pipeline, options, workers)?;
        let has_terms = has_tokens || !terms.is_empty();
        let token_ids = CorpusTokenIds { by_worker: token_ids, chunks };
        if let Some(range) = pipeline.id_ngram_range() {
            let mut sorter = NgramSorter::new(token_ids, &costs, terms.len(), range, workers)?;
            let counts = TermCounts {
                document_count,
                ..sorter.build_vocabulary(&terms, &costs, options, workers)?
            };
            let has_terms = !counts.terms.is_empty() || sorter.has_ngrams();
            return Ok((
                counts,
                IndexedCorpus { source: TermSource::Ngrams(sorter), costs, has_terms },
            ));
        }
        let [document_frequencies, collection_frequencies] = match options.needs_counts {
            true => token_ids.count_terms(&costs, terms.len(), workers)?,
            false => Default::default(),
        };
        let corpus = IndexedCorpus { source: TermSource::TokenIds(token_ids), costs, has_terms };
        Ok((
            TermCounts {
                document_count,
                terms: terms.into(),
                document_frequencies,
                collection_frequencies,
            },
            corpus,
        ))
    }
}

/// Sorts the terms of all threads, and maps each thread's IDs to their ranks.
fn rank_terms(
    states: Vec<FitState>,
    pipeline: &TextPipeline,
    options: VocabularyOptions,
    workers: &Workers,
) -> Result<(Strings, Vec<TokenIds>)> {
    let split_state =
        |FitState { scratch, terms, ids }| ((terms, scratch.filters), (ids, scratch.word_keys));
    let ((interners, scratches), id_lists): ((Vec<_>, Vec<_>), Vec<_>) =
        states.into_iter().map(split_state).unzip();
    let term_counts: Vec<_>;
    let expands_words = pipeline.expands_words();
    let (terms, mut ranks) = if pipeline.has_stems_as_terms() {
        term_counts = scratches.iter().map(filters::Scratch::token_count).collect();
        sort_stems(scratches, &pipeline.filters, workers)?
    } else {
        drop(scratches);
        let lists: Vec<_> = interners.into_iter().map(Interner::into_terms).collect();
        term_counts = lists.iter().map(Strings::len).collect();
        let lists = Vec::from_iter(&lists);
        if expands_words || pipeline.id_ngram_range().is_some() {
            sort_unique_terms(&lists, workers)?
        } else {
            let ids: Vec<_> = id_lists.iter().map(|(ids, _)| &*ids.items).collect();
            sort_frequent_terms(&lists, &ids, options.min_df, workers)?
        }
    };
    let work = ranks.len();
    let ranks: Vec<_> = alloc::split(&mut ranks, term_counts).collect();
    let token_ids =
        workers.map(work, id_lists.into_iter().zip(ranks), |((ids, mut words), ranks)| {
            let mapping = if expands_words {
                words.items.iter_mut().for_each(|id| *id = ranks[*id as usize]);
                IdMapping::Words(words)
            } else {
                IdMapping::Terms(alloc::collect(ranks.iter().copied())?)
            };
            Ok(Some(TokenIds { ids, mapping }))
        })?;
    Ok((terms, token_ids.into_iter().flatten().collect()))
}

impl IndexedCorpus {
    /// Builds the matrix. `columns` has the column of each term of the vocabulary, or `ABSENT`.
    /// Without it, the column of a term is its index.
    pub fn into_matrix(
        mut self,
        columns: Option<&[u32]>,
        mut builder: CsrBuilder,
        workers: &Workers,
    ) -> Result<CsrMatrix> {
        if let (TermSource::TokenIds(token_ids), Some(columns)) = (&mut self.source, columns) {
            token_ids.remap_terms(columns, workers)?;
        }
        builder.encode_idf(workers)?;
        let source = &self.source;
        builder.append(
            &self.costs,
            KeyKind::Columns,
            &mut Vec::new(),
            workers,
            |(), chunk_index, keys| match source {
                TermSource::TokenIds(token_ids) => token_ids.read_keys(chunk_index, keys),
                TermSource::Ngrams(sorter) => sorter.read_keys(chunk_index, columns, keys),
            },
        )?;
        Ok(builder.finish())
    }
}
