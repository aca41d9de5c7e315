//! Removes or rewrites tokens. Each thread caches the filter result per distinct token.

mod breaks;
pub mod language;
mod phrase_removal;
pub mod stem;
pub mod stop_words;

use std::sync::Arc;

use stem::Stemmer;
use stop_words::StopWords;

use crate::analyze::normalize::Normalizer;
use crate::analyze::tokenize::has_min_length;
use crate::base::buffer::Buffer;
use crate::base::prefetch::gather_by_index;
use crate::base::ragged::{Ragged, Strings};
use crate::base::span::{Span, TermSpans, WINDOW_BYTES, copy_short};
use crate::base::{alloc, span};
use crate::tables::{ABSENT, Interner, TermLookup};
use crate::{Result, simd};

/// A thread clears its cache once it has more distinct tokens than this.
const MAX_CACHED_TOKENS: usize = 1 << 21;
/// The key of a token that a filter removes. With fewer than 2³¹ columns, all keys are smaller.
const REMOVED: u32 = ABSENT - 1;

/// Returns the replacement of each token. An empty one removes the token. Empty tokens stay empty.
pub type TokenMapper = Box<dyn Fn(&Strings) -> Result<Strings> + Send + Sync>;

/// The filters, in the order in which they run. Stop words are removed again after the mapper.
#[derive(Default)]
pub struct TokenFilters {
    pub min_length: usize,
    /// As in [`has_min_length`].
    pub weighs_syllables: bool,
    pub stop_words: Option<Arc<StopWords>>,
    pub mapper: Option<TokenMapper>,
    pub stemmer: Option<Stemmer>,
    pub accents: Option<Arc<Normalizer>>,
    /// A token is removed if stripping its accents makes it shorter than this.
    pub min_stripped_length: usize,
    /// Whether to fill `Scratch::segment_ids`.
    pub breaks: bool,
}

#[derive(Default)]
pub(crate) struct Scratch {
    ids: Buffer<u32>,
    interner: Interner,
    /// The filter result for each interned token. It is empty for a token that is removed.
    normalized_tokens: Strings,
    /// The span of each row of `normalized_tokens`, which takes one load instead of two.
    normalized_spans: Buffer<Span>,
    /// The key of each normalized token, or [`REMOVED`].
    keys: Vec<u32>,
    /// The interned ID and the key of each token of the current rows.
    rows: (Ragged<u32>, Ragged<u32>),
    /// Whether a token's key is its interned ID. The caller then runs
    /// [`TokenFilters::rewrite_tokens`] on the result of [`Self::into_tokens`].
    defers_rewrites: bool,
    /// If there are stop phrases: the word ID of each interned token, and whether it is a word that
    /// is removed only within a phrase.
    word_ids: Buffer<u32>,
    is_phrase_word: Vec<bool>,
    /// The interned ID of each such word that occurs outside a phrase in the current rows.
    retained_phrase_words: Buffer<u32>,
    /// For each retained token, the segment of its row. No n-gram crosses a segment boundary.
    pub segment_ids: Buffer<u32>,
}

impl Scratch {
    fn clear_if_full(&mut self) {
        if self.normalized_tokens.len() > MAX_CACHED_TOKENS && !self.defers_rewrites {
            *self = Self::default();
        }
    }

    /// Returns a scratch for about `work` tokens, whose keys will be their interned IDs.
    pub(crate) fn with_deferred_rewrites(work: usize) -> Result<Self> {
        let mut scratch = Self { defers_rewrites: true, ..Self::default() };
        scratch.interner.reserve_for_work(work)?;
        Ok(scratch)
    }

    pub(crate) fn token_count(&self) -> usize {
        self.keys.len()
    }

    /// Returns the interned tokens, and whether each was ever retained.
    pub(crate) fn into_tokens(self) -> (Interner, impl ExactSizeIterator<Item = bool>) {
        (self.interner, self.keys.into_iter().map(|key| key != REMOVED))
    }

    /// Looks up the retained tokens that have no key yet.
    fn add_keys(&mut self, lookup: &mut impl TermLookup) -> Result<()> {
        let Self { normalized_tokens, keys, is_phrase_word, retained_phrase_words, .. } = self;
        // A lookup may add a term, so a phrase word gets its key only once it is retained.
        let first_new_id = keys.len();
        alloc::extend(keys, (first_new_id..normalized_tokens.len()).map(|_| REMOVED))?;
        let mut new_ids = Vec::new();
        (first_new_id..keys.len())
            .filter(|&id| is_phrase_word.get(id) != Some(&true))
            .chain(retained_phrase_words.iter().map(|&id| id as usize))
            .filter(|&id| keys[id] == REMOVED && !normalized_tokens.row(id).is_empty())
            .try_for_each(|id| alloc::push(&mut new_ids, id))?;
        if self.defers_rewrites {
            new_ids.into_iter().for_each(|id| keys[id] = id as u32);
            return Ok(());
        }
        let new_keys =
            lookup.lookup_all(&mut normalized_tokens.select(new_ids.iter().copied())?)?;
        new_ids.into_iter().zip(new_keys).for_each(|(id, key)| keys[id] = key);
        Ok(())
    }
}

impl TokenFilters {
    /// Returns true if there is a filter other than the removal of literal stop words.
    pub(crate) fn rewrites_tokens(&self) -> bool {
        self.min_length > 0
            || self.mapper.is_some()
            || self.stemmer.is_some()
            || self.accents.is_some()
            || self.stop_words.as_ref().is_some_and(|words| !words.is_literal())
    }

    /// Appends a row to `out` for each row of `tokens`, with the keys of the normalized tokens. The
    /// keys are cached, so every call with the same `scratch` needs an equivalent `lookup`.
    pub(crate) fn lookup(
        &self,
        tokens: &mut TermSpans,
        has_gaps: bool,
        scratch: &mut Scratch,
        lookup: &mut impl TermLookup,
        out: &mut Ragged<u32>,
    ) -> Result<()> {
        scratch.clear_if_full();
        let (mut ids, mut keys) = std::mem::take(&mut scratch.rows);
        ids.clear();
        scratch.interner.lookup_rows(tokens, &mut ids)?;
        self.filter_new_tokens(scratch)?;
        let text = has_gaps.then_some(&*tokens.text);
        self.remove_phrases((text, &tokens.spans, 0), &mut ids.items, scratch)?;
        scratch.add_keys(lookup)?;
        keys.clear();
        gather_by_index(&scratch.keys, &ids.items, keys.grow_like(&ids, 0..ids.len())?);
        simd::append_not_equal(&mut keys, REMOVED, out)?;
        scratch.rows = (ids, keys);
        Ok(())
    }

    /// Replaces the tokens in rows `first_row..` with their normalized tokens.
    pub(crate) fn apply(
        &self,
        TermSpans { text, spans }: &mut TermSpans,
        (first_row, has_gaps): (usize, bool),
        scratch: &mut Scratch,
    ) -> Result<()> {
        let start = spans.start(first_row);
        if !self.rewrites_tokens() && !self.breaks {
            if let Some(mut stop_words) = self.stop_words.as_ref().map(|words| &words.words) {
                let stop_word_ids = scratch.ids.storage_mut(spans.items.len())?;
                stop_words.lookup(
                    text.padded_mut(WINDOW_BYTES)?,
                    &spans.items[start..],
                    &mut stop_word_ids[start..],
                )?;
                spans.retain_from(first_row, |i, _| stop_word_ids[i] == ABSENT);
            }
            return Ok(());
        }
        scratch.clear_if_full();
        let ids = scratch.ids.storage_mut(spans.items.len())?;
        scratch.interner.lookup(
            text.padded_mut(WINDOW_BYTES)?,
            &spans.items[start..],
            &mut ids[start..],
        )?;
        self.filter_new_tokens(scratch)?;
        let mut ids = std::mem::take(&mut scratch.ids);
        let rows = (has_gaps.then_some(&**text), &*spans, first_row);
        self.remove_phrases(rows, ids.storage_mut(spans.items.len())?, scratch)?;
        scratch.ids = ids;
        let Scratch { ids, normalized_tokens, normalized_spans, segment_ids, .. } = scratch;
        let ids = &*ids.storage_mut(spans.items.len())?;
        span::check_offset(normalized_tokens.items.len())?;
        let new_ranges =
            (normalized_spans.len()..normalized_tokens.len()).map(|id| normalized_tokens.range(id));
        normalized_spans
            .extend(new_ranges.map(|normalized| Span::new(normalized.start, normalized.end)))?;

        segment_ids.clear();
        for row in spans.ranges().skip(first_row).filter(|_| self.breaks) {
            let is_kept = |i: usize| normalized_spans[ids[row.start + i] as usize].len() > 0;
            breaks::assign_segment_ids(
                (text, &spans.items[row.clone()]),
                has_gaps,
                is_kept,
                segment_ids,
            )?;
        }
        let len: usize = ids[start..].iter().map(|&id| normalized_spans[id as usize].len()).sum();
        span::check_offset(text.len() + len)?;
        let (mut offset, normalized_tokens) =
            (text.len(), &*normalized_tokens.items.padded_mut(WINDOW_BYTES)?);
        let (out, normalized_spans) =
            (text.storage_mut(offset + len + WINDOW_BYTES)?, &**normalized_spans);
        spans.retain_from(first_row, |i, span| {
            let normalized = normalized_spans[ids[i] as usize];
            copy_short(normalized_tokens, normalized.start as usize, normalized.len(), out, offset);
            (*span, offset) =
                (Span::new(offset, offset + normalized.len()), offset + normalized.len());
            normalized.len() > 0
        });
        text.set_len(offset);
        Ok(())
    }

    /// Runs the filters on the interned tokens that have no cached result.
    fn filter_new_tokens(&self, scratch: &mut Scratch) -> Result<()> {
        let Scratch { interner, normalized_tokens, word_ids, is_phrase_word, .. } = scratch;
        let interned = interner.terms();
        if normalized_tokens.len() == interned.len() {
            return Ok(());
        }
        let mut tokens = interned.copy_rows(normalized_tokens.len()..interned.len(), |_| false)?;
        if let Some(stop_words) = &self.stop_words {
            let new_ids = stop_words.find_word_ids(&mut tokens)?;
            if stop_words.has_phrases() {
                word_ids.append(&new_ids)?;
                let is_only_in_phrases = |&id: &u32| id != ABSENT && !stop_words.is_stop_word(id);
                alloc::extend(is_phrase_word, new_ids.iter().map(is_only_in_phrases))?;
            }
            tokens = clear_tokens(&tokens, |i| stop_words.is_stop_word(new_ids[i]))?;
        }
        if self.min_length > 0 {
            tokens = clear_tokens(&tokens, |i| self.is_short(tokens.row(i), self.min_length))?;
        }
        if let Some(mapper) = &self.mapper {
            tokens = mapper(&tokens)?;
            if let Some(stop_words) = &self.stop_words {
                let mapped_ids = stop_words.find_word_ids(&mut tokens)?;
                tokens = clear_tokens(&tokens, |i| stop_words.is_stop_word(mapped_ids[i]))?;
            }
        }
        if !scratch.defers_rewrites {
            tokens = self.rewrite_tokens(tokens)?;
        }
        normalized_tokens.append_rows(&tokens, 0..tokens.len())
    }

    /// Runs the last two filters: the stemmer, and the removal of accents.
    pub(crate) fn rewrite_tokens(&self, mut tokens: Strings) -> Result<Strings> {
        if let Some(stemmer) = &self.stemmer {
            tokens = stemmer.stem_all(&tokens)?;
        }
        if let Some(accents) = &self.accents {
            let stripped = accents.apply_all(&tokens)?;
            tokens = clear_tokens(&stripped, |i| {
                stripped.row(i) != tokens.row(i)
                    && self.is_short(stripped.row(i), self.min_stripped_length)
            })?;
        }
        Ok(tokens)
    }

    fn is_short(&self, token: &[u8], min_length: usize) -> bool {
        !has_min_length(&String::from_utf8_lossy(token), min_length, self.weighs_syllables)
    }
}

/// Returns `tokens`, with an empty one at each index for which `is_removed` is true.
fn clear_tokens(tokens: &Strings, is_removed: impl Fn(usize) -> bool) -> Result<Strings> {
    tokens.copy_rows(0..tokens.len(), is_removed)
}
