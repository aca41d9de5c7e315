//! Normalization for all scripts, from ICU's tables rather than the caller's.

use std::collections::BTreeMap;
use std::sync::Arc;

use icu_casemap::CaseMapper;
use icu_normalizer::{ComposingNormalizer, DecomposingNormalizer};
use icu_properties::props::{
    BinaryProperty, CaseIgnorable, Cased, DefaultIgnorableCodePoint, EmojiModifier,
    EnumeratedProperty, ExtendedPictographic, GeneralCategory, GeneralCategoryGroup as Group,
    RegionalIndicator, SentenceTerminal,
};

use super::{Case, Casing, Folding, PAGE_LEN};
use crate::base::ragged::Strings;

pub const ZERO_WIDTH_JOINER: char = '\u{200D}';

/// The characters that remain for the tokenizer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    All,
    /// Word characters. The others become ASCII separators.
    Words,
    WordsAndEmoji,
}

/// Characters with a replacement that takes precedence over the general rules.
pub type Spellings = BTreeMap<char, String>;

pub fn is_in_category(group: Group, c: char) -> bool {
    group.contains(GeneralCategory::for_char(c))
}

/// Enclosing marks, such as the keycap, are excluded because they belong to no word.
pub fn is_mark(c: char) -> bool {
    c >= '\u{300}' && is_in_category(Group::NonspacingMark.union(Group::SpacingMark), c)
}

/// False for Latin, Greek and Cyrillic letters, among which there is no mark and no unspaced script.
pub fn may_have_marks(text: &[u8]) -> bool {
    super::has_byte(text, |lead| matches!(lead, 0xCC | 0xCD | 0xD2..=0xF4))
}

pub fn is_word(c: char) -> bool {
    c == '_' || is_in_category(Group::Letter.union(Group::Number), c) || is_mark(c)
}

/// Symbols below the arrows block, such as © and ™, are usually text and are excluded.
pub fn is_emoji(c: char) -> bool {
    c >= '←'
        && (ExtendedPictographic::for_char(c)
            || RegionalIndicator::for_char(c)
            || EmojiModifier::for_char(c))
}

/// Returns true for the zero-width joiner, and for the tag characters of subdivision flags.
pub fn is_emoji_connector(c: char) -> bool {
    matches!(c, ZERO_WIDTH_JOINER | '\u{E0020}'..='\u{E007F}')
}

pub fn is_sentence_terminal(c: char) -> bool {
    SentenceTerminal::for_char(c)
}

/// Builds a folding in which `write` appends the replacement of each character.
pub(crate) fn build_folding_with(
    case: Case,
    write: impl Fn(char, &mut String) + Send + Sync + 'static,
) -> Arc<Folding> {
    let page = move |first: u32| {
        let (mut sequences, mut casing, mut folded) =
            (Strings::default(), Vec::new(), String::new());
        for code_point in first..first + PAGE_LEN as u32 {
            let c = char::from_u32(code_point).unwrap_or(char::REPLACEMENT_CHARACTER);
            folded.clear();
            write(c, &mut folded);
            sequences.push(folded.as_bytes())?;
            casing.push(match c {
                _ if CaseIgnorable::for_char(c) => Casing::Ignorable,
                _ if Cased::for_char(c) => Casing::Cased,
                _ => Casing::Uncased,
            });
        }
        Ok((sequences, casing))
    };
    Arc::new(Folding::new(case, Box::new(page)))
}

/// Builds a folding that removes invisible characters, and applies NFKC and `case` to the others.
/// `spellings` apply both before and after NFKC. With `folds_digits`, decimal digits become ASCII.
pub fn build_folding(
    case: Case,
    keep: Keep,
    spellings: Spellings,
    folds_digits: bool,
) -> Arc<Folding> {
    let apply_case = move |c| match (c, case) {
        ('I', Case::Turkish) => 'ı',
        (_, Case::Keep) => c,
        _ => CaseMapper::new().simple_lowercase(c),
    };
    build_folding_with(case, move |c, out| match c {
        _ if let Some(spelling) = spellings.get(&c) => out.extend(spelling.chars().map(apply_case)),
        _ if keep == Keep::WordsAndEmoji && (is_emoji(c) || is_emoji_connector(c)) => out.push(c),
        '\u{200B}' => out.push(' '),
        // A tatweel only elongates an Arabic word.
        _ if c == '\u{640}' || DefaultIgnorableCodePoint::for_char(c) => {}
        _ => normalize_compatibility(c).chars().for_each(|c| match spellings.get(&c) {
            Some(spelling) => out.extend(spelling.chars().map(apply_case)),
            None if keep != Keep::All && !c.is_ascii() && !is_word(c) => {
                out.push(if is_sentence_terminal(c) { '!' } else { ' ' })
            }
            None if folds_digits && let Some(digit) = find_ascii_digit(c) => out.push(digit),
            None => out.push(apply_case(c)),
        }),
    })
}

/// Unicode encodes the decimal digits of a script consecutively, from zero to nine.
fn find_ascii_digit(c: char) -> Option<char> {
    let is_digit = |&c: &char| is_in_category(Group::DecimalNumber, c);
    let index = ('\0'..=c).rev().take_while(is_digit).count().checked_sub(1)?;
    char::from_digit(index as u32 % 10, 10)
}

/// NFKC, except where that would change the tokenization.
fn normalize_compatibility(c: char) -> String {
    let folded: String = ComposingNormalizer::new_nfkc().normalize_iter([c].into_iter()).collect();
    // Expanded, ™ and ½ would merge with the previous word. The Thai and Lao dictionaries use the
    // listed characters undecomposed.
    let is_expanding_symbol =
        is_in_category(Group::Symbol.union(Group::OtherNumber), c) && folded.chars().count() > 1;
    if is_expanding_symbol || matches!(c, 'ำ' | 'ຳ' | 'ໜ' | 'ໝ') {
        c.into()
    } else {
        folded
    }
}

/// Builds a folding that strips accents from composed text, and then applies `spellings`. Marks
/// that represent a sound, as in kana, Thai and Indic scripts, are not accents.
pub fn build_accent_folding(spellings: Spellings) -> Arc<Folding> {
    const STROKED: [(char, char); 8] = [
        ('ø', 'o'),
        ('Ø', 'O'),
        ('ł', 'l'),
        ('Ł', 'L'),
        ('đ', 'd'),
        ('Đ', 'D'),
        ('ħ', 'h'),
        ('Ħ', 'H'),
    ];
    let is_accent = |c: &char| {
        let (general, hebrew_or_arabic) = (0x300..0x370, 0x591..0x700);
        let code_point = u32::from(*c);
        is_mark(*c)
            && [general, hebrew_or_arabic, 0x1AB0..0x1B00, 0x1DC0..0x1E00]
                .iter()
                .any(|r| r.contains(&code_point))
    };
    build_folding_with(Case::Keep, move |c, out| {
        let decomposed: Vec<_> =
            DecomposingNormalizer::new_nfd().normalize_iter([c].into_iter()).collect();
        let remove_stroke = |c| STROKED.iter().find(|pair| pair.0 == c).map_or(c, |pair| pair.1);
        let write = |c| match spellings.get(&c) {
            Some(spelling) => out.push_str(spelling),
            None => out.push(remove_stroke(c)),
        };
        if "йЙїЇўЎ".contains(c) || !decomposed.iter().any(is_accent) {
            [c].into_iter().for_each(write);
        } else {
            decomposed.into_iter().filter(|c| !is_accent(c)).for_each(write);
        }
    })
}
