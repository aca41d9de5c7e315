//! Each character as a token, for `analyzer="char"`.

use crate::Result;
use crate::analyze::utf8;
use crate::base::buffer::Buffer;
use crate::base::span::Span;

/// Python treats four separator controls as whitespace, and otherwise agrees with Unicode.
fn is_whitespace(code_point: u32) -> bool {
    (0x1C..0x20).contains(&code_point)
        || char::from_u32(code_point).is_some_and(char::is_whitespace)
}

pub(super) fn find_chars(text: &mut [u8], start: usize, spans: &mut Buffer<Span>) -> Result<()> {
    let output = spans.spare_mut(utf8::count_chars(&text[start..]))?;
    let (mut read_offset, mut write_offset, mut count, mut follows_space) =
        (start, start, 0, false);
    while read_offset < text.len() {
        let (code_point, len) = utf8::decode_char(text, read_offset);
        let is_space = is_whitespace(code_point);
        if is_space & follows_space {
            write_offset = output[count - 1].start as usize + 1;
            text[write_offset - 1] = b' ';
            output[count - 1].end = write_offset as u32;
        } else {
            if write_offset != read_offset {
                text.copy_within(read_offset..read_offset + len, write_offset);
            }
            output[count] = Span::new(write_offset, write_offset + len);
            (write_offset, count) = (write_offset + len, count + 1);
        }
        (read_offset, follows_space) = (read_offset + len, is_space);
    }
    spans.advance(count);
    Ok(())
}
