//! Finds the user's words, which take precedence over the dictionaries.

use std::ops::Range;

use super::trie::{Cursor, WordTrie};
use super::{japanese, thai};
use crate::Result;
use crate::analyze::normalize::unicode::{is_mark, is_word};
use crate::analyze::tokenize::scripts::is_unspaced;
use crate::base::parallel::InterruptCounter;

pub struct UserWords(WordTrie<()>);

/// Returns false inside a word of a script with spaces, and inside a syllable.
fn is_boundary(run: &str, offset: usize) -> bool {
    let (Some(previous), Some(next)) =
        (run[..offset].chars().next_back(), run[offset..].chars().next())
    else {
        return true;
    };
    let is_spaced = |c| is_word(c) && !is_unspaced(c);
    !(is_mark(next)
        || is_spaced(previous) && is_spaced(next)
        || is_unspaced(previous) && japanese::is_non_initial(next)
        || thai::is_inseparable(previous, next))
}

impl UserWords {
    /// `words` are normalized. Those without a character of an unspaced script are ignored, since
    /// segmentation does not split them.
    pub fn new<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let words = words.into_iter().filter(|word| word.chars().any(is_unspaced));
        WordTrie::new(words.map(|word| (word, ()))).map(Self)
    }

    /// Returns the byte range of the leftmost, then longest, word in `run` from `offset` on.
    #[inline]
    pub fn find_word(&self, run: &str, offset: usize) -> Result<Option<Range<usize>>> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let mut interrupt_counter = InterruptCounter::<{ 1 << 16 }>::default();
        for start in run[offset..].char_indices().map(|(start, _)| offset + start) {
            let (mut cursor, mut end, mut word_end) = (self.0.cursor(), start, None);
            for c in run[start..].chars() {
                interrupt_counter.add_work(1)?;
                if !cursor.step(c) {
                    break;
                }
                end += c.len_utf8();
                if cursor.get_value().is_some() && is_boundary(run, end) {
                    word_end = Some(end);
                }
            }
            if let Some(end) = word_end
                && is_boundary(run, start)
            {
                return Ok(Some(start..end));
            }
        }
        Ok(None)
    }
}
