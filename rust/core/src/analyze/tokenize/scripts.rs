//! Words in every script: runs of letters with their marks, segmented by dictionary in scripts
//! without spaces.

use std::ops::Range;

use icu_segmenter::{GraphemeClusterSegmenter, WordSegmenter, WordSegmenterBorrowed};

use super::Runs;
use super::segment::{self, Script, SegmenterRevision, UserWords};
use crate::Result;
use crate::analyze::normalize::unicode::{is_emoji, is_emoji_connector, is_mark, may_have_marks};
use crate::analyze::utf8;
use crate::base::buffer::Buffer;
use crate::base::parallel::{InterruptCounter, check_interrupt};
use crate::base::ragged::Ragged;
use crate::base::span::Span;
use crate::base::text::{SEPARATOR, iter_text_ranges};
use crate::simd::dispatch;

/// The segmenter takes quadratic time, so it gets this many bytes at once.
const SEGMENTER_WINDOW_BYTES: usize = 1024;

pub struct Scripts {
    /// Sufficient for text without marks or unspaced scripts.
    simple_runs: Runs,
    all_runs: Runs,
    dictionary: WordSegmenterBorrowed<'static>,
    revision: SegmenterRevision,
    user_words: UserWords,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum CharKind {
    Spaced,
    Unspaced,
    Emoji,
    /// Attaches to the previous character.
    Mark,
}

pub fn is_han(c: char) -> bool {
    matches!(c, '\u{3005}'..='\u{3007}' | '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}')
}

/// Thai, Lao, Burmese, Khmer, kana and Han.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{E00}'..='\u{EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}' | '\u{3040}'..='\u{30FF}')
        || is_han(c)
}

#[inline]
fn classify_char(c: char) -> CharKind {
    match c {
        _ if is_mark(c) => CharKind::Mark,
        ..'\u{E00}' => CharKind::Spaced,
        _ if is_unspaced(c) => CharKind::Unspaced,
        _ if is_emoji_connector(c) => CharKind::Mark,
        // Normalization keeps this emoji, which is also a letter, only where emoji are tokens.
        _ if is_emoji(c) || c == 'ℹ' => CharKind::Emoji,
        _ => CharKind::Spaced,
    }
}

/// Whether every character comes before Thai, the first script without spaces.
fn is_all_spaced(text: &[u8]) -> bool {
    let pairs = text.iter().zip(text.get(1..).unwrap_or_default());
    dispatch!(_ => {
        pairs.fold(true, |all, (&a, &b)| {
            all & ((a < 0xE0) | (a == SEPARATOR) | (a == 0xE0) & (b < 0xB8))
        })
    })
}

/// A Han character or Hangul syllable counts as two. With `weighs_syllables`, so does a Tibetan or
/// Yi letter, which is a syllable too.
pub fn has_min_length(word: &str, min_length: usize, weighs_syllables: bool) -> bool {
    let is_syllable = |c| matches!(c, '\u{F40}'..='\u{F6C}' | '\u{A000}'..='\u{A48C}');
    let weight = |c| {
        1 + usize::from(
            is_han(c) || ('가'..='힣').contains(&c) || weighs_syllables && is_syllable(c),
        )
    };
    word.chars().take(min_length).map(weight).sum::<usize>() >= min_length
}

impl Scripts {
    pub fn new(min_length: usize, revision: SegmenterRevision, user_words: UserWords) -> Self {
        let members: Vec<u8> =
            (0..128u8).filter(|b| b.is_ascii_alphanumeric() || *b == b'_').collect();
        Self {
            simple_runs: Runs::new(&members, min_length),
            all_runs: Runs::new(&members, 1),
            dictionary: WordSegmenter::new_dictionary(Default::default()),
            revision,
            user_words,
        }
    }

    pub(super) fn may_contain(&self, ascii: u8) -> bool {
        self.simple_runs.class.contains(ascii)
    }

    pub(super) fn find_tokens(
        &self,
        text: &mut Buffer<u8>,
        rows: (usize, &[usize]),
        runs: &mut Ragged<Span>,
        spans: &mut Ragged<Span>,
    ) -> Result<()> {
        if !may_have_marks(&text[rows.0..]) {
            return self.simple_runs.find_tokens(text, rows, spans);
        }
        if is_all_spaced(&text[rows.0..]) {
            let first_row = spans.len();
            self.simple_runs.find_tokens(text, rows, spans)?;
            self.trim_marks(text, first_row, spans);
            return Ok(());
        }
        let mut interrupt_counter = InterruptCounter::<{ 1 << 16 }>::default();
        runs.clear();
        self.all_runs.find_tokens(text, rows, runs)?;
        for (row, Range { start, end }) in runs.rows().zip(iter_text_ranges(rows.0, rows.1)) {
            let document = simdutf8::basic::from_utf8(&text[start..end]);
            let document =
                document.map_err(|_| utf8::make_normalized_text_error(&text[start..end]))?;
            let is_spaced = is_all_spaced(document.as_bytes());
            for run in row {
                interrupt_counter.add_work(run.len())?;
                let (position, spans) = (run.start as usize, &mut spans.items);
                match &document[position - start..][..run.len()] {
                    run if is_spaced && !run.starts_with(is_mark) => {
                        self.append_word(run, position, spans)
                    }
                    run => self.split_at_user_words(run, position, spans),
                }?;
            }
            spans.end_row()?;
        }
        Ok(())
    }

    /// Removes leading marks from the tokens in rows `first_row..`, as [`Self::split_run`] does.
    fn trim_marks(&self, text: &[u8], first_row: usize, spans: &mut Ragged<Span>) {
        spans.retain_from(first_row, |_, span| {
            let start = span.start;
            while span.start < span.end {
                let (code_point, len) = utf8::decode_char(text, span.start as usize);
                if !char::from_u32(code_point).is_some_and(is_mark) {
                    break;
                }
                span.start += len as u32;
            }
            span.start == start
                || utf8::count_chars(span.slice(text)) >= self.simple_runs.min_chars.max(1)
        });
    }

    /// Appends the user words in `run`, which may mix scripts, and the words between them.
    #[inline]
    fn split_at_user_words(
        &self,
        run: &str,
        offset: usize,
        spans: &mut Buffer<Span>,
    ) -> Result<()> {
        let (mut start, mut interrupt_counter) = (0, InterruptCounter::<{ 1 << 16 }>::default());
        while let Some(word) = self.user_words.find_word(run, start)? {
            interrupt_counter.add_work(word.end - start)?;
            self.split_run(&run[start..word.start], offset + start, spans)?;
            self.append_word(&run[word.clone()], offset + word.start, spans)?;
            start = word.end;
        }
        self.split_run(&run[start..], offset + start, spans)
    }

    /// Appends the words of `run`, which starts at `offset`. Leading marks are discarded.
    #[inline]
    fn split_run(&self, run: &str, offset: usize, spans: &mut Buffer<Span>) -> Result<()> {
        let (mut start, mut current) = (0, CharKind::Mark);
        for (position, c) in run.char_indices() {
            let kind = classify_char(c);
            if kind != current && kind != CharKind::Mark {
                self.append_tokens(current, &run[start..position], offset + start, spans)?;
                (start, current) = (position, kind);
            }
        }
        self.append_tokens(current, &run[start..], offset + start, spans)
    }

    #[inline(always)]
    fn append_tokens(
        &self,
        kind: CharKind,
        text: &str,
        offset: usize,
        spans: &mut Buffer<Span>,
    ) -> Result<()> {
        match kind {
            CharKind::Mark => Ok(()),
            CharKind::Spaced => self.append_word(text, offset, spans),
            CharKind::Unspaced => self.append_dictionary_words(text, offset, spans),
            CharKind::Emoji => {
                let mut start = 0;
                GraphemeClusterSegmenter::new().segment_str(text).skip(1).try_for_each(|end| {
                    spans.push(Span::new(offset + std::mem::replace(&mut start, end), offset + end))
                })
            }
        }
    }

    #[inline(always)]
    fn append_word(&self, word: &str, offset: usize, spans: &mut Buffer<Span>) -> Result<()> {
        let min_length = self.simple_runs.min_chars;
        let weighs_syllables = self.revision != SegmenterRevision::LongestMatch;
        if word.len() / 4 >= min_length.max(1) || has_min_length(word, min_length, weighs_syllables)
        {
            spans.push(Span::new(offset, offset + word.len()))?;
        }
        Ok(())
    }

    fn append_dictionary_words(
        &self,
        mut text: &str,
        mut offset: usize,
        spans: &mut Buffer<Span>,
    ) -> Result<()> {
        if self.revision == SegmenterRevision::LongestMatch {
            return self.append_longest_matches(text, offset, spans);
        }
        let mut interrupt_counter = InterruptCounter::<{ 1 << 16 }>::default();
        while !text.is_empty() {
            let (script, len) = segment::find_script_run(text)?;
            let (run, rest) = text.split_at(len);
            match script {
                Script::Other => self.append_longest_matches(run, offset, spans),
                _ => segment::segment_run(run, script, |word| {
                    self.append_word(&run[word.clone()], offset + word.start, spans)
                }),
            }?;
            interrupt_counter.add_work(len)?;
            (text, offset) = (rest, offset + len);
        }
        Ok(())
    }

    fn append_longest_matches(
        &self,
        text: &str,
        offset: usize,
        spans: &mut Buffer<Span>,
    ) -> Result<()> {
        // These stack the next consonant under the last, in Burmese and Khmer.
        let may_split = |&position: &usize| {
            !text[position..].starts_with(is_mark)
                && !text[..position].ends_with(['\u{1039}', '\u{17D2}'])
        };
        let (mut start, mut window_start) = (0, 0);
        while window_start < text.len() {
            let window_end = (window_start + SEGMENTER_WINDOW_BYTES..text.len())
                .find(|&position| text.is_char_boundary(position))
                .unwrap_or(text.len());
            // Near the end of a window, a word may continue in the next one.
            let stable_end = if window_end == text.len() {
                window_end
            } else {
                window_end - SEGMENTER_WINDOW_BYTES / 8
            };
            let boundaries = self
                .dictionary
                .segment_str(&text[window_start..window_end])
                .skip(1)
                .map(|position| window_start + position);
            for end in boundaries.take_while(|&position| position < stable_end).filter(may_split) {
                self.append_word(&text[start..end], offset + start, spans)?;
                start = end;
            }
            if window_end < text.len() {
                check_interrupt()?;
            }
            window_start =
                if start > window_start && stable_end < window_end { start } else { window_end };
        }
        self.append_word(&text[start..], offset + start, spans)
    }
}
