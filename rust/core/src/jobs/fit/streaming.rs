//! Counts terms in memory proportional to the vocabulary, not to the number of documents.

use std::sync::Arc;

use super::{TermCounts, TokenizedCorpus, VocabularyOptions};
use crate::Result;
use crate::analyze::pipeline::TextPipeline;
use crate::base::parallel::Workers;
use crate::base::text::Text;

/// The minimum number of terms to read between merges.
const MIN_WORK_PER_MERGE: usize = 12 << 20;
/// The cost of a merge is proportional to the vocabulary, so the work between merges must be too.
const WORK_PER_TERM: usize = 16;

pub struct StreamingCounter {
    pipeline: Arc<TextPipeline>,
    pending: TokenizedCorpus,
    merged: TermCounts,
}

impl StreamingCounter {
    pub fn new(pipeline: Arc<TextPipeline>) -> Self {
        Self {
            pending: TokenizedCorpus::new(pipeline.clone()),
            pipeline,
            merged: TermCounts::default(),
        }
    }

    pub fn add_texts(&mut self, texts: &[Text], workers: &Workers) -> Result<()> {
        if self.pending.estimate_work()
            > MIN_WORK_PER_MERGE.max(WORK_PER_TERM * self.merged.terms.len())
        {
            self.merge(workers)?;
        }
        self.pending.add_texts(texts, workers)
    }

    pub fn finish(mut self, workers: &Workers) -> Result<TermCounts> {
        self.merge(workers)?;
        Ok(self.merged)
    }

    fn merge(&mut self, workers: &Workers) -> Result<()> {
        let pending =
            std::mem::replace(&mut self.pending, TokenizedCorpus::new(self.pipeline.clone()));
        let options = VocabularyOptions { needs_counts: true, min_df: 1, needs_matrix: false };
        let counts = pending.build_vocabulary(options, workers)?.0;
        self.merged = match self.merged.document_count {
            0 => counts,
            _ => TermCounts::merge(&[&self.merged, &counts], workers)?,
        };
        Ok(())
    }
}
