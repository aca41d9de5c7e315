//! Simple counts for each document.

use std::sync::Arc;

use icu_properties::props::GeneralCategoryGroup as Group;
use once_cell::race::OnceBox;

use crate::Result;
use crate::analyze::chunking::{Chunk, ChunkCost, SplitPolicy};
use crate::analyze::normalize::unicode::{build_folding_with, is_in_category, is_word};
use crate::analyze::normalize::{Case, Folding};
use crate::analyze::pipeline::{Scratch, TextPipeline};
use crate::analyze::{chunking, utf8};
use crate::base::alloc;
use crate::base::buffer::Buffer;
use crate::base::parallel::Workers;
use crate::base::ragged::Ragged;
use crate::base::span::Span;
use crate::base::text::{Text, iter_text_ranges};
use crate::tables::TermLookup;

const UNCASED_LETTER: u8 = 1;

/// Writes one ASCII character of the same kind for each character.
fn get_kind_folding() -> &'static Folding {
    static FOLDING: OnceBox<Arc<Folding>> = OnceBox::new();
    FOLDING.get_or_init(|| {
        Box::new(build_folding_with(Case::Keep, |c, out| {
            out.push(match c {
                _ if c.is_ascii() => c,
                _ if is_in_category(Group::UppercaseLetter, c) => 'A',
                _ if is_in_category(Group::CasedLetter, c) => 'a',
                _ if is_in_category(Group::DecimalNumber, c) => '0',
                _ if is_in_category(Group::Punctuation, c) => '.',
                _ if is_word(c) => UNCASED_LETTER.into(),
                _ => ' ',
            })
        }))
    })
}

/// Appends four counts per text: characters, uppercase words, punctuation marks and digits.
pub fn append_character_counts(
    texts: &[Text],
    out: &mut Vec<i64>,
    workers: &Workers,
) -> Result<()> {
    let chunks = chunking::make_chunks(texts, 2, SplitPolicy::Never)?;
    append_counts(
        chunks,
        out,
        workers,
        |(decoded, kinds, ends): &mut (_, Buffer<u8>, Buffer<usize>), chunk, out| {
            kinds.clear();
            ends.clear();
            get_kind_folding().write(chunk.texts(), decoded, kinds, ends)?;
            iter_text_ranges(0, ends)
                .try_for_each(|text| out.append(&count_kinds(&kinds[text.start..=text.end])))
        },
    )
}

/// `kinds` ends in a separator.
fn count_kinds(kinds: &[u8]) -> [i64; 4] {
    let (mut uppercase_word_count, mut has_upper, mut has_lower) = (0, false, false);
    for &kind in kinds {
        let is_word = kind.is_ascii_alphanumeric() | (kind == b'_') | (kind == UNCASED_LETTER);
        uppercase_word_count += usize::from(!is_word & has_upper & !has_lower);
        has_upper = is_word & (has_upper | kind.is_ascii_uppercase());
        has_lower = is_word & (has_lower | kind.is_ascii_lowercase());
    }
    let punctuation_count = kinds.iter().filter(|kind| kind.is_ascii_punctuation()).count();
    let digit_count = kinds.iter().filter(|kind| kind.is_ascii_digit()).count();
    [kinds.len() - 1, uppercase_word_count, punctuation_count, digit_count]
        .map(|count| count as i64)
}

/// Maps each term to its length in characters.
struct LengthLookup;

impl TermLookup for LengthLookup {
    fn lookup(&mut self, text: &[u8], spans: &[Span], keys: &mut [u32]) -> Result<()> {
        keys.iter_mut()
            .zip(spans)
            .for_each(|(key, span)| *key = utf8::count_span_chars(text, *span) as u32);
        Ok(())
    }
}

/// Appends two counts per text: terms, and characters in those terms.
pub fn append_term_counts(
    pipeline: &TextPipeline,
    texts: &[Text],
    out: &mut Vec<i64>,
    workers: &Workers,
) -> Result<()> {
    append_counts(
        pipeline.make_unsplit_chunks(texts)?,
        out,
        workers,
        |(scratch, lengths): &mut (Scratch, Ragged<u32>), chunk, out| {
            lengths.clear();
            pipeline.encode_terms(chunk, scratch, &mut LengthLookup, lengths)?;
            lengths.rows().try_for_each(|row| {
                out.append(&[row.len() as i64, row.iter().map(|&len| i64::from(len)).sum()])
            })
        },
    )
}

fn append_counts<S: Default + Send>(
    (chunks, costs): (Vec<Chunk>, Vec<ChunkCost>),
    out: &mut Vec<i64>,
    workers: &Workers,
    count: impl Fn(&mut S, Chunk, &mut Buffer<i64>) -> Result<()> + Sync,
) -> Result<()> {
    let (work, tasks) = (chunking::sum_work(&costs), chunks.into_iter());
    let partitions = workers.map_with(&mut Vec::new(), work, tasks, |_, scratch, chunk| {
        let mut partition = Buffer::default();
        count(scratch, chunk, &mut partition).map(|()| partition)
    })?;
    partitions.iter().try_for_each(|partition| alloc::extend(out, partition.iter().copied()))
}
