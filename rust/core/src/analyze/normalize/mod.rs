//! Writes texts as normalized UTF-8, which the tokenizers read.

mod compose;
mod folding;
mod html;
pub mod rewrite;
pub mod unicode;

use std::sync::Arc;

pub use folding::{Casing, Folding, PAGE_LEN};
pub use html::HtmlRevision;
use rewrite::Rewrite;

use crate::Result;
use crate::analyze::utf8;
use crate::base::alloc;
use crate::base::buffer::Buffer;
use crate::base::ragged::Strings;
use crate::base::text::{SEPARATOR, Text, iter_text_ranges};
use crate::simd::dispatch;
pub use crate::simd::fold::Case;

/// The normalization steps, in the order in which they run.
pub struct Normalizer {
    pub strip_html: bool,
    pub html_revision: HtmlRevision,
    /// For rules that need the letter case of the document.
    pub cased_rewrite: Option<Arc<Rewrite>>,
    pub folding: Arc<Folding>,
    pub rewrites: Vec<Arc<Rewrite>>,
    /// Whether to compose letters with their combining marks, which a per-character table cannot
    /// do. Without it, `rewrites` and `accents` do not run either.
    pub compose: bool,
    /// A second folding, for composed text.
    pub accents: Option<Arc<Folding>>,
}

#[derive(Default)]
pub struct Scratch {
    decoded: Buffer<u32>,
    scratch: Buffer<u8>,
    stripped: Strings,
    rewritten: Strings,
}

impl From<Arc<Folding>> for Normalizer {
    fn from(folding: Arc<Folding>) -> Self {
        Self {
            strip_html: false,
            html_revision: HtmlRevision::Attributes,
            cased_rewrite: None,
            folding,
            rewrites: Vec::new(),
            compose: false,
            accents: None,
        }
    }
}

impl Normalizer {
    /// Appends each text and a [`SEPARATOR`] to `out`, and replaces `ends` with the texts' end
    /// offsets.
    pub fn write(
        &self,
        documents: &[Text],
        Scratch { decoded, scratch, stripped, rewritten }: &mut Scratch,
        out: &mut Buffer<u8>,
        ends: &mut Buffer<usize>,
    ) -> Result<()> {
        let start = out.len();
        ends.clear();
        let (stripped_texts, rewritten_texts, mut texts);
        texts = documents;
        if self.strip_html {
            stripped.clear();
            for &text in texts {
                scratch.clear();
                utf8::encode(text, scratch)?;
                self.html_revision.strip_markup(scratch, &mut stripped.items)?;
                stripped.end_row()?;
            }
            stripped_texts = alloc::collect(stripped.rows().map(Text::Utf8))?;
            texts = &stripped_texts;
        }
        if let Some(rewrite) = &self.cased_rewrite {
            rewritten.clear();
            for &text in texts {
                scratch.clear();
                utf8::encode(text, scratch)?;
                rewrite.write(scratch, &mut rewritten.items)?;
                rewritten.end_row()?;
            }
            rewritten_texts = alloc::collect(rewritten.rows().map(Text::Utf8))?;
            texts = &rewritten_texts;
        }
        self.folding.write(texts, decoded, out, ends)?;
        if !self.compose {
            return Ok(());
        }
        let has_marks = unicode::may_have_marks(&out[start..]);
        for rewrite in &self.rewrites {
            if rewrite.may_match(&out[start..], has_marks) {
                move_tail(out, start, scratch)?;
                ends.clear();
                rewrite.write_all(scratch, out, ends)?;
            }
        }
        let may_strip_accents = || {
            self.accents.is_some()
                && has_byte(&out[start..], |byte| (0x80..SEPARATOR).contains(&byte))
        };
        if !has_marks && !may_strip_accents() {
            return Ok(());
        }
        move_tail(out, start, scratch)?;
        ends.clear();
        let mut text_start = 0;
        for end in memchr::memchr_iter(SEPARATOR, scratch) {
            let text = &scratch[std::mem::replace(&mut text_start, end + 1)..end];
            let composed = compose::compose(text, self.folding.case, decoded)?;
            match &self.accents {
                Some(accents) => accents.write(&[Text::Utf8(&composed)], decoded, out, ends)?,
                None => {
                    out.append(&composed)?;
                    ends.push(out.len())?;
                    out.push(SEPARATOR)?;
                }
            }
        }
        Ok(())
    }

    /// Normalizes a single text.
    pub fn apply(&self, text: Text) -> Result<Vec<u8>> {
        let (mut out, mut ends) = Default::default();
        self.write(&[text], &mut Scratch::default(), &mut out, &mut ends)?;
        out.set_len(ends[0]);
        Ok(out.into_vec())
    }

    /// Normalizes each of `tokens`.
    pub(crate) fn apply_all(&self, tokens: &Strings) -> Result<Strings> {
        let (mut text, mut ends, mut normalized) = <(_, _, Strings)>::default();
        let tokens = alloc::collect(tokens.rows().map(Text::Utf8))?;
        self.write(&tokens, &mut Scratch::default(), &mut text, &mut ends)?;
        iter_text_ranges(0, &ends).try_for_each(|token| normalized.push(&text[token]))?;
        Ok(normalized)
    }
}

/// Removes `source[start..]`, and replaces the content of `target` with it.
fn move_tail(source: &mut Buffer<u8>, start: usize, target: &mut Buffer<u8>) -> Result<()> {
    target.clear();
    target.append(&source[start..])?;
    source.set_len(start);
    Ok(())
}

/// Tests every byte, which vectorizes and so is faster than stopping at the first match.
#[inline(always)]
fn has_byte(text: &[u8], predicate: impl Fn(u8) -> bool) -> bool {
    dispatch!(_ => text.iter().fold(0, |has_match, &byte| has_match | u8::from(predicate(byte))))
        != 0
}
