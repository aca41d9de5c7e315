//! The first revision of markup removal, which stored models depend on. Its output must not change.

use memchr::{memchr, memchr2, memchr3, memmem};

use super::entities::decode_entity;
use crate::Result;
use crate::base::buffer::Buffer;

const LONG_TAG_BYTES: usize = 512;

pub fn strip_markup(text: &[u8], out: &mut Buffer<u8>) -> Result<()> {
    let (mut rest, mut may_close) = (text, [true; 3]);
    while let Some(offset) = memchr2(b'<', b'&', rest) {
        out.append(&rest[..offset])?;
        rest = &rest[offset..];
        let len = if rest[0] == b'&' {
            decode_entity(rest, out)?
        } else if let Some((len, replacement)) = parse_markup(rest, &mut may_close) {
            out.append(replacement)?;
            len
        } else {
            out.push(b'<')?;
            1
        };
        rest = &rest[len..];
    }
    out.append(rest)
}

/// Returns the length of the markup at the start of `text`, and its replacement. `may_close` has a
/// flag for comments, scripts and styles: after one is unclosed, no terminator is searched for
/// again.
fn parse_markup(text: &[u8], may_close: &mut [bool; 3]) -> Option<(usize, &'static [u8])> {
    if text.starts_with(b"<!--") && may_close[0] {
        let end = memmem::find(text, b"-->");
        may_close[0] = end.is_some();
        return Some((end? + 3, b""));
    }
    let start = 1 + usize::from(matches!(text.get(1)?, b'/' | b'!' | b'?'));
    let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b':');
    let name = &text[start..start + text[start..].iter().take_while(is_name).count()];
    let next_byte = *text.get(start + name.len())?;
    if !name.first()?.is_ascii_alphabetic()
        || !(next_byte.is_ascii_whitespace() || b"/>".contains(&next_byte))
    {
        return None;
    }
    let end = find_tag_end(text)?;
    let content = &text[1..end];
    let count_words =
        || content.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).count();
    if start == 1 && !content.contains(&b'=') && count_words() > 3 {
        return None;
    }
    let mut lower = [0; 10];
    lower.iter_mut().zip(name).for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
    Some(match lower.get(..name.len()).unwrap_or_default() {
        b"br" => (end, b"\n"),
        tag_name @ (b"script" | b"style") if start == 1 && text[end - 2] != b'/' => {
            let is_closing_tag = |&offset: &usize| {
                text[end + offset + 2..]
                    .get(..tag_name.len())
                    .is_some_and(|n| n.eq_ignore_ascii_case(tag_name))
            };
            let may_close = &mut may_close[1 + usize::from(tag_name == b"style")];
            let close = may_close
                .then(|| memmem::find_iter(&text[end..], b"</").find(is_closing_tag))
                .flatten();
            *may_close = close.is_some();
            (end + close.unwrap_or(0), b" ")
        }
        b"a" | b"abbr" | b"b" | b"big" | b"cite" | b"code" | b"del" | b"em" | b"font" | b"i"
        | b"ins" | b"mark" | b"s" | b"small" | b"span" | b"strong" | b"sub" | b"tt" | b"u"
        | b"wbr" => (end, b""),
        b"article" | b"blockquote" | b"dd" | b"div" | b"dt" | b"h1" | b"h2" | b"h3" | b"h4"
        | b"h5" | b"h6" | b"hr" | b"li" | b"ol" | b"p" | b"pre" | b"section" | b"table" | b"td"
        | b"th" | b"title" | b"tr" | b"ul" => (end, b"\n\n"),
        _ => (end, b" "),
    })
}

/// Returns the offset after the `>`, or `None` if another `<` comes first outside quoted values.
fn find_tag_end(text: &[u8]) -> Option<usize> {
    let mut offset = 1;
    loop {
        offset += memchr3(b'>', b'<', b'=', &text[offset..])? + 1;
        match (text[offset - 1], text.get(offset)) {
            (b'>', _) => return Some(offset),
            (b'<', _) => return None,
            (_, Some(&quote @ (b'"' | b'\''))) => {
                let value = &text[offset + 1..][..memchr(quote, &text[offset + 1..])?];
                // Skipping an unbounded number of values that contain tags could take quadratic
                // time.
                offset += if offset + value.len() > LONG_TAG_BYTES && value.contains(&b'<') {
                    0
                } else {
                    value.len() + 2
                };
            }
            _ => {}
        }
    }
}
