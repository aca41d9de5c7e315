//! Composes letters with their combining marks (NFC).

use std::borrow::Cow;

use icu_normalizer::properties::{CanonicalComposition, CanonicalDecomposition, Decomposed};
use icu_normalizer::{ComposingNormalizer, DecomposingNormalizer};
use icu_properties::props::{CanonicalCombiningClass, EnumeratedProperty};
use once_cell::race::OnceBox;

use super::Case;
use super::unicode::{ZERO_WIDTH_JOINER, is_emoji, is_mark, may_have_marks};
use crate::analyze::utf8;
use crate::base::alloc;
use crate::base::buffer::Buffer;
use crate::base::parallel::InterruptCounter;
use crate::{Result, simd};

/// Above the kana blocks, only rare scripts have marks.
const TABLE_LEN: u32 = 0x3100;
/// The flag for a character that may compose with the previous one.
const MAY_COMPOSE: u16 = 1 << 8;
/// The flag for a character that always fails the quick check.
const NEEDS_FULL_CHECK: u16 = 1 << 9;
/// Longer runs of marks are normalized in fragments, because ICU buffers a whole run with an
/// infallible allocation. Unicode's stream-safe format allows 30.
const MAX_MARK_RUN: usize = 1024;

/// Each character's combining class, and the flags above.
fn get_classes() -> &'static [u16] {
    static CLASSES: OnceBox<Vec<u16>> = OnceBox::new();
    CLASSES.get_or_init(|| Box::new(build_classes()))
}

fn build_classes() -> Vec<u16> {
    let chars = || (0..TABLE_LEN).filter_map(char::from_u32);
    let class = |c| u16::from(CanonicalCombiningClass::for_char(c).0);
    let mut classes: Vec<_> = chars().map(class).collect();
    for c in chars() {
        if let Decomposed::Expansion(_, second) = CanonicalDecomposition::new().decompose(c) {
            classes[second as usize] |= MAY_COMPOSE;
        }
    }
    // Generic diacritics, which may need reordering with those inside a precomposed letter; Hangul
    // vowels and final consonants; and the zero-width joiner.
    for code_point in (0x300..0x370)
        .chain(0x1160..0x1200)
        .chain(0x1AB0..0x1B00)
        .chain(0x1DC0..0x1E00)
        .chain([ZERO_WIDTH_JOINER as usize])
    {
        classes[code_point] |= NEEDS_FULL_CHECK;
    }
    classes
}

/// The NFC quick check, from a flat table. ICU's takes as long as all the other stages together.
fn passes_nfc_quick_check(code_points: &[u32]) -> bool {
    let classes = get_classes();
    let (mut previous, mut previous_class) = (0, 0);
    for &code_point in code_points {
        let get_default_entry =
            || if matches!(code_point, ..0xA000 | 0xAC00..0xD800) { 0 } else { NEEDS_FULL_CHECK };
        let entry = classes.get(code_point as usize).copied().unwrap_or_else(get_default_entry);
        let class = entry as u8;
        if (entry >= MAY_COMPOSE) | (class != 0) & (class < previous_class) {
            let pair = char::from_u32(previous).zip(char::from_u32(code_point));
            let is_stable_pair = |(a, b)| {
                CanonicalComposition::new().compose(a, b).is_none()
                    && CanonicalDecomposition::new().decompose(a) == Decomposed::Default
            };
            if entry >= NEEDS_FULL_CHECK || previous_class != 0 || !pair.is_some_and(is_stable_pair)
            {
                return false;
            }
        }
        (previous, previous_class) = (code_point, class);
    }
    true
}

/// NFC of folded text. It also drops joiners that join no emoji, and the dot that a decomposed `İ`
/// leaves on an `i`.
pub fn compose<'a>(
    text: &'a [u8],
    case: Case,
    code_points: &mut Buffer<u32>,
) -> Result<Cow<'a, [u8]>> {
    if !may_have_marks(text) {
        return Ok(text.into());
    }
    simd::decode_utf8(text, code_points)?;
    if passes_nfc_quick_check(code_points) {
        return Ok(text.into());
    }
    let text = str::from_utf8(text).map_err(|_| utf8::make_normalized_text_error(text))?;
    let needs_no_cleanup = !code_points.iter().any(|&code_point| {
        code_point == 0x307 || code_point == ZERO_WIDTH_JOINER as u32 || code_point == 'ı' as u32
    });
    let nfc = ComposingNormalizer::new_nfc();
    if needs_no_cleanup && split_long_mark_runs(text).all(|fragment| nfc.is_normalized(fragment)) {
        return Ok(text.as_bytes().into());
    }
    let (mut out, mut interrupt_counter) = (Vec::new(), InterruptCounter::<{ 1 << 20 }>::default());
    for c in split_long_mark_runs(text).flat_map(|fragment| compose_fragment(fragment, case)) {
        interrupt_counter.add_work(1)?;
        alloc::extend(&mut out, c.encode_utf8(&mut [0; 4]).bytes())?;
    }
    Ok(out.into())
}

/// Splits `text` after every [`MAX_MARK_RUN`] consecutive marks and joiners.
fn split_long_mark_runs(text: &str) -> impl Iterator<Item = &str> {
    let (may_have_long_run, mut run_len) = (text.len() > 2 * MAX_MARK_RUN, 0);
    text.split_inclusive(move |c| {
        let is_in_run = may_have_long_run && (c == ZERO_WIDTH_JOINER || is_mark(c));
        run_len = if is_in_run { run_len % MAX_MARK_RUN + 1 } else { 0 };
        run_len == MAX_MARK_RUN
    })
}

fn compose_fragment(text: &str, case: Case) -> impl Iterator<Item = char> {
    let mut chars = DecomposingNormalizer::new_nfd().normalize_iter(text.chars()).peekable();
    let mut base = ' ';
    let cleaned = std::iter::from_fn(move || {
        loop {
            let (c, next) = (chars.next()?, chars.peek().copied().unwrap_or(' '));
            base = match c {
                ZERO_WIDTH_JOINER if !is_emoji(base) || !is_emoji(next) => continue,
                '\u{307}' if base == 'i' && case != Case::Keep => continue,
                'ı' if case == Case::Turkish && is_mark(next) => 'i',
                _ if is_mark(c) => return Some(c),
                _ => c,
            };
            return Some(base);
        }
    });
    ComposingNormalizer::new_nfc().normalize_iter(cleaned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quick_check_accepts_only_nfc_pairs() {
        let nfc = ComposingNormalizer::new_nfc();
        let stable = || {
            (0..TABLE_LEN).filter_map(char::from_u32).filter(|c| nfc.is_normalized(&c.to_string()))
        };
        let seconds: Vec<_> =
            stable().filter(|&c| get_classes()[c as usize] != 0 || is_mark(c)).collect();
        for first in stable() {
            for &second in seconds.iter().filter(|&&c| (c as u32).abs_diff(first as u32) < 0x100) {
                let is_composed = || nfc.is_normalized(&format!("{first}{second}"));
                assert!(
                    !passes_nfc_quick_check(&[first as u32, second as u32]) || is_composed(),
                    "{first:?} {second:?}"
                );
            }
        }
    }
}
