//! Segments Chinese, Japanese and Thai by the least-cost path through a lattice of candidate words.
//!
//! ICU4X's segmenter takes the longest match, which takes characters from the next word. This module
//! uses its dictionaries, and adds candidates by rules that the script selects. A result depends only
//! on one run of letters, so it does not change when a document is split at whitespace.
//!
//! Stored models depend on every cost and word list here: a change needs a new
//! [`SegmenterRevision`].

mod chinese;
mod dictionaries;
mod inflection;
mod japanese;
mod lattice;
mod thai;
mod trie;
mod user_words;

use std::ops::Range;

use lattice::{Lattice, WINDOW_CHARS};
pub use user_words::UserWords;

use super::scripts::is_han;
use crate::Result;
use crate::analyze::normalize::unicode;
use crate::base::parallel::{InterruptCounter, check_interrupt};

/// The last characters of a window are segmented again with the next, since a word may continue.
const OVERLAP_CHARS: usize = 32;

/// The rules by which scripts without spaces are segmented.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SegmenterRevision {
    /// Revision 1: ICU4X's segmenter.
    LongestMatch,
    /// Revision 2: this module for Han, kana and Thai, and revision 1 for the other scripts.
    LeastCost,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Script {
    /// Han without kana.
    Chinese,
    /// Kana, with or without Han.
    Japanese,
    Thai,
    /// Lao, Burmese and Khmer, for which there are no rules here.
    Other,
}

/// Skips the property lookup for Han and kana.
#[inline]
fn is_mark(c: char) -> bool {
    !matches!(c, 'ぁ'..='ゖ' | 'ァ'..='\u{9FFF}') && unicode::is_mark(c)
}

/// Returns the script of the start of `text`, and the length in bytes of the run in that script.
pub fn find_script_run(text: &str) -> Result<(Script, usize)> {
    let mut interrupt_counter = InterruptCounter::<{ 1 << 20 }>::default();
    let mut script = None;
    for (offset, c) in text.char_indices() {
        interrupt_counter.add_work(1)?;
        let next_script = match c {
            _ if is_han(c) => Script::Chinese,
            '\u{3040}'..='\u{30FF}' => Script::Japanese,
            '\u{E00}'..='\u{E7F}' => Script::Thai,
            _ => Script::Other,
        };
        script = match (script, next_script) {
            (None, _) => Some(next_script),
            (Some(script), _) if script == next_script => continue,
            (Some(Script::Japanese), Script::Chinese) => continue,
            (Some(Script::Chinese), Script::Japanese) => Some(Script::Japanese),
            _ if is_mark(c) => continue,
            (Some(script), _) => return Ok((script, offset)),
        };
    }
    Ok((script.unwrap_or(Script::Other), text.len()))
}

/// Calls `append_word` with the byte range of each word of `text`, a run from [`find_script_run`].
/// The ranges are consecutive and cover `text`.
pub fn segment_run(
    text: &str,
    script: Script,
    mut append_word: impl FnMut(Range<usize>) -> Result<()>,
) -> Result<()> {
    let mut lattice = Lattice::new();
    let (mut word_start, mut window_start) = (0, 0);
    loop {
        let window_end = window_start + lattice.load_window(&text[window_start..]);
        match script {
            Script::Chinese => chinese::add_candidates(&mut lattice),
            Script::Japanese => japanese::add_candidates(&mut lattice),
            Script::Thai => thai::add_candidates(&mut lattice),
            Script::Other => {}
        }
        let is_last = window_end == text.len();
        let max_index = if is_last { WINDOW_CHARS } else { WINDOW_CHARS - OVERLAP_CHARS };
        for end in lattice.trace_boundaries(max_index) {
            append_word(word_start..window_start + end)?;
            word_start = window_start + end;
        }
        if is_last {
            return Ok(());
        }
        check_interrupt()?;
        // Without a boundary, the current word continues in the next window.
        window_start = if word_start > window_start {
            word_start
        } else {
            window_start + lattice.get_offset(max_index)
        };
    }
}
