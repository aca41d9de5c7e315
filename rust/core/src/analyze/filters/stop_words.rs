//! Stop words, and stop phrases of consecutive tokens.

use std::ops::Range;
use std::sync::Arc;

use crate::Result;
use crate::analyze::normalize::Normalizer;
use crate::analyze::normalize::unicode::{is_mark, is_word};
use crate::analyze::utf8;
use crate::base::alloc;
use crate::base::parallel::InterruptCounter;
use crate::base::ragged::Strings;
use crate::base::span::Span;
use crate::base::text::SEPARATOR;
use crate::tables::{TermLookup, Vocabulary};

/// A longer gap between two tokens is never inside a phrase.
const MAX_GAP_BYTES: usize = 256;

/// An entry that the tokenizer splits.
pub struct StopPhrase {
    /// The word ID of each token.
    pub word_ids: Vec<u32>,
    /// The letters and digits that are in no token, as the `t` of `won't` is too short for one:
    /// those before each token, and those after the last.
    pub gap_letters: Vec<String>,
    /// ASCII characters that must not occur within a match.
    pub excluded_bytes: Vec<u8>,
}

pub struct StopWords {
    /// The stop words, followed by the other words of the phrases.
    pub(super) words: Vocabulary,
    stop_word_count: u32,
    /// Gives the form in which a token is looked up in `words`.
    normalizer: Option<Arc<Normalizer>>,
    /// Each phrase with the ID and index of its anchor, its first word that is not a stop word, in
    /// the order of those IDs. Such words are rare, so few tokens start a comparison.
    phrases: Vec<(u32, usize, StopPhrase)>,
}

impl StopWords {
    pub fn new(
        words: Vocabulary,
        stop_word_count: u32,
        normalizer: Option<Arc<Normalizer>>,
        phrases: Vec<StopPhrase>,
    ) -> Self {
        let add_anchor = |phrase: StopPhrase| {
            let index = phrase.word_ids.iter().position(|&id| id >= stop_word_count)?;
            Some((phrase.word_ids[index], index, phrase))
        };
        let mut phrases: Vec<_> = phrases.into_iter().filter_map(add_anchor).collect();
        phrases.sort_by_key(|&(anchor_id, ..)| anchor_id);
        Self { words, stop_word_count, normalizer, phrases }
    }

    /// Returns true if a token is a stop word exactly if `words` has its bytes.
    pub(super) fn is_literal(&self) -> bool {
        self.normalizer.is_none() && self.phrases.is_empty()
    }

    pub(super) fn has_phrases(&self) -> bool {
        !self.phrases.is_empty()
    }

    /// Returns true if a match may contain whitespace, so that a document cannot be split there.
    pub(crate) fn spans_whitespace(&self) -> bool {
        let allows = |phrase: &StopPhrase, byte| !phrase.excluded_bytes.contains(&byte);
        self.phrases.iter().any(|(.., phrase)| allows(phrase, b' ') || allows(phrase, b'\n'))
    }

    pub(super) fn find_word_ids(&self, tokens: &mut Strings) -> Result<Vec<u32>> {
        match &self.normalizer {
            Some(normalizer) => (&self.words).lookup_all(&mut normalizer.apply_all(tokens)?),
            None => (&self.words).lookup_all(tokens),
        }
    }

    pub(super) fn is_stop_word(&self, word_id: u32) -> bool {
        word_id < self.stop_word_count
    }

    fn iter_phrases(&self, anchor_id: u32) -> impl Iterator<Item = &(u32, usize, StopPhrase)> {
        let start = self.phrases.partition_point(|&(id, ..)| id < anchor_id);
        self.phrases[start..].iter().take_while(move |&&(id, ..)| id == anchor_id)
    }

    /// Appends the token range of each phrase whose anchor is token `index` of `row`. `text` is
    /// `None` if the text between the tokens does not come from the document.
    pub(super) fn find_phrases(
        &self,
        (text, row): (Option<&[u8]>, &[Span]),
        index: usize,
        get_word_id: impl Fn(usize) -> u32,
        interrupt_counter: &mut InterruptCounter<{ 1 << 16 }>,
        matches: &mut Vec<Range<usize>>,
    ) -> Result<()> {
        for (_, anchor_index, phrase) in self.iter_phrases(get_word_id(index)) {
            interrupt_counter.add_work(phrase.word_ids.len())?;
            let Some(start) = index.checked_sub(*anchor_index) else { continue };
            let range = start..start + phrase.word_ids.len();
            if range.end <= row.len()
                && range.clone().map(&get_word_id).eq(phrase.word_ids.iter().copied())
                && text.is_none_or(|text| phrase.matches_gaps(text, row, range.clone()))
            {
                alloc::push(matches, range)?;
            }
        }
        Ok(())
    }
}

impl StopPhrase {
    fn matches_gaps(&self, text: &[u8], row: &[Span], tokens: Range<usize>) -> bool {
        (tokens.start..=tokens.end).zip(&self.gap_letters).all(|(index, letters)| {
            let is_edge = index == tokens.start || index == tokens.end;
            if is_edge && letters.is_empty() {
                return true;
            }
            let start = index.checked_sub(1).map_or(0, |previous| row[previous].end as usize);
            let end = row.get(index).map_or(text.len(), |next| next.start as usize);
            let gap = text.get(start..end).unwrap_or_default();
            if index == tokens.start {
                let gap = &gap[gap.len().saturating_sub(MAX_GAP_BYTES)..];
                let gap = gap.rsplit(|&byte| byte == SEPARATOR).next().unwrap_or_default();
                let (gap, letters) = (String::from_utf8_lossy(gap), letters.chars().rev());
                return self.matches_gap(gap.chars().rev(), letters, true);
            }
            let window = &gap[..gap.len().min(MAX_GAP_BYTES)];
            let window = window.split(|&byte| byte == SEPARATOR).next().unwrap_or_default();
            (is_edge || window.len() == gap.len())
                && self.matches_gap(iter_chars(window), letters.chars(), is_edge)
        })
    }

    /// Returns true if `letters` are those of `gap`, in any case. At the edge of a phrase, they
    /// need only be its first.
    fn matches_gap(
        &self,
        mut gap: impl Iterator<Item = char>,
        letters: impl Iterator<Item = char>,
        is_edge: bool,
    ) -> bool {
        let is_significant = |&c: &char| match c.is_ascii() {
            true => c.is_ascii_alphanumeric() || self.excluded_bytes.contains(&(c as u8)),
            false => is_word(c) && !is_mark(c),
        };
        for letter in letters {
            let is_letter = |c: char| c == letter || c.to_lowercase().eq(letter.to_lowercase());
            if !gap.find(is_significant).is_some_and(is_letter) {
                return false;
            }
        }
        match is_edge {
            true => gap.next().is_none_or(|c| !c.is_ascii_alphanumeric()),
            false => gap.find(is_significant).is_none(),
        }
    }
}

/// Decodes `text` lazily, up to a character that is truncated.
fn iter_chars(mut text: &[u8]) -> impl Iterator<Item = char> {
    std::iter::from_fn(move || {
        let bytes = text.split_off(..utf8::char_len(*text.first()?))?;
        char::from_u32(utf8::decode_char(bytes, 0).0)
    })
}
