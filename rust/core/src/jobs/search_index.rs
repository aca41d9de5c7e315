//! Adds documents to a search index, and reads queries for it.

use super::fit::{IndexedCorpus, TermCounts, TokenizedCorpus, VocabularyOptions};
use super::term_lists::TermLists;
use crate::Result;
use crate::base::alloc;
use crate::base::parallel::Workers;
use crate::matrix::builder::CsrBuilder;
use crate::matrix::weights::Weighting;
use crate::matrix::{CsrMatrix, Values};
use crate::search::index::{CountMatrix, Queries, SearchIndex};

/// Tokenized documents. Making them needs no access to the index.
pub struct DocumentBatch {
    counts: TermCounts,
    corpus: IndexedCorpus,
}

impl DocumentBatch {
    pub fn new(corpus: TokenizedCorpus, workers: &Workers) -> Result<Self> {
        let options = VocabularyOptions { needs_counts: false, min_df: 1, needs_matrix: true };
        let (counts, corpus) = corpus.build_vocabulary(options, workers)?;
        Ok(Self { counts, corpus })
    }

    pub fn add_to(self, index: &mut SearchIndex, workers: &Workers) -> Result<()> {
        index.append(&self.counts.terms, |columns| {
            let builder = CsrBuilder::new(Values::F32(Vec::new()), false, Weighting::default());
            let CsrMatrix { values: Values::F32(counts), indices, indptr } =
                self.corpus.into_matrix(Some(columns), builder, workers)?
            else {
                unreachable!("a builder keeps its value type")
            };
            Ok(CountMatrix { indptr, columns: indices, counts })
        })
    }
}

pub fn make_queries(lists: &TermLists) -> Result<Queries<'_>> {
    let mut sequences = Vec::new();
    lists.iter_rows().try_for_each(|row| alloc::push(&mut sequences, row))?;
    Ok(Queries { term_lists: lists.iter_terms().collect(), sequences })
}
