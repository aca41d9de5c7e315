//! Estimates the fraction of a corpus that a pattern of `\w` runs tokenizes incorrectly.

use icu_properties::props::{CanonicalCombiningClass, EnumeratedProperty};

use super::scripts::is_unspaced;
use crate::Result;
use crate::analyze::normalize::unicode::{is_mark, is_word};
use crate::analyze::utf8;
use crate::base::buffer::Buffer;
use crate::base::text::Text;

const SAMPLE_DOCUMENTS: usize = 48;
const SAMPLE_UNITS: usize = 256;
/// Unspaced script this long is a clause rather than a word.
const MIN_CLAUSE_CHARS: usize = 5;

/// The letters in a sample: the total, and those in each kind of incorrectly tokenized word.
#[derive(Debug, Default, Clone, Copy)]
pub struct TokenizationDiagnostics {
    pub letter_count: usize,
    pub unsegmented_letter_count: usize,
    /// In words with marks that stay when accents are stripped.
    pub vowel_sign_letter_count: usize,
    pub accented_letter_count: usize,
}

impl TokenizationDiagnostics {
    /// Samples the start of evenly spaced documents of a batch.
    pub fn add_sample(&mut self, texts: &[Text]) -> Result<()> {
        let mut bytes = Buffer::default();
        for &text in texts.iter().step_by(texts.len().div_ceil(SAMPLE_DOCUMENTS).max(1)) {
            if matches!(text, Text::Latin1(_) | Text::Pretokenized(_)) {
                self.letter_count += text.len().min(SAMPLE_UNITS) * 4 / 5;
                continue;
            }
            bytes.clear();
            utf8::encode(text.slice(0..text.len().min(SAMPLE_UNITS)), &mut bytes)?;
            // Variation selectors follow emoji and keycaps.
            let is_delimiter = |c| !is_word(c) || c == '\u{FE0F}';
            String::from_utf8_lossy(&bytes)
                .split(is_delimiter)
                .for_each(|word| self.add_word(word));
        }
        Ok(())
    }

    fn add_word(&mut self, word: &str) {
        let len = word.chars().count();
        let mut marks = word.chars().skip(1).filter(|&c| is_mark(c));
        let is_vowel_sign =
            |c| CanonicalCombiningClass::for_char(c) == CanonicalCombiningClass::NotReordered;
        self.letter_count += len;
        if word.chars().filter(|&c| is_unspaced(c)).count() >= MIN_CLAUSE_CHARS {
            self.unsegmented_letter_count += len;
        } else if marks.clone().any(is_vowel_sign) {
            self.vowel_sign_letter_count += len;
        } else if marks.next().is_some() {
            self.accented_letter_count += len;
        }
    }
}
