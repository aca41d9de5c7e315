//! Converts documents to a matrix whose columns are already known.

use crate::Result;
use crate::analyze::chunking::{Chunk, sum_work};
use crate::analyze::pipeline;
use crate::analyze::pipeline::TextPipeline;
use crate::base::buffer::Buffer;
use crate::base::parallel::Workers;
use crate::base::ragged::Ragged;
use crate::base::text::Text;
use crate::columns::{ColumnLookup, FeatureHasher, TermIndex};
use crate::matrix::CsrMatrix;
use crate::matrix::builder::{CsrBuilder, RowCounter};
use crate::matrix::row_counts::KeyKind;

#[derive(Default)]
pub(super) struct TransformState {
    scratch: pipeline::Scratch,
    words: Ragged<u32>,
    nodes: Buffer<u32>,
}

impl TransformState {
    /// Adds a row of keys to `out` for each document of the chunk.
    pub(super) fn encode_chunk(
        &mut self,
        pipeline: &TextPipeline,
        chunk: Chunk,
        columns: ColumnLookup,
        out: &mut Ragged<u32>,
    ) -> Result<()> {
        self.words.clear();
        match columns {
            ColumnLookup::Vocabulary(mut terms) => {
                pipeline.encode_terms(chunk, &mut self.scratch, &mut terms, out)
            }
            ColumnLookup::Hashed(mut hasher) => {
                pipeline.encode_terms(chunk, &mut self.scratch, &mut hasher, out)
            }
            ColumnLookup::Sorted(mut terms) => {
                pipeline.encode_terms(chunk, &mut self.scratch, &mut terms, out)
            }
            ColumnLookup::NgramTrie(trie) => {
                let (range, words) = (pipeline.ngrams.range(), &mut self.words);
                let start_count = pipeline.encode_tokens(
                    chunk,
                    range.max - 1,
                    &mut self.scratch,
                    &mut &trie.words,
                    words,
                )?;
                trie.lookup_ngrams(words, start_count, range, &mut self.nodes, out)
            }
        }
    }
}

#[derive(Clone, Copy)]
pub enum OutputColumns<'a> {
    Terms(&'a TermIndex),
    Hashed(FeatureHasher),
}

impl<'a> OutputColumns<'a> {
    /// Chooses the lookup for about `work` terms of `pipeline`.
    pub(super) fn choose_lookup(
        self,
        pipeline: &TextPipeline,
        work: usize,
        workers: &Workers,
    ) -> Result<(ColumnLookup<'a>, KeyKind)> {
        Ok(match self {
            Self::Terms(index) => (index.choose_lookup(pipeline, work, workers)?, KeyKind::Columns),
            Self::Hashed(hasher) => (ColumnLookup::Hashed(hasher), KeyKind::Signed),
        })
    }
}

pub struct Transform<'a> {
    pipeline: &'a TextPipeline,
    output_columns: OutputColumns<'a>,
    builder: CsrBuilder<'a>,
    counters: Vec<RowCounter<TransformState>>,
}

impl<'a> Transform<'a> {
    pub fn new(
        pipeline: &'a TextPipeline,
        output_columns: OutputColumns<'a>,
        builder: CsrBuilder<'a>,
    ) -> Self {
        Self { pipeline, output_columns, builder, counters: Vec::new() }
    }

    /// Adds a row for each text.
    pub fn add_texts(&mut self, texts: &[Text], workers: &Workers) -> Result<()> {
        let pipeline = self.pipeline;
        let (chunks, costs) = pipeline.make_chunks(texts)?;
        let (columns, kind) =
            self.output_columns.choose_lookup(pipeline, sum_work(&costs), workers)?;
        self.builder.append(&costs, kind, &mut self.counters, workers, |state, chunk, keys| {
            state.encode_chunk(pipeline, chunks[chunk], columns, keys)
        })
    }

    pub fn finish(self) -> CsrMatrix {
        self.builder.finish()
    }
}
