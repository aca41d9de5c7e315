//! The stages from text to terms, compiled once and shared by all threads.

use std::sync::Arc;

use crate::Result;
use crate::analyze::chunking::{Chunk, ChunkCost, SplitPolicy};
use crate::analyze::filters::TokenFilters;
use crate::analyze::ngrams::{NgramRange, Ngrams, expand_words};
use crate::analyze::normalize::Normalizer;
use crate::analyze::tokenize::{Compounds, Tokenizer};
use crate::analyze::{chunking, filters, ngrams, normalize, tokenize};
use crate::base::buffer::Buffer;
use crate::base::parallel::InterruptCounter;
use crate::base::ragged::{Ragged, Strings};
use crate::base::span;
use crate::base::span::{Span, TermSpans};
use crate::base::text::Text;
use crate::tables::{Interner, TermLookup};

/// The minimum text to tokenize at a time when an n-gram extends past the end of a fragment.
const MIN_OVERLAP_UNITS: usize = 64;

/// The maximum n-gram size that is formed from word IDs. It bounds the recursion depth of a fit.
const MAX_ID_NGRAM_SIZE: usize = 256;

pub struct TextPipeline {
    pub normalizer: Arc<Normalizer>,
    pub tokenizer: Arc<Tokenizer>,
    pub compounds: Option<Arc<Compounds>>,
    pub filters: TokenFilters,
    /// Whether filters may read the text between tokens. A user's tokenizer hides it.
    pub has_gaps: bool,
    pub ngrams: Ngrams,
}

/// One thread's reusable buffers.
#[derive(Default)]
pub(crate) struct Scratch {
    terms: TermSpans,
    text_ends: Buffer<usize>,
    normalizer: normalize::Scratch,
    tokenizer: tokenize::Scratch,
    compounds: Ragged<Span>,
    pub filters: filters::Scratch,
    swap_buffer: TermSpans,
    interrupt_counter: InterruptCounter<{ 1 << 20 }>,
    /// For `char_wb`: the distinct words, and the keys of each word's n-grams.
    words: Interner,
    pub word_keys: Ragged<u32>,
}

impl TextPipeline {
    pub(crate) fn make_chunks<'a>(
        &self,
        texts: &'a [Text<'a>],
    ) -> Result<(Vec<Chunk<'a>>, Vec<ChunkCost>)> {
        // A size of zero adds an empty term for the end of the text, which a fragment does not
        // have. HTML tags, stop phrases and n-gram boundaries can depend on text before a split.
        let is_unsplittable = self.ngrams.range().min == 0
            || self.normalizer.strip_html
            || self.filters.stop_words.as_ref().is_some_and(|words| words.spans_whitespace())
            || matches!(self.ngrams, Ngrams::SkipGram(..));
        let split_policy =
            if is_unsplittable { SplitPolicy::Never } else { self.tokenizer.split_policy() };
        chunking::make_chunks(texts, self.ngrams.density(), split_policy)
    }

    /// Returns chunks that split no document.
    pub(crate) fn make_unsplit_chunks<'a>(
        &self,
        texts: &'a [Text<'a>],
    ) -> Result<(Vec<Chunk<'a>>, Vec<ChunkCost>)> {
        chunking::make_chunks(texts, self.ngrams.density(), SplitPolicy::Never)
    }

    /// Returns true if [`Self::encode_chunk`] writes word IDs, which index [`Scratch::word_keys`].
    pub(crate) fn expands_words(&self) -> bool {
        matches!(self.ngrams, Ngrams::CharWb(_))
    }

    /// Returns true if each term is the stem of one token, so a fit can stem its vocabulary last.
    pub(crate) fn has_stems_as_terms(&self) -> bool {
        self.filters.stemmer.is_some()
            && self.filters.mapper.is_none()
            && matches!(self.ngrams, Ngrams::Words(NgramRange::UNIGRAMS))
    }

    /// Appends a row to `out` for each document of `chunk`, with the keys of its terms, or with its
    /// word IDs if [`Self::expands_words`].
    pub(crate) fn encode_chunk(
        &self,
        chunk: Chunk,
        scratch: &mut Scratch,
        lookup: &mut impl TermLookup,
        out: &mut Ragged<u32>,
    ) -> Result<()> {
        match self.ngrams {
            Ngrams::Words(NgramRange::UNIGRAMS) | Ngrams::Chars(NgramRange::UNIGRAMS) => {
                return self.encode_tokens(chunk, 0, scratch, lookup, out).map(drop);
            }
            Ngrams::Words(range) | Ngrams::Chars(range) => {
                let start_count = self.tokenize(chunk, range.max.saturating_sub(1), scratch)?;
                if let Ngrams::Words(_) = self.ngrams {
                    ngrams::join_tokens(&mut scratch.terms, &mut scratch.swap_buffer.text)?;
                }
                ngrams::build_ngrams(
                    &scratch.terms.spans,
                    start_count,
                    range,
                    &mut scratch.swap_buffer.spans,
                )?;
                std::mem::swap(&mut scratch.terms.spans, &mut scratch.swap_buffer.spans);
            }
            Ngrams::SkipGram(range, max_skips) => {
                self.tokenize(chunk, 0, scratch)?;
                let Scratch { terms, filters, swap_buffer, .. } = scratch;
                ngrams::build_skip_grams(
                    terms,
                    &filters.segment_ids,
                    (range, max_skips),
                    swap_buffer,
                )?;
                std::mem::swap(terms, swap_buffer);
            }
            Ngrams::CharWb(range) => {
                self.tokenize(chunk, 0, scratch)?;
                let Scratch { terms, words, word_keys, swap_buffer, interrupt_counter, .. } =
                    scratch;
                words.lookup_rows(terms, out)?;
                terms.clear();
                for word_id in word_keys.len()..words.terms().len() {
                    let word = words.terms().row(word_id);
                    interrupt_counter.add_work(word.len())?;
                    ngrams::build_char_wb_ngrams(word, range, &mut swap_buffer.spans.items, terms)?;
                }
                return lookup.lookup_rows(terms, word_keys);
            }
        }
        lookup.lookup_rows(&mut scratch.terms, out)
    }

    /// Returns the range of the word n-grams if they can be built from word IDs. That requires
    /// n-grams to split into words at their spaces and to sort as their words do, so no word may
    /// contain a space or a smaller byte.
    pub fn id_ngram_range(&self) -> Option<NgramRange> {
        let Ngrams::Words(range) = self.ngrams else { return None };
        let preserves_order = || {
            self.filters.mapper.is_none()
                && !(0..=b' ').any(|byte| self.tokenizer.may_contain(byte))
        };
        (range.min > 0 && (2..=MAX_ID_NGRAM_SIZE).contains(&range.max) && preserves_order())
            .then_some(range)
    }

    /// Like [`Self::encode_chunk`], but for tokens, not n-grams. [`Self::tokenize`] describes
    /// `overlap` and the result.
    pub(crate) fn encode_tokens(
        &self,
        chunk: Chunk,
        overlap: usize,
        scratch: &mut Scratch,
        lookup: &mut impl TermLookup,
        out: &mut Ragged<u32>,
    ) -> Result<usize> {
        if overlap == 0 && self.filters.rewrites_tokens() {
            scratch.terms.clear();
            self.find_tokens(chunk.texts(), scratch)?;
            let Scratch { terms, filters, .. } = scratch;
            self.filters.lookup(terms, self.has_gaps, filters, lookup, out)?;
            return Ok(usize::MAX);
        }
        let start_count = self.tokenize(chunk, overlap, scratch)?;
        lookup.lookup_rows(&mut scratch.terms, out)?;
        Ok(start_count)
    }

    /// Tokenizes `chunk`. A fragment also gets at least `overlap` tokens of its remainder, if that
    /// has so many. Returns the maximum number of tokens in a row at which an n-gram may start.
    fn tokenize(&self, chunk: Chunk, overlap: usize, scratch: &mut Scratch) -> Result<usize> {
        scratch.terms.clear();
        let (text, mut remainder) = match chunk {
            Chunk::Documents(texts) => {
                return self.append_rows(texts, scratch).map(|()| usize::MAX);
            }
            Chunk::Fragment { text, remainder } => (text, remainder),
        };
        self.append_rows(&[text], scratch)?;
        let start_count = scratch.terms.spans.items.len();
        while start_count > 0
            && scratch.terms.spans.items.len() - start_count < overlap
            && !remainder.is_empty()
        {
            let overlap_text;
            (overlap_text, remainder) =
                remainder.split_after(MIN_OVERLAP_UNITS, self.tokenizer.split_policy());
            if let (Ngrams::Chars(_), Some(last)) = (self.ngrams, scratch.terms.spans.items.last())
            {
                // A character n-gram is one contiguous span, so there must be no gap between the
                // texts.
                scratch.terms.text.set_len(last.end as usize);
            }
            self.append_rows(&[overlap_text], scratch)?;
            scratch.terms.spans.ends.clear();
            scratch.terms.spans.end_row()?;
        }
        Ok(start_count)
    }

    fn append_rows(&self, texts: &[Text], scratch: &mut Scratch) -> Result<()> {
        let first_row = scratch.terms.spans.len();
        self.find_tokens(texts, scratch)?;
        self.filters.apply(&mut scratch.terms, (first_row, self.has_gaps), &mut scratch.filters)
    }

    fn find_tokens(&self, texts: &[Text], scratch: &mut Scratch) -> Result<()> {
        let Scratch { terms, text_ends, .. } = scratch;
        let start = terms.text.len();
        self.normalizer.write(texts, &mut scratch.normalizer, &mut terms.text, text_ends)?;
        span::check_offset(terms.text.len())?;
        scratch.interrupt_counter.add_work(terms.text.len() - start)?;
        self.tokenizer.find_tokens(terms, (start, text_ends), &mut scratch.tokenizer)?;
        let Some(compounds) = &self.compounds else { return Ok(()) };
        compounds.apply(terms, (start, text_ends), &mut scratch.compounds)
    }

    /// Returns the distinct terms of `text`, and its sequence of terms as indices into them.
    pub fn analyze_text(&self, text: Text) -> Result<(Strings, Vec<u32>)> {
        let (mut interner, mut indices) = (Interner::default(), Ragged::default());
        self.encode_terms(
            Chunk::Documents(&[text]),
            &mut Scratch::default(),
            &mut interner,
            &mut indices,
        )?;
        Ok((interner.into_terms(), indices.items.into_vec()))
    }

    /// Like [`Self::encode_chunk`], but always writes the keys of terms.
    pub(crate) fn encode_terms(
        &self,
        chunk: Chunk,
        scratch: &mut Scratch,
        lookup: &mut impl TermLookup,
        out: &mut Ragged<u32>,
    ) -> Result<()> {
        const MAX_CACHED_KEYS: usize = 8 << 20;
        if !self.expands_words() {
            return self.encode_chunk(chunk, scratch, lookup, out);
        }
        if scratch.word_keys.items.len() > MAX_CACHED_KEYS {
            *scratch = Scratch::default();
        }
        let mut words = Ragged::default();
        self.encode_chunk(chunk, scratch, lookup, &mut words)?;
        expand_words(&words, 0..words.len(), &scratch.word_keys, out)
    }
}
