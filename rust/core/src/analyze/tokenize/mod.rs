//! Finds the tokens in normalized text.

mod chars;
mod compounds;
mod dfa;
mod diagnostics;
mod look_around;
mod pattern;
pub mod pretokenized;
mod runs;
mod scan_dfa;
mod scripts;
mod segment;
mod transitions;

use std::ops::Range;

use chars::find_chars;
pub use compounds::Compounds;
pub use diagnostics::TokenizationDiagnostics;
pub use pattern::{Capture, Pattern, PatternFragment, PatternSpec};
pub use runs::Runs;
pub use scripts::Scripts;
pub(crate) use scripts::has_min_length;
pub use segment::{SegmenterRevision, UserWords};

use crate::Result;
use crate::analyze::chunking::SplitPolicy;
use crate::base::ragged::Ragged;
use crate::base::span::{Span, TermSpans};
use crate::base::text::iter_text_ranges;

pub enum Tokenizer {
    Runs(Runs),
    Scripts(Box<Scripts>),
    Pattern(Box<Pattern>),
    /// Every character, after each run of two or more whitespace characters is replaced by a space.
    Chars,
    /// The tokens of a [`crate::base::text::Text::Pretokenized`].
    Pretokenized,
}

#[derive(Default)]
pub(crate) struct Scratch {
    pattern: pattern::Scratch,
    runs: Ragged<Span>,
}

impl Tokenizer {
    /// Appends a row of tokens for each of `ends`. The first text begins at `start`, and a
    /// separator follows each.
    pub(crate) fn find_tokens(
        &self,
        TermSpans { text, spans }: &mut TermSpans,
        (start, ends): (usize, &[usize]),
        scratch: &mut Scratch,
    ) -> Result<()> {
        match self {
            Self::Runs(runs) => return runs.find_tokens(text, (start, ends), spans),
            Self::Scripts(scripts) => {
                return scripts.find_tokens(text, (start, ends), &mut scratch.runs, spans);
            }
            _ => {}
        }
        for Range { start, end } in iter_text_ranges(start, ends) {
            let (text, row) = (&mut text[..end], &mut spans.items);
            match self {
                Self::Pattern(pattern) => {
                    pattern.find_tokens(text, start, &mut scratch.pattern, row)
                }
                Self::Chars => find_chars(text, start, row),
                _ => pretokenized::find_tokens(text, start, row),
            }?;
            spans.end_row()?;
        }
        Ok(())
    }

    pub(crate) fn split_policy(&self) -> SplitPolicy {
        match self {
            Self::Chars => SplitPolicy::AtWhitespaceRunStart,
            Self::Pattern(pattern) if pattern.depends_on_text_bounds() => SplitPolicy::Never,
            _ if self.may_contain(b' ') || self.may_contain(b'\n') => SplitPolicy::Never,
            _ => SplitPolicy::AtWhitespace,
        }
    }

    /// Returns true if a token may contain this ASCII character.
    pub(crate) fn may_contain(&self, ascii: u8) -> bool {
        match self {
            Self::Runs(runs) => runs.class.contains(ascii),
            Self::Scripts(scripts) => scripts.may_contain(ascii),
            Self::Pattern(pattern) => pattern.may_contain(ascii),
            Self::Chars | Self::Pretokenized => true,
        }
    }
}
