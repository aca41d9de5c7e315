//! Keeps or drops, as a whole, text that the tokenizer splits: URLs, numbers and user words.

use regex_automata::meta::Regex;

use super::has_min_length;
use crate::Result;
use crate::analyze::normalize::rewrite::compile_patterns;
use crate::base::buffer::Buffer;
use crate::base::parallel::InterruptCounter;
use crate::base::ragged::Ragged;
use crate::base::span::{Span, TermSpans};
use crate::base::text::iter_text_ranges;

pub struct Compounds {
    patterns: Regex,
    /// For each pattern, whether a match becomes a token.
    is_kept: Vec<bool>,
    min_length: usize,
}

impl Compounds {
    /// Each rule is a pattern, which must match no whitespace, and whether its matches are kept.
    /// The error describes an invalid pattern.
    pub fn new(rules: Vec<(String, bool)>, min_length: usize) -> std::result::Result<Self, String> {
        let (patterns, is_kept): (Vec<_>, Vec<_>) = rules.into_iter().unzip();
        Ok(Self { patterns: compile_patterns(&patterns)?, is_kept, min_length })
    }

    /// Edits the last rows of `tokens`, one for each of `ends`. The first text begins at `start`.
    pub(crate) fn apply(
        &self,
        TermSpans { text, spans }: &mut TermSpans,
        (start, ends): (usize, &[usize]),
        scratch: &mut Ragged<Span>,
    ) -> Result<()> {
        let first_row = spans.len() - ends.len();
        scratch.clear();
        (first_row..spans.len()).try_for_each(|row| scratch.push(spans.row(row)))?;
        spans.items.set_len(spans.start(first_row));
        spans.ends.set_len(first_row);
        for (row, range) in scratch.rows().zip(iter_text_ranges(start, ends)) {
            self.append_row(&text[..range.end], range.start, row, &mut spans.items)?;
            spans.end_row()?;
        }
        Ok(())
    }

    /// A token that is only partly in a match, such as `5kg` in `2.5kg`, extends a match that is
    /// kept, and outlasts one that is dropped.
    fn append_row(
        &self,
        text: &[u8],
        start: usize,
        mut tokens: &[Span],
        out: &mut Buffer<Span>,
    ) -> Result<()> {
        let (row_start, mut interrupt_counter) =
            (out.len(), InterruptCounter::<{ 1 << 14 }>::default());
        for found in self.patterns.find_iter(&text[start..]) {
            interrupt_counter.add_work(1)?;
            let mut compound = Span::new(start + found.start(), start + found.end());
            let before = tokens.iter().take_while(|token| token.end <= compound.start).count();
            out.append(tokens.split_off(..before).unwrap_or_default())?;
            let overlap = tokens.iter().take_while(|token| token.start < compound.end).count();
            let overlapping = tokens.split_off(..overlap).unwrap_or_default();
            if !self.is_kept[found.pattern()] {
                let is_partly_outside =
                    |token: &&Span| token.start < compound.start || token.end > compound.end;
                overlapping.iter().filter(is_partly_outside).try_for_each(|&t| out.push(t))?;
                continue;
            }
            for token in overlapping {
                compound.start = compound.start.min(token.start);
                compound.end = compound.end.max(token.end);
            }
            match out[row_start..].last_mut() {
                Some(last) if last.end > compound.start => last.end = last.end.max(compound.end),
                _ if has_min_length(
                    &String::from_utf8_lossy(compound.slice(text)),
                    self.min_length,
                    true,
                ) =>
                {
                    out.push(compound)?
                }
                _ => {}
            }
        }
        out.append(tokens)
    }
}
