//! Reduces tokens to their stems.

use std::borrow::Cow;
use std::sync::Arc;

use icu_casemap::CaseMapper;

use crate::Result;
use crate::analyze::normalize::Case;
use crate::analyze::normalize::rewrite::Rewrite;
use crate::base::parallel::InterruptCounter;
use crate::base::ragged::Strings;

/// Longer tokens are not stemmed, because Snowball takes quadratic time on some of them.
const MAX_STEMMED_BYTES: usize = 1024;

#[derive(Clone)]
pub enum Algorithm {
    Snowball(frostem::Stemmer),
    /// Snowball as of revision 1 of the word rules.
    SnowballRevision1(frostem_revision_1::Stemmer),
    /// For a language that Snowball lacks.
    Rules(Arc<Rewrite>),
}

impl Algorithm {
    /// Returns the stemmer with this Snowball name in `revision` of the word rules.
    pub fn find(name: &str, revision: u32) -> Option<Self> {
        match frostem_revision_1::Stemmer::try_from_name(name) {
            Ok(stemmer) if revision == 1 => Some(Self::SnowballRevision1(stemmer)),
            _ => frostem::Stemmer::try_from_name(name).ok().map(Self::Snowball),
        }
    }
}

#[derive(Clone)]
pub struct Stemmer {
    pub algorithm: Algorithm,
    /// Snowball reads only lowercase letters and ASCII apostrophes. Unless this is [`Case::Keep`],
    /// a token is converted to those, and its stem gets the token's letter case.
    pub input_case: Case,
    /// Whether a token with ASCII punctuation, such as a URL, is its own stem.
    pub skips_compounds: bool,
}

impl Stemmer {
    pub(super) fn stem_all(&self, tokens: &Strings) -> Result<Strings> {
        let mut stems = Strings::default();
        let mut interrupt_counter = InterruptCounter::<{ 1 << 16 }>::default();
        let all_text = simdutf8::basic::from_utf8(&tokens.items).ok();
        for (token, range) in tokens.rows().zip(tokens.ranges()) {
            interrupt_counter.add_work(token.len())?;
            let is_punctuation = |byte: &u8| byte.is_ascii_punctuation() && *byte != b'_';
            let is_skipped = !(1..=MAX_STEMMED_BYTES).contains(&token.len())
                || self.skips_compounds && token.iter().any(is_punctuation);
            let word = all_text.map_or_else(|| str::from_utf8(token).ok(), |text| text.get(range));
            match (word.filter(|_| !is_skipped), &self.algorithm) {
                (None, _) => stems.push(token),
                (Some(_), Algorithm::Rules(rules)) => {
                    rules.write(token, &mut stems.items).and_then(|()| stems.end_row())
                }
                (Some(word), Algorithm::Snowball(stemmer)) => {
                    self.append_stem(word, |word| stemmer.stem(word), &mut stems)
                }
                (Some(word), Algorithm::SnowballRevision1(stemmer)) => {
                    self.append_stem(word, |word| stemmer.stem(word), &mut stems)
                }
            }?;
        }
        Ok(stems)
    }

    fn append_stem(
        &self,
        word: &str,
        find_stem: impl Fn(&str) -> Cow<str>,
        stems: &mut Strings,
    ) -> Result<()> {
        let is_prepared =
            self.input_case == Case::Keep || !word.contains(|c: char| c.is_uppercase() || c == '’');
        let input: Cow<str> =
            if is_prepared { word.into() } else { word.chars().map(|c| self.fold(c)).collect() };
        match find_stem(&input) {
            // Some stemmers reduce a short word to the empty string.
            stem if stem.is_empty() => stems.push(word.as_bytes()),
            stem if is_prepared => stems.push(stem.as_bytes()),
            stem => stems.push(self.restore_case(&stem, word).as_bytes()),
        }
    }

    fn fold(&self, c: char) -> char {
        match c {
            '’' => '\'',
            'I' if self.input_case == Case::Turkish => 'ı',
            _ => CaseMapper::new().simple_lowercase(c),
        }
    }

    /// Gives each letter of `stem` the case that `word` has at the same index, or at its end.
    fn restore_case(&self, stem: &str, word: &str) -> String {
        let originals = word.chars().chain(word.chars().next_back().into_iter().cycle());
        let restore = |(c, original): (char, char)| match c {
            _ if !original.is_uppercase() => c,
            _ if self.fold(original) == c => original,
            'i' if self.input_case == Case::Turkish => 'İ',
            _ => CaseMapper::new().simple_uppercase(c),
        };
        stem.chars().zip(originals).map(restore).collect()
    }
}
