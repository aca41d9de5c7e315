//! Decodes character references.

use crate::Result;
use crate::base::buffer::Buffer;

/// Longer than any entity.
const MAX_ENTITY_BYTES: usize = 40;

/// Appends the decoded start of `text`, which starts with `&`, and returns the number of bytes read.
pub fn decode_entity(text: &[u8], out: &mut Buffer<u8>) -> Result<usize> {
    let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'#' | b';');
    let len = 1 + text[1..].iter().take(MAX_ENTITY_BYTES).take_while(is_name).count();
    // As in an attribute, `&notes` and `&copy=1` are not decoded.
    let len = len + usize::from(text.get(len) == Some(&b'='));
    out.append(&htmlize::unescape_bytes_in(&text[..len], htmlize::Context::Attribute))?;
    Ok(len)
}
