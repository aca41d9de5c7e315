//! The format of a [`Text::Pretokenized`]: each token's length in four bytes, and then its UTF-8.

use fearless_simd::Simd;

use crate::Result;
use crate::analyze::utf8;
use crate::base::buffer::Buffer;
use crate::base::span::{Span, check_offset};
use crate::base::text::Text;
use crate::simd::{dispatch, encode};

const HEADER_BYTES: usize = size_of::<u32>();
/// The maximum code units of a token on the SIMD path. In an unspaced script, a token is a whole
/// clause.
const MAX_SIMD_UNITS: usize = 256;
const MAX_SIMD_TOKEN_BYTES: usize = HEADER_BYTES + 4 * (MAX_SIMD_UNITS + encode::BLOCK_LEN);

/// The bytes that end where a token ends. The caller can read this many, even for a shorter token.
pub type TokenSuffix = [u8; 2 * encode::BLOCK_LEN];

/// Appends a token, whose bytes `write` appends.
#[inline]
pub fn append_token<R>(
    list: &mut Buffer<u8>,
    write: impl FnOnce(&mut Buffer<u8>) -> Result<R>,
) -> Result<R> {
    list.grow(HEADER_BYTES)?;
    let start = list.len();
    let result = write(list)?;
    let len = check_offset(list.len() - start)?;
    list[start - HEADER_BYTES..start].copy_from_slice(&len.to_le_bytes());
    Ok(result)
}

/// Appends all `count` tokens and returns true. Appends none and returns false if `get_token`
/// returns `None`, a token has a lone surrogate, or `list` would exceed `max_bytes`.
#[inline(always)]
pub fn try_append_tokens<'a>(
    list: &mut Buffer<u8>,
    count: usize,
    max_bytes: usize,
    get_token: impl Fn(usize) -> Option<(Text<'a>, &'a TokenSuffix)>,
) -> Result<bool> {
    let start = list.len();
    let is_complete = dispatch!(simd => append_tokens(simd, list, count, max_bytes, get_token))?;
    if !is_complete {
        list.set_len(start);
    }
    Ok(is_complete)
}

#[inline(always)]
fn append_tokens<'a, S: Simd>(
    simd: S,
    list: &mut Buffer<u8>,
    count: usize,
    max_bytes: usize,
    get_token: impl Fn(usize) -> Option<(Text<'a>, &'a TokenSuffix)>,
) -> Result<bool> {
    let mut offset = list.len();
    for index in 0..count {
        let Some((text, suffix)) = get_token(index) else { return Ok(false) };
        if offset + text.len() > max_bytes {
            return Ok(false);
        }
        let output = list
            .storage_mut(offset + MAX_SIMD_TOKEN_BYTES)?
            .last_chunk_mut::<MAX_SIMD_TOKEN_BYTES>()
            .expect("the storage has that length");
        let (header, output) = output.split_at_mut(HEADER_BYTES);
        if let Some(len) = encode_short_token(simd, text, suffix, output) {
            header.copy_from_slice(&(len as u32).to_le_bytes());
            offset += HEADER_BYTES + len;
        } else {
            list.set_len(offset);
            if append_token(list, |out| utf8::encode(text, out))? {
                return Ok(false);
            }
            offset = list.len();
        }
    }
    list.set_len(offset);
    Ok(true)
}

/// Most tokens are short, and a load of fixed size leaves no loop to mispredict.
#[inline(always)]
fn encode_short_token<S: Simd>(
    simd: S,
    text: Text,
    suffix: &TokenSuffix,
    out: &mut [u8],
) -> Option<usize> {
    let (len, last) = (text.len(), suffix.last_chunk::<{ encode::BLOCK_LEN }>()?);
    let (written, has_surrogate) = match (text, len) {
        (Text::Latin1(_), 1..=encode::BLOCK_LEN) => {
            let bytes = u128::from_le_bytes(*last) >> (8 * (encode::BLOCK_LEN - len));
            if bytes & u128::from_le_bytes([0x80; _]) == 0 {
                out[..encode::BLOCK_LEN].copy_from_slice(&bytes.to_le_bytes());
                return Some(len);
            }
            encode::encode_ucs2_block(simd, &encode::widen_units(simd, last), len, out)
        }
        (Text::Ucs2(_), 1..=encode::BLOCK_LEN) => {
            encode::encode_ucs2_block(simd, &bytemuck::cast(*suffix), len, out)
        }
        (Text::Ucs2(units), 1..=MAX_SIMD_UNITS) => encode::encode_blocks(simd, units, out),
        _ => return None,
    };
    (!has_surrogate).then_some(written)
}

/// Appends the span of each token from `offset` on.
pub(crate) fn find_tokens(text: &[u8], mut offset: usize, spans: &mut Buffer<Span>) -> Result<()> {
    while let Some(&len) = text[offset..].first_chunk() {
        let start = offset + HEADER_BYTES;
        offset = start + u32::from_le_bytes(len) as usize;
        spans.push(Span::new(start, offset))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::simd::tests::{for_each_level, make_proptest_config};

    proptest! {
        #![proptest_config(make_proptest_config())]

        #[test]
        fn encode_matches_std(
            chars in prop_oneof![
                vec(proptest::char::range('\0', '\u{7F}'), 0..40),
                vec(proptest::char::range('\0', '\u{FF}'), 0..40),
                vec(proptest::char::range('\0', '\u{7FF}'), 0..40),
                vec(proptest::char::range('\0', '\u{FFFF}'), 0..40),
                vec(any::<char>(), 0..40),
            ],
            padding: [u8; 32],
        ) {
            let ucs4: Vec<u32> = chars.iter().map(|&c| c.into()).collect();
            let ucs2: Option<Vec<u16>> = ucs4.iter().map(|&c| c.try_into().ok()).collect();
            let latin1: Option<Vec<u8>> = ucs4.iter().map(|&c| c.try_into().ok()).collect();
            let narrow_texts =
                [ucs2.as_deref().map(Text::Ucs2), latin1.as_deref().map(Text::Latin1)];
            let expected = String::from_iter(&chars).into_bytes();
            let header = (expected.len() as u32).to_le_bytes();
            for_each_level(|| {
                for text in narrow_texts.into_iter().flatten().chain([Text::Ucs4(&ucs4)]) {
                    let block = [&padding, text.as_bytes()].concat();
                    let mut out = Buffer::default();
                    assert!(!utf8::encode(text, &mut out).unwrap());
                    let get_token = |_| Some((text, block.last_chunk().unwrap()));
                    assert!(try_append_tokens(&mut out, 1, usize::MAX, get_token).unwrap());
                    assert_eq!(*out, [&expected[..], &header, &expected].concat());
                }
            });
        }
    }
}
