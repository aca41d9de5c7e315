//! UTF-8 in which lone surrogates are code points like any other, which `str` does not allow.

use crate::base::buffer::Buffer;
use crate::base::parallel::{Workers, split_evenly};
use crate::base::ragged::Strings;
use crate::base::span::{Span, WINDOW_BYTES, load_window};
use crate::base::text::Text;
use crate::simd::{CodeUnit, dispatch, encode};
use crate::{Error, Result};

#[inline(always)]
pub fn is_char_start(byte: u8) -> bool {
    byte as i8 >= -0x40
}

/// The length of the character that starts with `lead`.
#[inline(always)]
pub fn char_len(lead: u8) -> usize {
    (lead.leading_ones() as usize).clamp(1, 4)
}

#[inline(always)]
pub fn encoded_len(code_point: u32) -> usize {
    1 + [0x80, 0x800, 0x1_0000].into_iter().filter(|&threshold| code_point >= threshold).count()
}

pub fn count_chars(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| is_char_start(byte)).count()
}

/// Counts the characters in `span`. A short span needs no loop, and so no mispredicted branch.
#[inline(always)]
pub(crate) fn count_span_chars(text: &[u8], span: Span) -> usize {
    if span.len() > WINDOW_BYTES {
        return count_chars(span.slice(text));
    }
    let bytes = u128::from_le_bytes(load_window(text, span.start as usize));
    let continuations = bytes & !(bytes << 1) & u128::from_le_bytes([0x80; WINDOW_BYTES]);
    span.len()
        - continuations.unbounded_shl(8 * (WINDOW_BYTES - span.len()) as u32).count_ones() as usize
}

/// Returns the code point that starts at `text[offset]`, and its length in bytes.
#[inline(always)]
pub fn decode_char(text: &[u8], offset: usize) -> (u32, usize) {
    let lead = text[offset];
    if lead.is_ascii() {
        return (lead.into(), 1);
    }
    let len = char_len(lead);
    let append_bits = |code_point, &byte: &u8| code_point << 6 | u32::from(byte & 0x3F);
    (text[offset + 1..offset + len].iter().fold(u32::from(lead) & (0x7F >> len), append_bits), len)
}

#[inline(always)]
pub fn has_surrogate(text: &[u8]) -> bool {
    let pairs = text.iter().zip(text.get(1..).unwrap_or_default());
    pairs.fold(false, |has_match, (&lead, &next)| has_match | (lead == 0xED) & (next >= 0xA0))
}

/// Appends `text` as UTF-8. Returns true if it encoded a lone surrogate.
#[inline(always)]
pub fn encode(text: Text, out: &mut Buffer<u8>) -> Result<bool> {
    match text {
        Text::Utf8(bytes) | Text::Pretokenized(bytes) => out.append(bytes).map(|()| false),
        Text::Latin1(units) if units.is_ascii() => out.append(units).map(|()| false),
        Text::Latin1(units) => encode_units(units, out),
        Text::Ucs2(units) => encode_units(units, out),
        Text::Ucs4(units) => encode_units(units, out),
    }
}

fn encode_units<U: CodeUnit>(units: &[U], out: &mut Buffer<u8>) -> Result<bool> {
    let output = out.spare_mut(4 * (units.len() + encode::BLOCK_LEN))?;
    let (written, has_surrogate) = match encode::BLOCK_LEN.checked_sub(units.len()) {
        Some(padding) => {
            let mut block = [U::zeroed(); encode::BLOCK_LEN];
            block[padding..].copy_from_slice(units);
            dispatch!(simd => encode::encode_block(simd, &block, units.len(), output))
        }
        None => dispatch!(simd => encode::encode_blocks(simd, units, output)),
    };
    out.advance(written);
    Ok(has_surrogate)
}

/// Checks in parallel that each of `texts` is strict UTF-8. The error names the first that is not.
pub fn validate_texts(texts: &[Text], workers: &Workers) -> Result<()> {
    // A byte costs far less than a term, and a short text costs more than its bytes.
    let work = texts.iter().map(|text| 1 + text.len() / 64).sum();
    let is_valid = |text: &Text| {
        let bytes = text.as_bytes();
        bytes.len() < 64 && bytes.is_ascii() || simdutf8::basic::from_utf8(bytes).is_ok()
    };
    let partitions = split_evenly(texts.len(), workers.choose_thread_count(work));
    let invalid =
        workers.map(work, partitions, |mut rows| Ok(rows.find(|&i| !is_valid(&texts[i]))))?;
    let Some(index) = invalid.into_iter().flatten().next() else { return Ok(()) };
    Err(Error::InvalidUtf8 { index, offset: find_invalid_offset(texts[index].as_bytes()) })
}

/// Returns the error for a normalized `text` that is not strict UTF-8.
#[cold]
pub(crate) fn make_normalized_text_error(text: &[u8]) -> Error {
    Error::InvalidNormalizedText { offset: find_invalid_offset(text) }
}

fn find_invalid_offset(text: &[u8]) -> usize {
    str::from_utf8(text).err().map_or(0, |error| error.valid_up_to())
}

/// Returns true if every string is valid UTF-8, in which lone surrogates are allowed.
pub fn is_valid_utf8(strings: &Strings) -> bool {
    let (mut rest, text) = (&*strings.items, &*strings.items);
    while let Err(error) = simdutf8::compat::from_utf8(rest) {
        match &rest[error.valid_up_to()..] {
            [0xED, 0xA0..=0xBF, 0x80..=0xBF, after @ ..] => rest = after,
            _ => return false,
        }
    }
    strings.ends.iter().all(|&end| text.get(end).is_none_or(|&byte| is_char_start(byte)))
}
