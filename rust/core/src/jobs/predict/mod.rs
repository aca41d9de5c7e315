//! Scores documents with a linear model. Each chunk is counted and scored while it is in the cache,
//! and no matrix is built.

pub mod decision;

use super::transform::{OutputColumns, TransformState};
use crate::Result;
use crate::analyze::chunking::{Chunk, group_chunks, sum_work};
use crate::analyze::pipeline::TextPipeline;
use crate::base::alloc;
use crate::base::buffer::Buffer;
use crate::base::parallel::Workers;
use crate::base::ragged::Ragged;
use crate::base::text::Text;
use crate::columns::ColumnLookup;
use crate::matrix::row_counts::{KeyKind, RowCounts};
use crate::matrix::scores::RowScorer;

/// One thread's buffers and caches. They serve only one [`TextScorer`].
#[derive(Default)]
pub struct ScorerState {
    transform: TransformState,
    keys: Ragged<u32>,
    sorted: Buffer<u32>,
    rows: RowCounts,
    fragment_entries: Buffer<u64>,
    frequencies: Buffer<f64>,
}

#[derive(Clone, Copy)]
pub struct TextScorer<'a> {
    pub pipeline: &'a TextPipeline,
    pub columns: OutputColumns<'a>,
    pub scorer: &'a RowScorer,
}

impl TextScorer<'_> {
    /// Appends the scores of each text to `out`.
    pub fn append_scores(
        &self,
        texts: &[Text],
        states: &mut Vec<ScorerState>,
        out: &mut Vec<f64>,
        workers: &Workers,
    ) -> Result<()> {
        let (chunks, costs) = self.pipeline.make_chunks(texts)?;
        let (work, score_count) = (sum_work(&costs), self.scorer.score_count());
        let lookup = self.columns.choose_lookup(self.pipeline, work, workers)?;
        let start = out.len();
        alloc::extend(out, std::iter::repeat_n(0.0, texts.len().saturating_mul(score_count)))?;

        // The last fragment of a split document has its scores.
        let lengths = chunks.iter().zip(&costs).map(|(chunk, cost)| {
            if cost.continues { 0 } else { chunk.texts().len() * score_count }
        });
        let mut outputs = Vec::new();
        alloc::reserve(&mut outputs, chunks.len())?;
        outputs.extend(alloc::split(&mut out[start..], lengths));
        let tasks = chunks.iter().zip(&mut outputs);
        // Scoring an entry for about this many classes costs as much as finding it.
        let work = work.saturating_mul(1 + score_count / 16);
        let fragment_counts =
            workers.map_with(states, work, tasks, |_, state, (&chunk, out)| {
                self.count_terms(chunk, lookup, state)?;
                if let Chunk::Documents(_) = chunk {
                    self.scorer.add_scores(&state.rows, &mut state.frequencies, out)?;
                    return Ok(RowCounts::default());
                }
                Ok(std::mem::take(&mut state.rows))
            })?;

        let split_documents = group_chunks(&costs, 0)
            .filter(|group| matches!(chunks[group.start], Chunk::Fragment { .. }))
            .map(|group| (std::mem::take(&mut outputs[group.end - 1]), &fragment_counts[group]));
        workers.for_each_with(states, work, split_documents, |_, state, (out, fragments)| {
            let entries = fragments.iter().map(|fragment| fragment.entries(0..1));
            state.rows.clear();
            state.rows.append_sum(entries, &mut state.fragment_entries)?;
            self.scorer.add_scores(&state.rows, &mut state.frequencies, out)
        })
    }

    /// Adds the scores of a few short texts to `out`, with no scheduling.
    pub fn add_chunk_scores(
        &self,
        texts: &[Text],
        state: &mut ScorerState,
        out: &mut [f64],
    ) -> Result<()> {
        let lookup = self.columns.choose_lookup(self.pipeline, 0, &Workers::single_threaded())?;
        self.count_terms(Chunk::Documents(texts), lookup, state)?;
        self.scorer.add_scores(&state.rows, &mut state.frequencies, out)
    }

    /// Builds the lookup table now, so that no later call waits for it.
    pub fn build_lookup(&self, workers: &Workers) -> Result<()> {
        self.columns.choose_lookup(self.pipeline, i32::MAX as usize, workers).map(drop)
    }

    fn count_terms(
        &self,
        chunk: Chunk,
        (columns, kind): (ColumnLookup, KeyKind),
        state: &mut ScorerState,
    ) -> Result<()> {
        state.keys.clear();
        state.rows.clear();
        state.transform.encode_chunk(self.pipeline, chunk, columns, &mut state.keys)?;
        state.rows.append_counts(&mut state.keys, kind, &mut state.sorted)
    }
}
